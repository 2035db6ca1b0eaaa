"""The expected answers here and in compositions.jsonl are model-labelled."""

import json
from pathlib import Path

import pytest

from fangji import parse_composition

CASES = [json.loads(line) for line in (Path(__file__).parent / "compositions.jsonl").read_text("utf-8").splitlines()]


def brief(text):
    """Each ingredient as herb and amount, with ? before a name that is unresolved."""
    return " ".join(
        (item.herb or f"?{item.name}")
        + "-".join(f"{amount:g}" for amount in (item.amount, item.amount_max) if amount)
        + (item.unit or "")
        for item in parse_composition(text).ingredients
    )


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_case(case):
    parsed = parse_composition(case["text"])
    assert set(parsed.herbs) == set(case["herbs"])
    assert parsed.unresolved == []
    if "amounts" in case:
        assert [f"{item.amount:g}{item.unit}" for item in parsed.ingredients] == case["amounts"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("信半两，桂（去粗皮）1两，术2两", "信石0.5两 肉桂1两 术2两"),
        ("朴消1两", "朴硝1两"),
        ("黄芪-30g，当归—10g，川芎=10g，赤芍x15，桃仁×6", "黄芪30g 当归10g 川芎10g 赤芍15 桃仁6"),
        ("百合-10g，当归3钱-5钱", "百合10g 当归3-5钱"),
        ("黄芪-当归\\川芎_赤芍&桃仁", "黄芪 当归 川芎 赤芍 桃仁"),
        ("黄芪30当归7.5川芎10", "黄芪30 当归7.5 川芎10"),
        ("['黄芪', '当归']", "黄芪 当归"),
        ("本品由黄芪、当归、红花等药味加工制成。辅料为糊精。", "黄芪 当归 红花"),
        ("黄芪、川芎等12味", "黄芪 川芎"),
        ("柴胡配方颗粒6g 琥珀粉3g分冲 蜈蚣 2 条 共 7 剂", "柴胡6g 琥珀3g 蜈蚣2条"),
        ("上方去黄连，加干姜6g", "?上方 干姜6g"),
        ("桃、柳、槐枝各7寸", "桃枝7寸 柳枝7寸 槐枝7寸"),
        ("牛膝大1升，绯帛方5寸，蟾酥杏核大", "牛膝1升 故绯帛5寸 蟾酥"),
        ("川芍1钱，菖蒲膏2钱", "川芎1钱 石菖蒲2钱"),
        ("凡士林加至100g，75%酒精", "凡士林100g 酒精"),
        ("吃力伽（即白术）1两，某某草（即当归）2两", "白术1两 当归2两"),
        ("贝母（即川贝母）1两，当归（即白术）1两", "川贝母1两 当归1两"),
        ("桔梗、荆芥各等分，生甘草减半", "桔梗 荆芥 甘草"),
        ("肉豆蔻春、夏半分，秋、冬1分", "肉豆蔻0.5分"),
        ("乳香、没药3钱", "乳香 没药3钱"),
        ("荜拨、肉桂，各四斤。干姜、高良姜，各六斤。", "荜茇4斤 肉桂4斤 干姜6斤 高良姜6斤"),
        ("（庶虫）虫5个", "土鳖虫5个"),
        ("茅（芦）根1两", "白茅根1两"),
        ("鸡（月某）某1两", "?鸡（月某）某1两"),
        ("厚朴2（一）两半", "厚朴2.5两"),
        ("川、芎1两，桂 枝 9g", "川芎1两 桂枝9g"),
        ("当归1两，白芍1两。上5味，入下项药：人参3两", "当归1两 白芍1两 人参3两"),
        ("甘草1两，上五味，以水七升，煮取三升，去滓。", "甘草1两"),
        ("当归、五味各1两", "当归1两 五味子1两"),
        ("当归、白芍，以上各1两", "当归1两 白芍1两"),
        ("当归1两。上药用香油40两炸枯，去滓，入黄丹20两，搅匀。", "当归1两 麻油40两 铅丹20两"),
        ("当归1两。每服三钱，生姜3片，同煎。", "当归1两 生姜3片"),
        ("当归1两。一方加人参5钱，白术1两。", "当归1两"),
        ("粳米或糯米1合，麝香（或用冰片）1分", "粳米1合 麝香1分"),
        ("大黄酒洗，四两　石膏碎，绵裹，半斤（18g）", "大黄4两 石膏18g"),
        ("当归酒焙干或晒干，二分 砂仁后下6g", "当归2分 砂仁6g"),
        ("人参 白术 茯苓（各9g） 甘草（炙.二钱）", "人参9g 白术9g 茯苓9g 甘草2钱"),
        ("半夏（生姜四两同捣，生姜二两）三两", "半夏3两"),
        ("干姜甘草各3克", "干姜3g 甘草3g"),
        ("人参三钱茯苓二钱半半夏一钱百合五钱三七一钱", "人参3钱 茯苓2.5钱 半夏1钱 百合5钱 三七1钱"),
        ("5灵脂1两，北5味1钱，皂荚（炙）8角", "五灵脂1两 五味子1钱 大皂角8角"),
        ("吴茱萸炒川连1钱，去白陈皮2钱，附子大者1枚", "黄连1钱 陈皮2钱 附子1枚"),
        ("【组成】君药：麻黄 9 g；臣药：桂枝 6 G", "麻黄9g 桂枝6g"),
        ("1.黄芪30g 2.当归6g+白芍：10克", "黄芪30g 当归6g 白芍10g"),
        ("黃耆 3 錢, 陰乾元參 1錢", "黄芪3钱 玄参1钱"),
        ("人参、白术及甘\u200b草", "人参 白术 甘草"),
        ("焦三仙30克", "山楂 麦芽 神曲"),
        ("", ""),
    ],
)
def test_kind_of_input(text, expected):
    assert brief(text) == expected


@pytest.mark.parametrize(
    ("dose", "expected"),
    [
        ("三两", "3两"),
        ("两枚", "2枚"),
        ("一百二十个", "120个"),
        ("钱半", "1.5钱"),
        ("1钱五", "1.5钱"),
        ("2两5钱", "2.5两"),
        ("1斤4两", "1.25斤"),
        ("1两1分", ""),
        ("1钱半或2-3钱", "1.5-3钱"),
        ("5钱至1两", "5-10钱"),
        ("2、3钱", "2-3钱"),
        ("三五片", "3-5片"),
        ("9～30克", "9-30g"),
        ("2-7枚", "14枚"),
        ("三七枚", "21枚"),
        ("3-7克", "3-7g"),
        ("3，6克", "3.6g"),
        ("24O克", "240g"),
        ("１２．５ｇ", "12.5g"),
        ("三两（9g）", "9g"),
        ("1.25千克", "1.25kg"),
        ("30", "30"),
        ("少许", ""),
        ("如鸡子大", ""),
        ("1黑豆大", ""),
    ],
)
def test_dose(dose, expected):
    assert brief(f"杏仁{dose}，甘草1两") == f"苦杏仁{expected} 甘草1两"


@pytest.mark.parametrize("name", ["某某草", "人参某", "某甘草", "甘苹", "连某子", "无毛某鼠", "九节某"])
def test_an_unknown_name_stays_visible_and_is_never_guessed(name):
    parsed = parse_composition(f"当归1两，{name}2两，白术3两")
    assert (parsed.herbs, parsed.unresolved) == (["当归", "白术"], [name])
    assert parsed.ingredients[1].amount == 2


@pytest.mark.parametrize(
    ("text", "herb", "processing"),
    [
        ("炙甘草", "甘草", "炙"),
        ("甘草（炙微赤，锉）", "甘草", "炙微赤、锉"),
        ("生川乌", "川乌", "生"),
        ("制川乌", "川乌", "制"),
        ("川乌（生用，一方炮）", "川乌", "生用"),
        ("朱茯神", "茯神", "朱砂拌"),
        ("茯神（朱砂拌）", "茯神", "朱砂拌"),
        ("麦冬（辰砂染）", "麦冬", "辰砂染"),
        ("附子（炮，去皮、脐）", "附子", "炮、去皮脐"),
        ("（炙）甘草", "甘草", "炙"),
        ("干姜（炮）", "炮姜", "炮"),
        ("干姜（不炮）", "干姜", "不炮"),
        ("地黄（生姜汁炒）", "地黄", "生姜汁炒"),
        ("炒白附子", "白附子", "炒"),
        ("雄黄（通明者）", "雄黄", None),
    ],
)
def test_processing(text, herb, processing):
    (ingredient,) = parse_composition(f"{text}1两").ingredients
    assert (ingredient.herb, ingredient.processing) == (herb, processing)


def test_an_ingredient_keeps_its_wording_and_its_rules():
    first, second = parse_composition("炒雲苓（去皮），冰片各少许。").ingredients
    assert (first.raw, first.name, first.notes) == ("炒雲苓（去皮）", "炒雲苓", ("去皮",))
    assert first.rule == "affixes:炒|prefix aliases:云苓"
    assert (second.position, second.dose, second.amount, second.shared) == (1, "少许", None, True)


def test_two_entries_may_be_one_label_and_a_vehicle_is_none():
    parsed = parse_composition("黑丑1两，白丑1两，凡士林100g")
    assert [item.role for item in parsed.ingredients] == ["herb", "herb", "vehicle"]
    assert parsed.herbs == ["牵牛子"]


def test_instructions_are_kept_as_ignored_text():
    assert parse_composition("人参1两。上为末，每服三钱。").ignored == ("上为末，每服三钱",)
