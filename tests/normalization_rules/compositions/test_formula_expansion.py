import pytest

from fangji import parse_composition
from fangji.normalization_rules.compositions.formula_index import FormulaEntry, FormulaIndex

INDEX = FormulaIndex(
    [
        FormulaEntry("桂枝汤", "甲书", "桂枝1两，地龙1两"),
        FormulaEntry("一贯煎", "甲书", "丁香1两"),
        FormulaEntry("试验圆", "甲书", "人参1两，黄耆2两"),
        FormulaEntry("试验丸", "乙书", "大黄1两"),
        FormulaEntry("再试汤", "甲书", "试验丸加当归"),
        FormulaEntry("重名散", "甲书", "黄连1两"),
        FormulaEntry("重名散", "甲书", "黄芩1两"),
        FormulaEntry("往返汤", "甲书", "返往汤加黄连"),
        FormulaEntry("返往汤", "甲书", "往返汤加黄芩"),
    ],
    title=lambda cited: {"乙": "乙书"}.get(cited, cited),
)


def parse(text, book="甲书", **more):
    return parse_composition(text, book=book, formulas=INDEX, **more)


@pytest.mark.parametrize(
    ("text", "herbs"),
    [
        ("桂枝汤去芍药加茯苓3两", "桂枝 甘草 生姜 大枣 茯苓"),
        ("即四物汤加桃仁", "熟地黄 当归 白芍 川芎 桃仁"),
        ("四物加干姜", "熟地黄 当归 白芍 川芎 干姜"),
        ("四物汤倍川芎，加防风", "熟地黄 当归 白芍 川芎 防风"),
        ("四物汤减川芎一半", "熟地黄 当归 白芍 川芎"),
        ("四物汤减川芎", "熟地黄 当归 白芍"),
        ("五苓散（去桂）1两", "猪苓 茯苓 泽泻 白术"),
        ("某某汤（白术、人参）加知母", "白术 人参 知母"),
        ("再试汤去黄芪", "人参 当归"),
        ("某某散（即六一散）2两，青黛1钱", "滑石 甘草 青黛"),
        ("六一散失笑散2方相合，加桃仁", "滑石 甘草 五灵脂 蒲黄 桃仁"),
        ("《乙》试验丸加甘草", "大黄 甘草"),
    ],
)
def test_changes_to_a_formula(text, herbs):
    parsed = parse(text)
    assert (set(parsed.herbs), parsed.unresolved) == (set(herbs.split()), [])


@pytest.mark.parametrize(
    ("name", "book", "outcome", "basis"),
    [
        ("桂枝汤", "甲书", "expanded", "pinned"),
        ("一贯煎", "甲书", "expanded", "book"),
        ("一贯煎", "乙书", "expanded", "standard"),
        ("再试汤", "乙书", "ambiguous", ""),
        ("再试汤", "", "ambiguous", ""),
        ("重名散", "甲书", "ambiguous", ""),
        ("没有此汤", "甲书", "unknown", ""),
        ("往返汤", "甲书", "cycle", ""),
    ],
)
def test_which_namesake_is_meant(name, book, outcome, basis):
    parsed = parse(f"{name}加葛根", book)
    assert parsed.references[0] == (name, outcome, basis)
    assert parsed.unresolved == ([] if outcome == "expanded" else [name])
    assert "地龙" not in parsed.herbs


def test_a_record_is_not_expanded_into_itself():
    assert parse("试验丸加葛根", name="试验丸").references[0].outcome == "cycle"


def test_a_namesake_that_lacks_the_removed_herb_is_not_trusted():
    parsed = parse("试验丸去附子，加葛根")
    assert (parsed.herbs, parsed.unresolved, parsed.references[0].outcome) == (["葛根"], ["试验丸"], "ambiguous")


def test_the_dose_of_a_formula_is_not_that_of_its_herbs():
    first, _, last = parse("试验丸9g，荷叶3g").ingredients
    assert (first.via_formula, first.dose, first.amount) == ("试验丸", "9g", None)
    assert (last.position, last.via_formula, last.amount) == (2, None, 3)
