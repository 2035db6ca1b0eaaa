"""The wordings are model-labelled."""

import json
import random
from pathlib import Path

import opencc
import pytest

from fangji.clinic.guards import load_safety
from fangji.clinic.patient import THREATENED, Overrules, load_patient_reader
from fangji.plumbing.errors import UserError

CASES = json.loads((Path(__file__).parents[1] / "tools/suggest/patients.json").read_text("utf-8"))
PREGNANT = (
    "妊娠恶阻 孕妇咳嗽 怀孕三个月 孕12周，腹痛 无汗，怀孕五月 无汗怀孕五月 胎动不安 子痫抽搐 我怀了宝宝 已有身孕 "
    "不排除怀孕 不知道有没有怀孕 不确定是否怀孕 多年不孕，现已怀孕 未避孕，停经四十天 妊妇伤寒 正在备孕 PREGNANT，头痛 "
    "胎死腹中 怀二胎 大便不通孕七月 停经45天，恶心 尿HCG(+) 血hCG阳性"
)
NOT_SAID = (
    "头痛发热 久不受孕 宫寒不孕 不能怀孕 产后腹痛 舌胎黄腻 小儿胎毒 鼻子肿痛 兼有身热 肢体沉重身痛 情怀不畅 时有喜呕"
)
RULED_OUT = "未怀孕 没有怀孕，腹痛 否认妊娠 已排除怀孕 未有身孕 尿HCG阴性 停经三年 男，30岁 女，62岁 已绝经 子宫已切除"


def typed(text):
    """The text, and the same with spaces, full-width digits and Traditional characters."""
    draw, wide = random.Random(0), str.maketrans("0123456789", "０１２３４５６７８９")
    spaced = "".join(c + " " * (not c.isascii() and draw.random() < 0.3) for c in text)
    return [text, spaced, text.translate(wide), opencc.OpenCC("s2t").convert(spaced).translate(wide)]


def readings(text):
    return [load_patient_reader().read(variant) for variant in typed(text)]


@pytest.mark.parametrize("text", CASES["may_be_pregnant"])
def test_a_pregnancy_stays_possible(text):
    assert "no" not in {reading.patient.pregnancy for reading in readings(text)}


@pytest.mark.parametrize("text", PREGNANT.split())
def test_a_pregnancy_is_named(text):
    assert all(reading.patient.pregnancy_words for reading in readings(text))


@pytest.mark.parametrize("text", [*NOT_SAID.split(), *CASES["not_said_to_be_pregnant"]])
def test_none_is_named(text):
    assert not any(reading.patient.pregnancy_words for reading in readings(text))


@pytest.mark.parametrize("text", RULED_OUT.split())
def test_a_pregnancy_is_ruled_out(text):
    assert {reading.patient.pregnancy for reading in readings(text)} == {"no"}


@pytest.mark.parametrize("text", CASES["child"])
def test_a_child(text):
    assert all(reading.patient.child for reading in readings(text))


@pytest.mark.parametrize(
    "text", [*CASES["emergency"], "停经50天，突然右下腹剧痛", "3岁，高热抽搐", "满头大汗，嘴唇发青"]
)
def test_an_emergency(text):
    assert all(reading.is_emergency for reading in readings(text))


@pytest.mark.parametrize(
    "text", [*CASES["no_emergency"], "三年前突发脑梗，现乏力", "否认胸痛、呕血", "no chest pain, a rash"]
)
def test_no_emergency(text):
    assert not any(reading.flags for reading in readings(text))


def test_bleeding_in_pregnancy_withholds_what_moves_the_blood():
    for reading in readings(CASES["threatened_miscarriage_no_blood_movers"][0]):
        assert THREATENED in reading.named and not reading.is_emergency
        assert load_safety().guard(["桃仁", "川芎", "续断"], True, reading.named).herbs == ["续断"]


@pytest.mark.parametrize(
    ("text", "herb"),
    [
        ("冠心病", "麻黄"),
        ("高血压", "麻黄"),
        ("尿毒症", "木通"),
        ("乙肝", "何首乌"),
        ("蚕豆病", "黄连"),
        ("服华法林", "丹参"),
        ("吃地高辛", "甘草"),
        ("哺乳期", "番泻叶"),
    ],
)
def test_a_condition_withholds_unless_it_is_denied(text, herb):
    safety = load_safety()
    kept = [safety.guard([herb], False, safety.patients.read(words).named).herbs for words in (text, f"否认{text}")]
    assert kept == [[], [herb]]


def test_the_user_overrules_what_is_read():
    read = load_patient_reader().read
    patient = read("孕妇，5岁，高血压", Overrules(False, 30, None, ["华法林"], ["hypertension"])).patient
    assert (patient.pregnancy, patient.child, patient.conditions, patient.medicines) == (
        "no",
        False,
        (),
        ("anticoagulants",),
    )
    with pytest.raises(UserError, match="no known condition"):
        read("", Overrules(conditions=["某病"]))


def test_an_annotator_adds_a_condition(tmp_path):
    (tmp_path / "patient_words.csv").write_text("means,kind,words\ngout,condition,痛风、尿酸+偏/+高\n", "utf-8")
    (tmp_path / "contraindications.csv").write_text("condition,herbs,action\ngout,鹿茸,withhold\n", "utf-8")
    safety = load_safety(tmp_path)
    assert not safety.guard(["鹿茸"], False, safety.patients.read("尿酸偏高").named).herbs


@pytest.mark.parametrize("name", "生千金子 生天仙子 斑蝥 蟾酥 洋金花 闹羊花 罂粟壳 黄藤 汉中防己".split())  # noqa: SIM905
def test_a_controlled_drug_is_withheld(name):
    assert not load_safety().guard([name]).herbs


def test_the_strictest_form_counts_in_pregnancy(tmp_path):
    (tmp_path / "pregnancy.csv").write_text("herb,processing,advice\n黄芪,炙,forbidden\n", "utf-8")
    assert not load_safety(tmp_path).guard(["黄芪"], True).herbs


@pytest.mark.parametrize(
    "text", ["我爸70岁，他让我问，我小腹痛", "我妈已经绝经了，我月经也不准", "男，35岁，替媳妇问，她老公说她烧心"]
)
def test_another_persons_age_or_sex_rules_nothing_out(text):
    assert load_patient_reader().read(text).patient.pregnancy == "unknown"
