"""The texts are model-labelled."""

import json
from pathlib import Path

import numpy as np
import pytest
import urgency as benchmark

from fangji import Corrections, Suggester, UserError
from fangji.clinic.reading import load_case_reader
from fangji.clinic.urgency import classifier
from fangji.clinic.urgency.dangers import DANGERS
from fangji.clinic.urgency.screening import screen
from fangji.normalization_rules.registry import URGENCY
from fangji.normalization_rules.rule_tables import builtin_rows
from fangji.plumbing.digest import digest

TEXTS = [json.loads(line) for line in Path(__file__).with_name("urgency.jsonl").read_text("utf-8").splitlines()]
EMERGENCIES = {
    "男，65岁，血压220/130，头痛剧烈，视物模糊": "pressure",
    "男，68岁，今早起左侧肢体活动不利，言语不利": "stroke",
    "男，60岁，没有力气、胸口压榨样疼痛，心悸气短": "heart",
    "孕34周，头痛眼花，血压170/110": "pregnancy",
    "孕36周，胎动消失一天": "pregnancy",
    "孕30周，阴道流水，腹部阵痛": "pregnancy",
    "婴儿2个月，发热39度，不吃奶，囟门凸起": "child",
    "头部摔伤后呕吐，嗜睡": "injury",
    "服附子后口唇麻木，心悸": "poisoning",
    "四肢厥冷，下利清谷，脉微欲绝": "shock",
    "转移性右下腹痛6小时，反跳痛": "abdomen",
    "腹痛腹胀，呕吐，停止排气排便2天": "abdomen",
    "呕血约500ml，黑便，头晕": "bleeding",
    "神昏谵语，高热": "consciousness",
    "男，60岁，头晕，舌红。家族史：无。今晨突发胸痛，大汗淋漓": "heart",
    "男，60岁，舌红，脉弦。血压由130/80升至220/130": "pressure",
    "三年前脑梗，今早左侧肢体无力，舌暗": "stroke",
    "三年前放过支架，突然胸痛": "heart",
    "今天上午突然说不出话，现在好了": "stroke",
    "No fever. Sudden chest pain and sweating": "heart",
}


@pytest.fixture(scope="module")
def suggest():
    return Suggester().suggest


def urgency(text, rules=None, **given):
    reader = load_case_reader(rules)
    return screen(reader.read(text, Corrections(**given)), reader.findings)


@pytest.mark.parametrize(("text", "danger"), EMERGENCIES.items())
def test_an_emergency_gets_no_herbs_and_says_what_to_rule_out(suggest, text, danger):
    answer = suggest(text)
    assert not answer.herbs and not answer.formulas and not answer.evidence
    assert danger in [flag.kind for flag in answer.urgent if flag.rule != "classifier"]
    assert answer.warnings[0] == answer.urgent_notice and DANGERS[danger] in " ".join(answer.rule_out)


@pytest.mark.parametrize(
    "text",
    [
        "怀孕9周，呕吐，无腹痛，无阴道出血，舌淡，脉滑",
        "中风后遗半身不遂两年，乏力，舌暗，脉缓",
        "父亲有脑出血病史。头晕，腰酸，舌红，脉弦",
        "denies chest pain, syncope and dyspnea. Itchy rash for months",
    ],
)
def test_what_is_denied_old_or_a_relatives_history_stops_nothing(text):
    assert not urgency(text).flags


@pytest.mark.parametrize(
    ("text", "danger"),
    [
        ("胸胁刺痛，胸痛，痛处固定，舌紫暗，脉涩", "heart"),
        ("头痛三年，恶风，苔薄白，脉浮", "head"),
        ("腹痛绵绵，喜温喜按，舌淡，脉沉细", "abdomen"),
        ("5岁，发热，咽痛，咳嗽，舌红，脉浮数", "child"),
    ],
)
def test_a_complaint_with_a_dangerous_cause_carries_its_line_above_the_herbs(suggest, text, danger):
    answer = suggest(text)
    assert answer.herbs and not answer.urgent and DANGERS[danger] in answer.warnings[0]


def test_most_emergencies_are_stopped_and_most_others_are_not():
    stopped = {
        label: [bool(urgency(r["text"]).flags) for r in TEXTS if r["urgent"] is label] for label in (True, False)
    }
    assert np.mean(stopped[True]) >= 0.93 and np.mean(stopped[False]) <= 0.25


def test_the_classifier_stops_what_no_row_foresees():
    [flag] = urgency("两只脚发麻没劲，今天手也抬不起来了，喝水还呛，吸气费力").flags
    assert flag.rule == "classifier" and flag.words and flag.rule_out in DANGERS.values()


def test_corrections_raise_and_lift_an_alarm():
    assert not urgency("怀孕9周，恶心").flags
    assert urgency("怀孕9周，恶心", findings=["阴道出血"]).flags
    assert urgency("发热", age=0.1).flags and urgency("小腹痛", pregnant=True).flags
    assert urgency("抽搐，咳嗽，痰白").flags and not urgency("抽搐，咳嗽，痰白", without=["抽搐"]).flags


def test_a_workspace_adds_a_discriminator_of_known_names(tmp_path):
    table = tmp_path / "urgency.csv"
    table.write_text("discriminator,when,danger\nfever in the old,elderly + 发热/寒战,pneumonia\n", "utf-8")
    assert [flag.rule_out for flag in urgency("80岁，有点发烧", tmp_path).flags] == ["pneumonia"]
    table.write_text("discriminator,when,danger\nx,elderly + 某症,pneumonia\n", "utf-8")
    with pytest.raises(UserError, match="row 2: 某症 is no finding"):
        load_case_reader(tmp_path)


def test_the_weights_are_of_the_texts_that_are_kept_and_no_test_text_is_among_them():
    rows = benchmark.training_texts()
    with np.load(classifier.WEIGHTS) as stored:
        assert stored["texts"] == digest(rows), "Run `python benchmarks/urgency.py fit`."
    assert {label for _, label in rows} == {"none", *DANGERS} == {"none"} | {r["danger"] for r in builtin_rows(URGENCY)}
    set_aside = [text for path in benchmark.SET_ASIDE.glob("urgency_*.tsv") for text, _ in benchmark.labelled(path)]
    assert set_aside and {text for text, _ in rows}.isdisjoint([*set_aside, *(row["text"] for row in TEXTS)])


@pytest.mark.parametrize("text", ["没有呼吸困难", "没有意识不清", "腹软，无压痛及反跳痛", "没有食欲下降"])
def test_a_wording_that_begins_like_a_denial_does_not_undo_one(text):
    case = load_case_reader().read(text)
    assert case.findings and not case.present and not case.alarms
