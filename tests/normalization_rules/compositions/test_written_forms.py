"""Prescriptions as clinics, other countries and exports write them. The cases are model-labelled."""

import json
import random
from pathlib import Path

import pytest

from fangji import parse_composition
from fangji.normalization_rules.compositions.versions import split_versions

CASES = [json.loads(line) for line in Path(__file__).with_name("written_forms.jsonl").read_text("utf-8").splitlines()]
HERBS = "柴胡 黄芩 法半夏 党参 炙甘草 当归 白芍 川芎 熟地 茯苓 炒白术 陈皮 桂枝 制附子 干姜 黄连 三七粉 五味子 百合"
HEADINGS = [
    *("", "逍遥散加减 ", "方用半夏泻心汤加减：", "四物汤合二陈汤化裁，药用", "处方：", "治法：疏肝解郁。方药："),
    *("自拟安神汤加味\n", "桂枝汤：", "中药7剂，水煎服，日一剂：", "拟小柴胡汤出入。处方：", "黄芪建中汤加减。"),
]
ENDINGS = [
    *("", "。7剂，日1剂，水煎服。", " ×14剂", "。忌萝卜、绿豆、茶叶", "，禁用附子、半夏", "。服药期间忌食生姜、大蒜"),
    *("。加减：头痛加川芎10g，便秘加大黄6g", "；失眠加酸枣仁15g、远志6g", "。上药水煎，分两次温服", " 出处：医方集解"),
]


def doses(parsed):
    return [
        item.amount and "-".join(f"{n:g}" for n in (item.amount, item.amount_max) if n) + (item.unit or "")
        for item in parsed.ingredients
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:16])
def test_case(case):
    parsed = parse_composition(case["text"])
    if "herbs" in case:
        assert (set(parsed.herbs), parsed.unresolved) == (set(case["herbs"]), [])
    assert doses(parsed) == case.get("doses", doses(parsed))
    assert not set(case.get("never", [])) & set(parsed.herbs)
    assert set(parsed.herbs) != set(case.get("never_exactly", [None]))
    if "processing" in case:
        assert [item.processing for item in parsed.ingredients] == case["processing"]


def test_what_stands_around_a_list_changes_no_herb_and_no_dose():
    draw = random.Random(0)
    for _ in range(1500):
        dose = draw.choice(["{}g", "{}克", " {}g", "{}钱", ""])
        items = [herb + dose.format(draw.randint(1, 30)) for herb in draw.sample(HERBS.split(), draw.randint(2, 8))]
        listed = draw.choice("，、 ").join(items)
        plain, text = parse_composition(listed), draw.choice(HEADINGS) + listed + draw.choice(ENDINGS)
        parsed = parse_composition(text)
        assert (parsed.herbs, doses(parsed)) == (plain.herbs, doses(plain)), text


def test_versions():
    text = "1、《甲书》：甘草二两 桔梗三两 2、《乙书》：黄芪一钱 白芷一钱"
    assert split_versions(text) == [("《甲书》", "甘草二两 桔梗三两"), ("《乙书》", "黄芪一钱 白芷一钱")]
    assert (
        len(split_versions("方一：黄芪、当归。方二：柴胡、黄芩"))
        == len(split_versions("黄芪 当归。又方：柴胡 黄芩"))
        == 2
    )
    assert len(split_versions("1、柴胡10g 2、黄芩 9g（先煎） 3、甘草 三钱")) == 1


@pytest.mark.parametrize(("book", "cinnabar"), [("丹溪心法", False), ("温病条辨", True), ("", True)])
def test_a_formula_is_that_of_its_time(book, cinnabar):
    assert ("朱砂" in parse_composition("益元散三钱", book=book).herbs) == cinnabar
