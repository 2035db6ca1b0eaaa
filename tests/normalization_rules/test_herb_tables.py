"""What the built-in herb, alias, compound and formula tables must say."""

import pytest

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.loading import load_rules


def test_at_least_1500_substances_are_labels():
    assert sum(herb.role == "herb" for herb in load_rules().herbs.values()) >= 1500


def test_pinyin_has_one_syllable_for_each_character():
    assert [name for name, herb in load_rules().herbs.items() if len(herb.pinyin.split()) != len(name)] == []


@pytest.mark.parametrize(
    ("name", "pinyin"),
    [("人参", "ren shen"), ("白术", "bai zhu"), ("阿胶", "e jiao"), ("枳壳", "zhi qiao"), ("射干", "she gan")],
)
def test_polyphones_have_their_pharmacy_reading(name, pinyin):
    assert load_rules().herbs[name].pinyin == pinyin


def test_no_two_herbs_share_a_latin_name():
    names = [herb.latin for herb in load_rules().herbs.values() if herb.latin]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("name", "herb"),
    [
        ("广防已", "广防己"),
        ("北五加", "香加皮"),
        ("南五味", "南五味子"),
        ("关白附子", "关白附"),
        ("川苦楝", "川楝子"),
        ("茱萸肉", "山茱萸"),
        ("黑枣仁", "酸枣仁"),
        ("生决明", "石决明"),
        ("丝瓜仁", "丝瓜子"),
        ("水银粉", "轻粉"),
        ("人参三七", "三七"),
        ("赤茯苓皮", "茯苓皮"),
    ],
)
def test_a_name_that_only_looks_like_another_drug_with_an_affix(name, herb):
    assert parse_composition(f"{name}3钱").herbs == [herb]


@pytest.mark.parametrize(("name", "role"), [("香油", "vehicle"), ("白糖", "food"), ("扑尔敏", "western")])
def test_vehicles_foods_and_western_drugs_are_no_labels(name, role):
    composition = parse_composition(f"{name}3克，粳米30克")
    assert composition.ingredients[0].role == role
    assert composition.herbs == ["粳米"]


@pytest.mark.parametrize(("name", "herb"), [("三仁汤", "半夏"), ("当归六黄汤", "黄芩"), ("四妙丸", "苍术")])
def test_standard_formulas_keep_the_herbs_that_public_copies_lose(name, herb):
    assert herb in parse_composition(f"{name}加陈皮").herbs
