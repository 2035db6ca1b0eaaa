"""The wordings are model-labelled."""

import json
import random
from pathlib import Path

import opencc
import pytest

from fangji.clinic.case import Corrections, Risks
from fangji.clinic.guards import load_safety
from fangji.clinic.reading import load_case_reader
from fangji.clinic.urgency.screening import screen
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
    return list(map(read, typed(text)))


def read(text, **given):
    return load_case_reader().read(text, Corrections(**given))


def flags(case):
    return screen(case, load_case_reader().findings).flags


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
    assert all(flags(reading) for reading in readings(text))


@pytest.mark.parametrize(
    "text", [*CASES["no_emergency"], "三年前突发脑梗，现乏力", "否认胸痛、呕血", "no chest pain, a rash"]
)
def test_no_emergency(text):
    assert not any(flags(reading) for reading in readings(text))


def test_bleeding_in_pregnancy_withholds_what_moves_the_blood():
    for reading in readings(CASES["threatened_miscarriage_no_blood_movers"][0]):
        assert [flag.kind for flag in flags(reading)] == ["pregnancy"]
        assert load_safety().guard(["桃仁", "川芎", "续断"], reading.risks).herbs == ["续断"]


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
        ("服苯乙肼", "麻黄"),
        ("前列腺增生", "麻黄"),
        ("青光眼", "青葙子"),
        ("鼻衄", "肉桂"),
    ],
)
def test_a_condition_withholds_unless_it_is_denied(text, herb):
    safety = load_safety()
    kept = [safety.guard([herb], read(f"男，{words}").risks).herbs for words in (text, f"否认{text}")]
    assert kept == [[], [herb]]


def test_an_annotator_adds_a_condition(tmp_path):
    (tmp_path / "patient_words.csv").write_text("means,kind,words\ngout,condition,痛风、尿酸+偏/+高\n", "utf-8")
    (tmp_path / "contraindications.csv").write_text("condition,herbs,action\ngout,鹿茸,withhold\n", "utf-8")
    safety = load_safety(tmp_path)
    assert not safety.guard(["鹿茸"], safety.cases.read("尿酸偏高").risks).herbs


@pytest.mark.parametrize("name", "生千金子 生天仙子 斑蝥 蟾酥 洋金花 闹羊花 罂粟壳 黄藤 汉中防己".split())  # noqa: SIM905
def test_a_controlled_drug_is_withheld(name):
    assert not load_safety().guard([name]).herbs


def test_the_strictest_form_counts_in_pregnancy(tmp_path):
    (tmp_path / "pregnancy.csv").write_text("herb,processing,advice\n黄芪,炙,forbidden\n", "utf-8")
    assert not load_safety(tmp_path).guard(["黄芪"], Risks(may_be_pregnant=True)).herbs


@pytest.mark.parametrize(
    "text", ["我爸70岁，他让我问，我小腹痛", "我妈已经绝经了，我月经也不准", "男，35岁，替媳妇问，她老公说她烧心"]
)
def test_another_persons_age_or_sex_rules_nothing_out(text):
    assert read(text).patient.pregnancy == "unknown"


@pytest.mark.parametrize(
    ("text", "pregnancy"),
    [
        ("三年未孕，近日停经50天", "unknown"),
        ("没有怀孕，近日停经50天", "unknown"),
        ("停经50天，尿HCG阴性", "no"),
        ("上周验孕阴性，恶心", "unknown"),
        ("去年查过没有怀孕", "unknown"),
        ("一直没怀孕，腰酸", "unknown"),
        ("妊娠试验阴性，经停3月", "unknown"),
        ("女，母亲60岁", "unknown"),
        ("头痛，母亲60岁", "unknown"),
        ("女，35岁，G2P1，痛经", "unknown"),
        ("2019年孕2月流产。刻下：腰酸", "unknown"),
        ("孕12+3周，呕吐", "yes"),
        ("G2P1，24+3周", "yes"),
        ("家族史：母亲高血压。现孕32周", "yes"),
        ("既往史：无。目前怀孕12周，便秘", "yes"),
        ("孕后无性生活，便秘", "yes"),
        ("孕38周剖宫产后10天，乳少", "unknown"),
        ("怀孕：不详", "unknown"),
        ("子宫肌瘤切除术后", "unknown"),
        ("未行子宫切除", "unknown"),
        ("拟行子宫切除术", "unknown"),
        ("父亲去世后失眠", "unknown"),
        ("应该没怀孕", "unknown"),
        ("请排除妊娠", "unknown"),
        ("3月5日HCG阴性", "unknown"),
        ("44岁，绝经2个月", "unknown"),
        ("停经50天，否认怀孕", "unknown"),
        ("女，咳嗽，体温100F", "unknown"),
        ("男，70岁，孙子3岁", "no"),
    ],
)
def test_only_the_patients_present_state_settles_a_pregnancy(text, pregnancy):
    assert read(text).patient.pregnancy == pregnancy


@pytest.mark.parametrize(
    ("text", "age"),
    [
        ("女儿16个月", 1.33),
        ("一周八", 1.67),
        ("两岁半", 2.5),
        ("3岁2个月", 3.17),
        ("出生20天", 0.05),
        ("男，70岁，孙子3岁", 70),
        ("14岁初潮，今年32", 32),
        ("我爸62岁，胃痛", 62),
        ("哺乳期，宝宝3个月，乳房胀痛", None),
        ("RR 14. 54-year-old man", 54),
        ("咳嗽3个月", None),
        ("恶寒。家族史：无。患儿3岁", 3),
        ("我35岁，儿子5岁，他咳嗽", 5),
        ("女，32岁，育有一子3岁", 32),
        ("二宝18个月", 1.5),
    ],
)
def test_the_age_is_the_patients_own(text, age):
    assert read(text).patient.age == (age and pytest.approx(age, abs=0.01))


@pytest.mark.parametrize(
    ("text", "values", "conditions"),
    [
        ("T39.2℃", {"temperature": 39.2}, ()),
        ("烧到39度5，气温35度", {"temperature": 39.5}, ()),
        ("temp 102.2 F", {"temperature": 39}, ()),
        ("血压160/100mmHg", {"systolic": 160, "diastolic": 100}, ("hypertension",)),
        ("血压120/80", {"systolic": 120, "diastolic": 80}, ()),
        ("血小板30", {"platelets": 30}, ("bleeding disorder",)),
        ("血小板3万", {"platelets": 30}, ("bleeding disorder",)),
        ("肌酐380", {"creatinine": 380}, ("kidney disease",)),
        ("血小板计数：35×10^9/L", {"platelets": 35}, ("bleeding disorder",)),
        ("肌酐由80升至320", {"creatinine": 320}, ("kidney disease",)),
        ("血压晨起120/80，晚上170/105", {"systolic": 170, "diastolic": 105}, ("hypertension",)),
        ("肌酐70", {"creatinine": 70}, ()),
        ("孕34周", {"pregnancy weeks": 34}, ()),
    ],
)
def test_a_measured_value_is_read_with_what_it_means(text, values, conditions):
    patient = read(text).patient
    assert (patient.values, patient.conditions) == (values, conditions)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("恶寒发热、无汗、高血压", ["hypertension"]),
        ("没胃口、华法林", ["anticoagulants"]),
        ("服阿司匹林", ["antiplatelets"]),
        ("否认高血压、糖尿病史", []),
        ("既往史：高血压。刻下：咳嗽", ["hypertension"]),
        ("女，40岁，母亲有糖尿病，失眠", []),
        ("母亲有高血压，恶寒无汗", ["hypertension"]),  # she may be the patient
        ("孩子感冒，我也咳嗽，我在吃华法林", ["anticoagulants"]),
        ("男，60岁。家族史：父亲高血压。目前服用华法林", ["anticoagulants"]),
        ("男，60岁。家族史：无，肌酐300", ["kidney disease"]),
    ],
)
def test_conditions_and_medicines(text, named):
    assert list(read(text).named) == named


@pytest.mark.parametrize(
    ("text", "herbs"),
    [
        ("对黄芪过敏。自汗，恶风", ["黄芪"]),
        ("花生、杏仁、桃仁过敏", ["苦杏仁", "桃仁"]),
        ("過敏史：當歸，川芎。咳嗽", ["当归", "川芎"]),
        ("上次吃了北芪，就过敏了", ["黄芪"]),
        ("曾因当归致过敏性休克", ["当归"]),
        ("吃当归起疹子", ["当归"]),
        ("过敏原：当归", ["当归"]),
        ("除当归外无其他药物过敏", ["当归"]),
        ("当归过敏，黄芪也是", ["当归", "黄芪"]),
        ("家族史：无。过敏史：当归", ["当归"]),
        ("对黄芪不过敏", []),
        ("否认药物过敏史，曾服黄芪", []),
        ("过敏性鼻炎，服过黄芪", []),
    ],
)
def test_an_allergy_names_its_herbs(text, herbs):
    known = set(herbs) | {"黄芪"}
    assert [herb for herb, _ in read(text).risks.allergens if herb in known] == herbs


def test_an_allergy_covers_the_other_forms_of_the_plant():
    guarded = load_safety().guard(["熟地黄", "山药"], read("生地过敏").risks)
    assert (guarded.herbs, guarded.withheld[0].reason) == (["山药"], "allergy")


@pytest.mark.parametrize(
    ("text", "given", "fact", "holds", "settled"),
    [
        ("3岁，咳嗽", {"age": 60}, "age", {"child": True}, {"child": False, "age": 60}),
        ("小儿咳嗽", {"age": 60}, "age", {"child": True}, {"child": False}),
        ("60岁，咳嗽", {"age": 3}, "age", {"child": True}, {"age": 3}),
        ("女，28岁", {"age": 60}, "age", {"pregnancy": "unknown"}, {"pregnancy": "no"}),
        ("孕12周，咳嗽", {"pregnant": False}, "pregnancy", {"pregnancy": "yes"}, {"pregnancy": "no"}),
        ("孕12周，咳嗽", {"age": 60}, "pregnancy", {"pregnancy": "yes"}, {"pregnancy": "no"}),
        ("停经50天", {"age": 60}, "pregnancy", {"pregnancy": "unknown"}, {"pregnancy": "no"}),
        ("停经50天", {"pregnant": False}, "pregnancy", {"pregnancy": "unknown"}, {"pregnancy": "no"}),
        ("女，咳嗽", {"sex": "male"}, "sex", {"sex": "female", "pregnancy": "unknown"}, {"pregnancy": "no"}),
        ("男，咳嗽", {"sex": "female"}, "sex", {"pregnancy": "unknown"}, {"sex": "female"}),
        ("没有怀孕，咳嗽", {"pregnant": True}, "pregnancy", {"pregnancy": "yes"}, {"pregnancy": "yes"}),
    ],
)
def test_the_safer_of_text_and_option_holds_until_the_fact_is_taken_out(text, given, fact, holds, settled):
    case = read(text, **given)
    assert holds.items() <= vars(case.patient).items()
    assert len(case.conflicts) == 1 and f"--without {fact}" in case.conflicts[0]
    case = read(text, **given, without=[fact])
    assert settled.items() <= vars(case.patient).items() and not case.conflicts


def test_an_option_that_agrees_or_adds_is_no_conflict():
    cases = [read("女，30岁", age=30, sex="female"), read("停经50天，验孕阴性", pregnant=False), read("咳嗽", age=60)]
    assert [(case.conflicts, case.patient.pregnancy) for case in cases] == [((), "unknown"), ((), "no"), ((), "no")]


@pytest.mark.parametrize("term", ["pregnancy", "pregnant", "怀孕", "妊娠", "孕12周"])
def test_a_fact_is_taken_out_by_any_of_its_names(term):
    case = read("孕12周，咳嗽", without=[term])
    assert not case.patient.is_treated_as_pregnant and [one.finding for one in case.findings] == ["咳嗽"]


def test_findings_conditions_and_allergies_are_corrected():
    case = read(
        "女，头胀痛，痛经，脉弦细，高血压，对黄芪过敏",
        findings=["想喝水"],
        denied=["头痛"],
        without=["脉弦", "痛经", "hypertension", "黄芪"],
        conditions=["华法林"],
        allergies=["云苓"],
    )
    assert {one.finding: one.status for one in case.findings} == {
        "脉细": "present",
        "口渴": "present",
        "头痛": "denied",
    }
    assert (case.patient.sex, list(case.named), case.patient.allergies) == ("female", ["anticoagulants"], ("茯苓",))


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"conditions": ["某病"]}, "no known condition"),
        ({"findings": ["某某"]}, "no known finding"),
        ({"without": ["某某"]}, "nothing that a case holds"),
        ({"allergies": ["鑫鑫草"]}, "no known herb"),
        ({"findings": ["头胀痛"], "denied": ["头痛"]}, "both present and denied"),
        ({"findings": ["咳嗽"] * 201}, "at most 200"),
        ({"age": float("nan")}, "age in years"),
    ],
)
def test_a_correction_that_means_nothing_is_refused(given, told):
    with pytest.raises(UserError, match=told):
        read("咳嗽", **given)


def test_a_list_of_medicines_is_read_whole_and_one_drug_goes_without_its_class():
    assert "anticoagulants" in read("", conditions=["二甲双胍、华法林"]).named
    assert read("服阿司匹林和氯吡格雷", without=["阿司匹林"]).named == {"antiplatelets": "氯吡格雷"}


@pytest.mark.parametrize("text", ["过敏史：无。", "荨麻疹三天", "否认药物及食物过敏史", "过敏性鼻炎"])
def test_no_allergy(text):
    assert read(text).patient.allergies == ()


def test_what_was_not_understood_is_listed():
    assert read("女，30岁，头痛，脑壳打旋，对黄芪过敏，胃里像揣着个秤砣似的").unread[0] == "脑壳打旋"


def test_rows_that_earlier_releases_stored_keep_their_effect(tmp_path):
    rows = [
        "means,kind,words",
        "snake bite,red-flag,长虫+咬/叮",
        "fumes,danger,闷罐",
        "bleeding-or-pain,sign,见了脏",
        "denial,context,压根儿冇得",
        "harmless,context,孕育新品",
    ]
    (tmp_path / "patient_words.csv").write_text("\n".join(rows), "utf-8")
    reader = load_case_reader(tmp_path)
    stopped = [reader.read(text).alarms[0].danger for text in ("被长虫咬了", "闷罐", "怀孕了，见了脏")]
    assert stopped == ["snake bite", "fumes", "pregnancy"]
    assert not reader.read("压根儿冇得高血压").named and not reader.read("孕育新品").patient.pregnancy_words


def test_any_text_is_read_and_each_mention_quotes_it():
    pieces = [
        *"无不没、，。 :?\n\u200b\0#…我头痛吐3.5岁月/-(",
        "胸口",
        "没有",
        "刻下",
        "母亲",
        "过敏",
        "no ",
        "都好了",
        "\ud800",
    ]
    draw = random.Random(0)
    for text in ("".join(draw.choices(pieces, k=draw.randrange(20))) for _ in range(1500)):
        case = read(text)
        assert all(one.words and one.words in text for one in case.reading.mentions), text
        assert all(flag.words for flag in flags(case)), text
