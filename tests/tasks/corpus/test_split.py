import random
from collections import Counter
from dataclasses import replace

import pytest

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.digest import digest
from fangji.tasks.corpus.copies import textbook_copies
from fangji.tasks.corpus.options import SplitOptions
from fangji.tasks.corpus.pairs import Pair
from fangji.tasks.corpus.split import split_pairs

RULES = open_rulebook(None)


def pair(name, symptoms, herbs, has_origin=False):
    key = digest(name, symptoms, herbs, has_origin)
    return Pair(key, "site", name, symptoms, tuple(herbs.split()), "", has_origin, key)


def unrelated_pairs(count, seed=0):
    draw = random.Random(seed)
    return [
        pair(
            f"方{seed}-{number}",
            "".join(chr(0x4E00 + draw.randrange(2000)) for _ in range(12)),
            " ".join(f"药{herb}" for herb in draw.sample(range(500), 6)),
        )
        for number in range(count)
    ]


def placed(pairs, **options):
    splits = split_pairs(pairs, {}, SplitOptions(**options), RULES)
    return {row.id: (split, group) for split, rows in splits.rows.items() for row, group in rows}


BASE = pair("和中汤", "脾胃虚弱，饮食不进，四肢倦怠。", "人参 白术 茯苓 甘草 陈皮")


@pytest.mark.parametrize(
    ("other", "is_near"),
    [
        (pair("别名散", "小儿吐泻。", "陈皮 甘草 茯苓 白术 人参"), True),
        (pair("和中汤", "中气不足。", "人参 白术 茯苓 甘草 生姜"), True),
        (pair("开胃饮", "治脾胃虚弱，饮食不进。", "人参 白术 茯苓 甘草 木香"), True),
        (pair("和中汤", "跌打损伤。", "桃仁 红花 甘草"), False),
        (pair("温胃丸", "脾胃虚弱，饮食不进，四肢倦怠。", "丁香 干姜 砂仁 甘草"), False),
        (pair("六味汤", "痰多咳嗽。", "人参 白术 茯苓 甘草 陈皮 半夏"), False),
    ],
)
def test_a_near_duplicate_of_a_scored_row_never_trains(other, is_near):
    draws = [placed([BASE, other], seed=seed, test=0.45) for seed in range(24)]
    beside_test = {places[other.id][0] for places in draws if places[BASE.id][0] == "test"}
    assert beside_test and ("train" not in beside_test) == is_near


def test_likeness_never_chains_and_a_chain_leaks_nothing():
    herbs = [f"药{number}" for number in range(64)]
    chain = [pair("加减汤", f"第{at}证", " ".join(herbs[at : at + 8])) for at in range(56)]
    for seed in range(4):
        places = placed(chain, seed=seed, test=0.1)
        assert max(Counter(group for _, group in places.values()).values()) <= 5
        homes = [places[row.id][0] for row in chain]
        scored = [at for at, home in enumerate(homes) if home in ("dev", "test")]
        assert scored and "train" in homes
        for at, home in enumerate(homes):
            is_near = any(abs(at - other) <= 2 for other in scored)  # six herbs of ten in common
            assert at in scored or home == ("near_test" if is_near else "train")


def test_a_patients_visits_stay_together_and_join_no_one_else():
    visits = [replace(row, patient=f"p{at % 10}") for at, row in enumerate(unrelated_pairs(40))]
    visits += [replace(pair("", f"第{at}诊", " ".join(BASE.herbs)), patient=f"p{at}") for at in range(10)]
    places = placed([BASE, *visits], test=0.3)
    assert len({(row.patient, places[row.id][1]) for row in visits}) == 10
    assert len({group for _, group in places.values()}) == 11


def test_one_herb_for_two_complaints_is_two_prescriptions():
    assert len({group for _, group in placed([pair("", "便秘。", "大黄"), pair("", "烫伤。", "大黄")]).values()}) == 2


def test_exact_duplicates_merge_into_the_row_that_names_its_book():
    cited = pair("和中散", "脾胃虚弱、饮食不进、四肢倦怠", "陈皮 人参 白术 茯苓 甘草", has_origin=True)
    assert split_pairs([BASE, cited], {}, SplitOptions(), RULES).duplicates == [(BASE, cited)]


def test_a_complete_duplicate_stands_for_an_incomplete_one():
    cited = replace(pair("和中散", BASE.symptoms, " ".join(BASE.herbs), has_origin=True), complete=False)
    for seed in range(6):
        splits = split_pairs([cited, BASE], {}, SplitOptions(seed=seed, dev=0.4, test=0.4), RULES)
        assert splits.duplicates == [(cited, BASE)] and not splits.withheld


@pytest.mark.parametrize("split", ["grouped", "random"])
def test_an_incomplete_pair_trains_or_is_left_out_and_moves_no_other(split):
    rows = unrelated_pairs(200)
    rows += [pair(row.name, row.symptoms + "等证", " ".join(row.herbs)) for row in rows]
    drawn = placed(rows, split=split, dev=0.2, test=0.2)
    incomplete = set(random.Random(0).sample(sorted(drawn), 150))
    marked = [replace(row, complete=row.id not in incomplete) for row in rows]
    left_out = {key for key in incomplete if drawn[key][0] != "train"}
    assert 30 < len(left_out) < 90
    assert placed(marked, split=split, dev=0.2, test=0.2) == {
        key: ("near_test" if key in left_out else home, group) for key, (home, group) in drawn.items()
    }


def test_splits_are_90_5_5_and_new_rows_or_new_labels_move_no_old_row():
    old = unrelated_pairs(3000)
    before = placed(old)
    shares = Counter(split for split, _ in before.values())
    assert shares["dev"] == pytest.approx(150, abs=35)
    assert shares["test"] == pytest.approx(150, abs=35)
    relabelled = [replace(row, herbs=tuple(f"新{herb}" for herb in row.herbs)) for row in old]
    assert before.items() <= placed([*unrelated_pairs(300, seed=1), *reversed(relabelled)]).items()
    assert placed(old, seed=1) != before


def test_only_a_random_split_parts_near_duplicates():
    rows = unrelated_pairs(300)
    twins = [pair(row.name, row.symptoms + "等证", " ".join(row.herbs)) for row in rows]

    def parted(**options):
        places = placed(rows + twins, **options)
        return sum(places[row.id][0] != places[twin.id][0] for row, twin in zip(rows, twins, strict=True))

    assert parted() == 0
    assert parted(split="random") > 20


def test_a_large_family_can_be_scored_unless_a_limit_is_set():
    family = [replace(row, name="和中汤", herbs=BASE.herbs) for row in unrelated_pairs(80)]
    seeds = range(12)
    assert {split for seed in seeds for split, _ in placed(family, seed=seed, test=0.4).values()} >= {"test"}
    assert {s for seed in seeds for s, _ in placed(family, seed=seed, test=0.4, giant_group=79).values()} == {"train"}


def test_a_copy_holds_60_percent_of_an_item_of_eight_bigrams_or_more():
    items = ["甲乙丙丁，戊己庚辛壬癸子", "头痛发热汗出恶风"]  # ten bigrams, and seven
    assert textbook_copies(["治甲乙丙丁戊己庚。", "甲乙丙丁戊己", "头痛发热汗出恶风"], items) == {0: 0}
