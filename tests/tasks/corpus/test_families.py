import random

import pyarrow as pa
import pytest

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.digest import digest
from fangji.tasks.corpus.families import compare_rows, find_families, reweighed
from fangji.tasks.corpus.family_rules import FamilyRules
from fangji.tasks.corpus.pairs import Pair
from fangji.tasks.corpus.witnesses import witness_table

RULES = open_rulebook(None)
FOUR, SIX = "当归 川芎 白芍 熟地黄", "熟地黄 山茱萸 山药 泽泻 牡丹皮 茯苓"
CINNAMON = "桂枝 芍药 甘草 生姜"


def row(name, herbs, text="别有所主", weights=(), **more):
    key = digest(name, herbs, text)
    return Pair(key, "book", name, text, tuple(herbs.split()), anchor=key, weights=weights, **more)


def attested(name, herbs, weights=(), count=9):
    draw = random.Random(name)
    return [
        row(name, herbs, "".join(chr(0x4E00 + draw.randrange(999)) for _ in range(9)), weights) for _ in range(count)
    ]


FAMOUS = {
    "四物汤": attested("四物汤", FOUR),
    "地黄丸": attested("地黄丸", SIX, count=12),
    "八味丸": attested("八味丸", SIX + " 附子 肉桂"),
    "桂枝汤": attested("桂枝汤", CINNAMON, (3, 3, 2, 3)),
}


def families(rows):
    distinct, rules = [[one] for one in rows], FamilyRules(RULES)
    return find_families(distinct, compare_rows(distinct, rules), rules)


@pytest.mark.parametrize(
    ("other", "family"),
    [
        (row("地髓汤", FOUR), "四物汤"),
        (row("", FOUR), "四物汤"),
        (row("四物汤", "当归 川芎 白芍 生地黄"), "四物汤"),
        (row("四物汤", "当归 川芎 芍药 熟地黄 香附"), "四物汤"),
        (row("四物汤", "桔梗 紫菀 甘草 麦冬"), None),
        (row("四物汤", FOUR, patient="someone"), None),
        (row("黄芩四物汤", FOUR + " 黄芩"), None),
        (row("四物汤", "当归 川芎 白芍 乌梅", "久痢不止"), None),
        (row("四物加桂汤", FOUR), None),
        (row("佛手散", "当归 川芎"), None),
        (row("地黄丸", SIX + " 附子 肉桂"), "八味丸"),
        (row("阳旦汤", "肉桂 白芍 甘草 生姜", weights=(9, 9, 6, 9)), "桂枝汤"),
        (row("桂枝汤", CINNAMON, weights=(5, 3, 2, 3)), "桂枝汤"),
        (row("桂枝加桂汤", CINNAMON, weights=(5, 3, 2, 3)), None),
    ],
)
def test_what_is_a_witness(other, family):
    rows = [one for witnesses in FAMOUS.values() for one in witnesses] + [other]
    found = dict(zip(rows, families(rows), strict=True))
    assert len({found[witnesses[0]] for witnesses in FAMOUS.values()}) == 4
    assert next((name for name, witnesses in FAMOUS.items() if found[witnesses[0]] is found[other]), None) == family


def test_a_renamed_copy_joins_by_its_text_and_a_short_list_needs_it():
    text = "小儿疳积，腹大如鼓，不思乳食"
    copies = [row("消积丸", "三棱 莪术 青皮 神曲", text), row("化癖丸", "三棱 莪术 青皮 神曲 麦芽", "治" + text)]
    singles = [row("", "大黄", "大便秘结不通"), row("", "大黄", "治大便秘结不通方"), row("", "大黄", "汤火伤")]
    first, second, one, two, three = families(copies + singles)
    assert first is second and one is two and one is not three


def test_the_order_of_rows_changes_no_family():
    draw, herbs = random.Random(0), [f"药{number}" for number in range(9)]
    rows = [
        row(draw.choice("甲乙丙"), " ".join(draw.sample(herbs, draw.randint(4, 6))), f"病{at}") for at in range(150)
    ]
    found = [
        {frozenset(family.members) for family in families(order)} for order in (rows, draw.sample(rows, len(rows)))
    ]
    assert found[0] == found[1] and 10 < len(found[0]) < 140


def test_a_batch_of_another_size_is_not_reweighed():
    assert reweighed({"a": 1, "b": 2, "c": 3}, {"a": 10, "b": 20, "c": 30}) == {}
    assert reweighed({"a": 1, "b": 2, "c": 3}, {"a": 10, "b": 40, "c": 30, "d": 5}) == {"b": 2}


def test_a_book_attests_its_own_date_whatever_it_cites():
    late, early, undated = rows = FAMOUS["四物汤"][:3]
    records = [
        {"id": late.id, "book": "景岳全书", "dynasty": "汉", "year": 219},
        {"id": early.id, "book": "", "dynasty": "宋", "year": 1110},
        {"id": undated.id, "book": "", "dynasty": "", "year": None},
    ]
    table = witness_table(families(rows), pa.Table.from_pylist(records), RULES).to_pydict()
    assert table["id"] == [early.id, late.id, undated.id] and set(table["family_id"]) == {early.id}
    assert table["dynasty"] == ["宋", "明", ""]
