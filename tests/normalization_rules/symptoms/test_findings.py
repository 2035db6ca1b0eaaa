import pytest

from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.normalization_rules.symptoms.patterns import load_patterns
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
