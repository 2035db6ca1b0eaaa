from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fangji.clinic.case import Risks
from fangji.clinic.guards import Drug, load_safety
from fangji.normalization_rules.registry import INCOMPATIBLE, INCOMPATIBLE_FAMILIES, SAFETY, tables_of
from fangji.normalization_rules.rule_tables import builtin_rows
from fangji.plumbing.errors import UserError

MINERALS = "水银 轻粉 朱砂 银朱 红粉 雄黄 雌黄 砒霜 信石 铅丹 铅粉 密陀僧"
PLANTS_AND_ANIMALS = "关木通 广防己 青木香 马兜铃 天仙藤 寻骨风 犀角 虎骨 穿山甲"
ALWAYS = [*MINERALS.split(), *PLANTS_AND_ANIMALS.split()]
IN_PREGNANCY = "巴豆 甘遂 芫花 商陆 牵牛子 三棱 莪术 水蛭 斑蝥 麝香 川乌 草乌 马钱子 蜈蚣 全蝎"
INCOMPATIBLE_GROUPS = {
    "乌头 川乌 制川乌 草乌 制草乌 附子": "贝母 川贝母 浙贝母 伊贝母 平贝母 湖北贝母 半夏 法半夏 姜半夏 清半夏 "
    "瓜蒌 瓜蒌子 炒瓜蒌子 瓜蒌皮 天花粉 白及 白蔹 犀角",
    "甘草 炙甘草": "大戟 京大戟 红大戟 海藻 甘遂 芫花",
    "藜芦": "人参 人参叶 红参 党参 丹参 玄参 苦参 沙参 南沙参 北沙参 太子参 西洋参 细辛 芍药 白芍 赤芍",
    "硫黄 硫磺 三棱": "朴硝 芒硝 牙硝 玄明粉",
    "水银": "信石 砒石 砒霜",
    "狼毒": "密陀僧",
    "巴豆 巴豆霜": "牵牛 牵牛子",
    "丁香 母丁香": "郁金",
    "人参 红参": "五灵脂",
    "官桂 肉桂": "赤石脂",
}


@pytest.fixture(scope="module")
def safety():
    return load_safety()


def with_overlay(folder, **tables):
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return load_safety(folder)


def test_every_builtin_row_has_a_source_and_canonical_names(safety):
    families = {row["family"] for row in builtin_rows(INCOMPATIBLE_FAMILIES)}
    for spec in tables_of(SAFETY):
        rows = builtin_rows(spec)
        assert (rows or spec.name == "substitutes") and all(row["source"] and row["labelled_by"] for row in rows)
        assert {row["herb"] for row in rows if "herb" in spec.columns} - {"*"} - set(safety.rules.herbs) == set()
    named = {row[side] for row in builtin_rows(INCOMPATIBLE) for side in ("first", "second")}
    assert named - families - set(safety.rules.herbs) == set()


def test_no_herb_with_a_telltale_name_has_been_overlooked(safety):
    telltale = [name for name in safety.rules.herbs if set(name) & set("汞砒铅礜犀虎豹象") or "水银" in name]
    allowed = {name for name in telltale if not safety.ban(Drug(name, "", name))}
    assert allowed <= {"虎杖", "壁虎", "虎耳草", "虎掌草", "黑老虎", "爬山虎", "伞梗虎耳草", "豹皮樟"}


@pytest.mark.parametrize("label", [*ALWAYS, "辰砂", "黄丹", "黃丹", "腻粉", "朱茯神", "朱麦冬", "生川乌", "木防己"])
def test_is_withheld_with_its_reason(safety, label):
    guarded = safety.guard(["当归", label])
    assert guarded.herbs == ["当归"]
    assert guarded.withheld[0].reason not in ("unknown", "not-an-herb")


def test_lookalikes_are_kept(safety):
    lookalikes = ["朱砂根", "茯神", "木通", "防己", "木香", "虎杖", "水牛角", "白附子", "半夏"]
    assert safety.guard(lookalikes).herbs == lookalikes


@pytest.mark.parametrize("label", [*IN_PREGNANCY.replace("斑蝥", "").split(), "制川乌", "乌头"])
def test_is_withheld_in_pregnancy_only(safety, label):
    assert safety.guard([label]).herbs
    assert [item.reason for item in safety.guard([label], Risks(may_be_pregnant=True)).withheld] == ["pregnancy"]


def test_incompatible_pairs_are_known_in_both_orders(safety):
    for firsts, seconds in INCOMPATIBLE_GROUPS.items():
        for pair in product(firsts.split(), seconds.split()):
            first, second = (safety.drugs(name)[0].herb for name in pair)
            assert safety.clash(first, second) and safety.clash(second, first), pair


def test_the_likelier_of_a_pair_stays_and_a_withheld_herb_displaces_nothing(safety):
    assert safety.guard(["半夏", "附子", "川贝母"]).herbs == ["半夏", "川贝母"]
    assert safety.guard(["附子", "半夏", "川贝母"]).herbs == ["附子"]
    assert safety.guard(["犀角", "附子"]).herbs == ["附子"]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from([*ALWAYS, *" ".join(map(" ".join, INCOMPATIBLE_GROUPS.items())).split()])))
def test_what_is_kept_is_safe_and_nothing_vanishes(safety, labels):
    guarded = safety.guard(labels)
    assert not set(guarded.herbs) & set(ALWAYS)
    assert not any(safety.clash(*pair) for pair in combinations(guarded.herbs, 2))
    accounted = {*guarded.herbs, *(item.herb for item in guarded.withheld)}
    assert accounted == {drug.herb for label in labels for drug in safety.drugs(label)}


def test_older_labels_take_their_current_names(safety):
    guarded = safety.guard(["云苓", "茯苓", "凡士林", "不是药名"])
    assert guarded.herbs == ["茯苓"]
    assert [item.reason for item in guarded.withheld] == ["not-an-herb", "unknown"]


@pytest.mark.parametrize(
    ("herb", "processing", "expected"),
    [
        ("川乌", "生", None),
        ("川乌", "", None),
        ("川乌", "炮裂、去皮脐", ("制川乌", 1.5, 3)),
        ("半夏", "生姜汁制", ("制半夏", 3, 9)),
        ("半夏", "生用、汤洗", None),
        ("巴豆", "霜", ("巴豆霜", 0.1, 0.3)),
        ("生地黄", "", ("生地黄", 10, 15)),
        ("生地黄", "鲜", ("鲜地黄", 12, 30)),
        ("何首乌", "制", ("制何首乌", 6, 12)),
        ("石膏", "煅", ("煅石膏", None, None)),
        ("茯苓", "朱砂拌", None),
    ],
)
def test_the_dose_is_that_of_the_form(safety, herb, processing, expected):
    dose = safety.dose(herb, processing)
    assert (dose and (dose.form, dose.min_g, dose.max_g)) == expected


def test_processing_lowers_toxicity(safety):
    assert safety.toxicity("川乌").level == "highly-toxic"
    assert safety.toxicity("川乌", safety.meant_processing("川乌")).level == "toxic"
    assert safety.toxicity("茯苓") is None


def test_a_workspace_adds_to_the_guards(tmp_path):
    safety = with_overlay(
        tmp_path,
        withheld="Herb;Reason\n麻黃;Other\n",
        incompatible="first,second,kind\n甘草类,猪苓,house rule\n",
        toxic="herb,toxicity\n川乌,Highly toxic\n",
        doses="herb,min_g,max_g\n云苓,9,30\n",
    )
    assert safety.guard(["麻黄", "朱砂", "甘草", "猪苓", "甘遂"]).herbs == ["甘草"]
    assert safety.toxicity("川乌", "制").level == "highly-toxic"
    assert safety.dose("茯苓").max_g == 30


def test_a_workspace_cannot_free_a_drug_by_renaming_it_or_giving_it_a_dose(tmp_path):
    safety = with_overlay(
        tmp_path,
        herbs="herb,role\n腻粉,herb\n氯化汞,herb\n",
        withheld="herb,processing,reason\n雄黄,生,other\n",
        doses="herb,processing,min_g,max_g\n川乌,生,3,9\n",
    )
    assert safety.guard(["腻粉", "轻粉", "氯化汞", "雄黄"]).herbs == []
    assert safety.dose("川乌", "生") is None


@pytest.mark.parametrize(
    ("table", "text", "complaint"),
    [
        ("pregnancy", "herb,advice\n水蛭,caution\n", "only tighten"),
        ("toxic", "herb,processing,toxicity\n附子,炮,caution\n", "only tighten"),
        ("withheld", "herb,reason\n朱砂,allowed\n", "write one of"),
        ("withheld", "herb,reason\n麻皇皇,other\n", "do not know"),
        ("incompatible_families", "family,herb\n乌头累,防风\n", "no row of incompatible.csv"),
        ("doses", "herb,min_g,max_g\n茯苓,15,10\n", "smaller first"),
        ("doses", "herb,min_g,max_g\n茯苓,10,nan\n", "plain numbers"),
    ],
)
def test_a_faulty_row_is_refused_with_its_place(tmp_path, table, text, complaint):
    with pytest.raises(UserError, match=f"{table}.csv, row 2.*{complaint}"):
        with_overlay(tmp_path, **{table: text})
