"""What holds of each finding. The texts are model-labelled."""

import pytest

from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.plumbing.errors import UserError

MARKS = {"present": "", "denied": "-", "past": "<", "doubtful": "?", "other": "@"}


def read(text, rules=None):
    return " ".join(MARKS[found.status] + found.finding for found in load_findings(rules).read(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("无双下肢浮肿", "-下肢水肿"),
        ("无痰中带血", "-痰中带血"),
        ("无尿痛", "-尿痛"),
        ("没发烧和拉肚子", "-发热 -泄泻"),
        ("未出现咳嗽", "-咳嗽"),
        ("咳嗽：无", "-咳嗽"),
        ("发热：无 咳嗽：有", "-发热 咳嗽"),
        ("没有一天不头痛", "头痛"),
        ("恶心呕吐没有", "-恶心 -呕吐"),
        ("无发热、无恶心呕吐", "-发热 -恶心 -呕吐"),
        ("没有力气、胸痛", "乏力 胸痛"),
        ("头晕、无发热、胸痛", "头晕 -发热 胸痛"),
        ("没有发烧 咳嗽", "-发热 咳嗽"),
        ("没发烧但是咳嗽", "-发热 咳嗽"),
        ("无明显诱因出现头晕", "头晕"),
        ("不恶寒而渴", "-恶寒 口渴"),
        ("没有某某、腹痛", "?腹痛"),
    ],
)
def test_a_denial_reaches_across_what_is_understood(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("上周高热、咽痛，都好了。现在乏力", "<高热 <咽痛 乏力"),
        ("以前便秘，现在腹泻", "<便秘 泄泻"),
        ("3年前出现头晕，近日加重", "头晕"),
        ("昨晚高烧，现在不烧了", "<高热 -发热"),
        ("白天不咳，晚上咳", "咳嗽"),
        ("主诉：失眠。现病史：5天前发热。既往史：胃痛。刻下：心悸", "失眠 <发热 <胃痛 心悸"),
        ("腹泻，口渴。刻下：二便调", "-泄泻 口渴 -便溏 -便秘 -小便不利"),
        ("失眠3年。刻下：多梦", "失眠 多梦"),
        ("是不是发烧", "?发热"),
        ("肺炎待排", "?肺炎"),
        ("母亲有糖尿病", "@消渴"),
        ("家族史：高血压。刻下：头痛", "@高血压 头痛"),
        ("既往史：胃痛。口干，舌红", "<胃痛 口干 舌红"),
        ("同事感冒咳嗽，我头痛", "@感冒 @咳嗽 头痛"),
        ("我爸头晕，耳鸣", "头晕 耳鸣"),
        ("替我爸问，他便秘，气短。我自己口苦", "便秘 气短 @口苦"),
    ],
)
def test_time_doubt_and_person(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("口唇红润", "-唇淡 -唇紫"),
        ("大便质软", "-便溏 -便秘 -泄泻"),
        ("体温36.5℃", "-发热"),
        ("T39.2℃", "发热 高热"),
        ("腰椎滑脱，抽了血", ""),
        ("有大便臭秽", "大便臭秽"),
        ("冷得发抖", "寒战"),
        ("CT示多发结节，胸闷", "胸闷"),
    ],
)
def test_normal_signs_values_and_words_that_only_look_like_findings(text, expected):
    assert read(text) == expected


def test_every_table_takes_the_same_syntax(tmp_path):
    (tmp_path / "symptoms.csv").write_text("finding,words\n头晕,脑壳…打旋/打转$\n", "utf-8")
    (tmp_path / "symptom_words.csv").write_text("word,kind\n压根+/儿+莫得,denies-all\n", "utf-8")
    (tmp_path / "value_words.csv").write_text("units,words\ncelsius,表上+是/+#\n", "utf-8")
    assert read("脑壳老在打旋，压根儿莫得咳嗽，表上是38.2", tmp_path) == "头晕 -咳嗽 发热"


@pytest.mark.parametrize(
    ("table", "text", "told"),
    [
        ("value_words", "units,words\nkelvin,#开", "kelvin is no unit"),
        ("value_words", "units,words\ncelsius,体温", "needs one #"),
        ("value_ranges", "measure,from,means\nheight,1,高", "height is no measure"),
        ("value_ranges", "measure,from,below,means\nage,9,3,某", "the smaller first"),
    ],
)
def test_a_faulty_row_of_values_is_named(tmp_path, table, text, told):
    (tmp_path / f"{table}.csv").write_text(text, "utf-8")
    with pytest.raises(UserError, match=told):
        load_findings(tmp_path)


def test_a_word_that_is_no_finding_is_denied_in_the_same_way():
    affirmed = [load_findings().affirms(text, "某症") for text in ("无发热、某症", "无汗、某症", "无某症，后见某症")]
    assert affirmed == [False, True, True]


def test_an_onset_dates_the_whole_list_and_ends_none_of_it():
    found = load_findings().read("1月前出现胃痛，伴反酸、嗳气。近期纳少")
    assert [one.finding for one in found if not one.denied] == ["胃痛", "反酸", "嗳气", "纳呆"]
