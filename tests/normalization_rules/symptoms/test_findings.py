import pytest

from fangji.clinic.patterns import load_patterns
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.plumbing.errors import UserError


def read(text, rules=None):
    """The findings in order, with a minus before each denied one."""
    return " ".join("-" * found.denied + found.finding for found in load_findings(rules).read(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("不发烧", "-发热"),
        ("无发热、咳嗽，头痛", "-发热 -咳嗽 头痛"),
        ("不咳嗽头痛", "-咳嗽 头痛"),
        ("咳嗽已止，仍头晕", "-咳嗽 头晕"),
        ("头不痛，苔不腻", "-头痛 -苔腻"),
        ("舌干转润，瘀血已楚", "-舌干 -血瘀"),
        ("无发热无汗", "-发热 无汗"),
        ("昨日无发热，今日发热", "发热"),
    ],
)
def test_a_denial_reaches_only_as_far_as_it_is_meant(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("脉弦细数", "脉弦 脉细 脉数"),
        ("脉沉而无力", "脉沉 脉无力"),
        ("舌质淡胖，苔薄黄腻", "舌淡 舌胖 苔薄 苔黄 苔腻"),
        ("舌淡红苔薄白脉弦", "舌淡红 苔薄 苔白 脉弦"),
        ("脉浮，大便干", "脉浮 大便干"),
        ("月经量少，色淡", "月经量少 经色淡"),
        ("小便黄，多年不愈", "尿黄"),
    ],
)
def test_a_subject_governs_the_qualities_after_it(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("不寐 不得卧 眠差 晚上总是睡不着", "失眠"),
        ("纳呆 不思飲食 不想吃饭", "纳呆"),
        ("五更瀉 天不亮就拉肚子", "五更泄"),
        ("咽中如有炙臠 嗓子里像有东西堵着", "咽中异物感"),
        ("倦怠 没劲儿", "乏力"),
    ],
)
def test_classical_clinical_and_everyday_wordings_agree(texts, expected):
    assert {read(text) for text in texts.split()} == {expected}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("气滞痞满，宽利胸膈消化宿食", "气滞 脘痞 积滞"),
        ("膈消引饮", "消渴 多饮"),
        ("少思饮食精神不振", "纳呆 神疲"),
        ("口干呕逆", "口干 呕吐"),
        ("中恶心腹痛", "中恶 心腹痛"),
        ("恶心腹痛", "恶心 腹痛"),
        ("恶露不下腹胀", "恶露不下 腹胀"),
        ("筋脉缓纵", ""),
        ("小便自利", ""),
        ("腹痛大便秘", "腹痛 便秘"),
        ("腹胀冷热不调", "腹胀"),
        ("脉浮大便硬", "脉浮 大便干"),
        ("不问有无发热", "发热"),
        ("一切风热", "风热"),
        ("肺气壅热", "肺热"),
        ("随脏气虚实", ""),
        ("时多梦泄", "遗精"),
        ("复感风温", "风温"),
        ("支脉结饮", ""),
        ("腹泻黄色稀水", "泄泻 水样便"),
        ("头晕和胃痛，晚上焦虑", "头晕 胃痛 焦虑"),
    ],
)
def test_a_finding_never_lies_across_two_words(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("饮食损伤脾胃", ""),
        ("跌打损伤", "外伤"),
        ("腹内有块", "腹中包块"),
        ("经色紫暗，有块", "经色暗 血块"),
        ("伤寒中风", "伤寒"),
        ("中风口噤", "中风 牙关紧闭"),
        ("心下有水气", "水气"),
        ("四肢不举", "四肢不举"),
        ("阳事不举", "阳痿"),
        ("妊娠下血", "妊娠 下血"),
        ("风毒流注脚膝", "风毒"),
        ("喘不得卧", "不能平卧 气喘"),
        ("久不妊娠", "不孕"),
        ("疥疮", "疥疮"),
        ("臂痛", "臂痛"),
        ("手足麻痹", "麻木"),
        ("阳事痿怯", "阳痿"),
        ("历节肿满", "痹证 肿胀"),
        ("产后渴疾", "产后 口渴"),
        ("饮多食少", "多饮 纳呆"),
        ("手足不遂", "瘫痪"),
    ],
)
def test_a_wording_has_the_sense_that_its_context_gives_it(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("痟渴引飲不止", "消渴 多饮"),
        ("欬嗽", "咳嗽"),
        ("眼生障瞖", "目翳"),
        ("大便鞕", "大便干"),
        ("腰痠", "腰酸"),
        ("赤白利", "痢疾"),
        ("淡饮", "痰饮"),
        ("着痹", "痹证"),
        ("疳热", "疳证"),
        ("痰嗽", "咳嗽 咳痰"),
    ],
)
def test_old_spellings_and_classical_complaints_are_read(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("跌打，活血止痛", "外伤"),
        ("生津止渴", "口渴"),
        ("痈疽，托里止痛", "痈疽"),
        ("发热未止渴", "发热 口渴"),
        ("石水，状如怀娠", "水肿"),
        ("泄泻不止腹痛", "泄泻 腹痛"),
        ("发热未退头痛", "发热 头痛"),
        ("除了咳嗽，还发烧", "咳嗽 发热"),
        ("腹痛，解黑便", "腹痛 黑便"),
    ],
)
def test_an_effect_is_a_complaint_only_where_the_text_has_no_other(text, expected):
    assert read(text) == expected


def test_two_findings_may_share_their_pain():
    assert read("腹痛不可忍") == "腹痛 剧痛"
    assert read("痛不可忍") == "剧痛"


def test_every_finding_is_read_from_its_own_name():
    findings = load_findings()
    assert [name for name in findings.kinds if name not in read(name).split()] == []


def test_no_wording_shrinks_to_one_character_when_it_loses_its_fillers():
    """又热 would become 热, and be found everywhere."""
    findings = load_findings()
    wordings = {word for words in findings.words.values() for word in words}
    assert [letter for letter in set("".join(wordings)) - wordings if findings.meant_by(letter)] == []


def test_a_workspace_adds_an_ordinary_word_and_cancels_a_wording(tmp_path):
    (tmp_path / "symptom_words.csv").write_text("word,kind\n舌头,ordinary\n打嗝,ordinary\n", encoding="utf-8")
    (tmp_path / "symptoms.csv").write_text("finding,words\n视物模糊,明目\n", encoding="utf-8")
    assert read("舌头晕开，打嗝，明目") == "头晕 呃逆 嗳气"
    assert read("舌头晕开，打嗝，明目", tmp_path) == "视物模糊"


def test_traditional_characters_are_read_and_quoted_as_written():
    assert [(found.finding, found.words) for found in load_findings().read("頭暈，無發熱")] == [
        ("头晕", "頭暈"),
        ("发热", "無發熱"),
    ]


def test_phrases_without_a_finding_are_reported():
    assert load_findings().read_all("头痛，脑壳打旋")[1] == ["脑壳打旋"]


def test_a_finding_implies_broader_ones():
    assert load_findings().with_implied(["五更泄"]) == {"五更泄", "泄泻"}


def test_a_workspace_adds_a_wording_and_overrules_another(tmp_path):
    (tmp_path / "symptoms.csv").write_text("finding,words\n头晕,脑壳打旋\n呃逆,打嗝\n", encoding="utf-8")
    assert read("脑壳打旋，打嗝") == "呃逆 嗳气"
    assert read("脑壳打旋，打嗝，眩冒", tmp_path) == "头晕 呃逆"


def test_a_row_may_name_only_known_findings(tmp_path):
    (tmp_path / "symptoms.csv").write_text("finding,words,implies\n头晕,脑壳打旋,某症\n", encoding="utf-8")
    with pytest.raises(UserError, match="某症 is no finding"):
        load_findings(tmp_path)


def test_the_shipped_tables_are_large_and_every_pattern_has_chief_signs_and_grams():
    patterns = load_patterns()
    assert len(load_findings().kinds) >= 800
    assert len(patterns) >= 700
    assert all(any(pattern.signs.values()) and all(herb.grams for herb in pattern.herbs) for pattern in patterns)


@pytest.mark.parametrize(
    ("text", "denied"), [("不觉痛痒", [True, True]), ("头项不强痛", [True]), ("不恶寒头痛", [True, False])]
)
def test_a_denial_covers_both_halves_of_a_word(text, denied):
    assert [found.denied for found in load_findings().read(text)] == denied
