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
    ("other", "same_group"),
    [
        (pair("别名散", "小儿吐泻。", "陈皮 甘草 茯苓 白术 人参"), True),
        (pair("和中汤", "中气不足。", "人参 白术 茯苓 甘草 生姜"), True),
        (pair("开胃饮", "治脾胃虚弱，饮食不进。", "人参 白术 茯苓 甘草 木香"), True),
        (pair("和中汤", "跌打损伤。", "桃仁 红花 甘草"), False),
        (pair("温胃丸", "脾胃虚弱，饮食不进，四肢倦怠。", "丁香 干姜 砂仁 甘草"), False),
        (pair("六味汤", "痰多咳嗽。", "人参 白术 茯苓 甘草 陈皮 半夏"), False),
    ],
)
def test_what_counts_as_a_near_duplicate(other, same_group):
    places = placed([BASE, other])
    assert (places[BASE.id][1] == places[other.id][1]) == same_group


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
    assert placed(marked, split=split, dev=0.2, test=0.2) == {key: drawn[key] for key in drawn.keys() - left_out}
    withheld = split_pairs(marked, {}, SplitOptions(split=split, dev=0.2, test=0.2)).withheld
    assert {row.id: reason for row, reason in withheld} == dict.fromkeys(left_out, "near_test")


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


def test_a_giant_group_trains():
    family = [replace(row, herbs=BASE.herbs) for row in unrelated_pairs(20)]
    seeds = range(12)
    assert {split for seed in seeds for split, _ in placed(family, seed=seed, test=0.4).values()} >= {"test"}
    assert {s for seed in seeds for s, _ in placed(family, seed=seed, test=0.4, giant_group=19).values()} == {"train"}


def test_a_copy_holds_60_percent_of_an_item_of_eight_bigrams_or_more():
    items = ["甲乙丙丁，戊己庚辛壬癸子", "头痛发热汗出恶风"]  # ten bigrams, and seven
    assert textbook_copies(["治甲乙丙丁戊己庚。", "甲乙丙丁戊己", "头痛发热汗出恶风"], items) == {0: 0}
