"""What is served from the table of patterns alone. The cases are model-labelled."""

import json
from pathlib import Path

import pytest

from fangji import Corrections, Suggester, UserError
from fangji.clinic.advising import Adviser
from fangji.clinic.heat import Heat, go_apart
from fangji.clinic.patterns import Weighed, load_patterns
from fangji.normalization_rules.records.properties import load_properties

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]
QI_AND_STASIS = "男，中风后遗半身不遂两年，口眼歪斜，乏力，气短，舌暗，脉缓"


@pytest.fixture(scope="module")
def suggest():
    return Suggester().suggest


def advise(text, scores=None, rules=None):
    adviser = Adviser(rules)
    return adviser.advise(adviser.safety.cases.read(text), scores or {})


def grams(formula):
    return {herb.herb: herb.grams for herb in formula.herbs}


def test_outpatients_get_an_acceptable_formula_and_nothing_that_must_not_come(suggest):
    answers = [(case, suggest(case["text"])) for case in CASES if case["formulas"]]
    right = [answer.formulas[0].name in case["formulas"] for case, answer in answers if answer.formulas]
    assert sum(right) >= 0.8 * len(answers)
    offered = [(case, herb.herb) for case, answer in answers for formula in answer.formulas for herb in formula.herbs]
    assert [herb for case, herb in offered if herb in case["never"]] == []


@pytest.mark.parametrize("text", ["最近不太舒服，有点累", "我怀孕16周了", "头痛", "2型糖尿病", "三叉神经痛"])
def test_too_little_gets_three_questions_and_no_herbs(suggest, text):
    answer = suggest(text)
    assert not answer.herbs and not answer.formulas and "too little" in answer.refusal
    assert len({question.finding for question in answer.questions}) == 3


def test_answers_to_the_questions_lead_to_a_formula_and_none_is_asked_twice(suggest):
    patient, given, asked = {"心悸", "健忘", "乏力", "纳呆", "多梦", "舌淡", "脉细", "神疲", "便溏"}, Corrections(), []
    for _ in range(4):
        answer = suggest("失眠", patient=given)
        asked += [question.finding for question in answer.questions]
        given = Corrections(findings=sorted(patient & set(asked)), denied=sorted(set(asked) - patient))
    assert len(asked) == len(set(asked)) and suggest("失眠", patient=given).formulas


def test_no_question_asks_what_the_text_has_said(suggest):
    for case in CASES:
        answer = suggest(case["text"])
        told = {one.finding for one in answer.findings if one.status in ("present", "denied")}
        assert told.isdisjoint(question.finding for question in answer.questions)


def test_the_fit_grows_with_what_there_is_to_go_by(suggest):
    texts = ("失眠，心悸，乏力", "失眠多梦，心悸健忘，乏力，纳呆便溏，舌淡，脉细")
    few, many = (suggest(text).formulas[0].fit for text in texts)
    assert 0 < few < many <= 1


def test_a_disease_is_named_only_with_its_chief_sign(suggest):
    signs = "腰膝酸软，五心烦热，盗汗，咽干，舌红少苔，脉细数"
    assert {formula.disease for formula in suggest(signs).formulas}.isdisjoint({"耳鸣", "失眠", "遗精", "消渴", "头晕"})
    assert "失眠" in {formula.disease for formula in suggest(f"失眠，心烦，{signs}").formulas}
    assert "精浊" not in {formula.disease for formula in suggest("女，尿浊，会阴痛，尿频，苔黄腻").formulas}


def test_a_guard_does_not_turn_the_answer_from_cold_to_hot(suggest):
    answer, heat = suggest("肌酐380，水肿，尿黄，口苦，烦热，苔黄腻，脉滑数"), Heat(load_properties())
    assert any("would fit, but is not offered" in caution for caution in answer.cautions)
    for formula in answer.formulas:
        assert not go_apart(-1, heat.of_formula([Weighed("", herb.herb, "", None) for herb in formula.herbs]))


def test_an_allergen_is_in_no_formula(suggest):
    text = "自汗，恶风，易感冒，乏力，舌淡，脉弱"
    assert "黄芪" in suggest(text).herbs
    answer = suggest(f"对黄芪过敏。{text}")
    assert "黄芪" not in {herb.herb for formula in answer.formulas for herb in formula.herbs}
    assert ("黄芪", "allergy") in [(one.herb, one.reason) for one in answer.withheld]


def test_the_model_adds_only_mild_herbs_and_only_where_the_formula_leaves_much_out():
    text = "男，胃脘冷痛，喜温喜按，便溏，畏寒肢冷，舌淡，脉沉迟"
    scores = dict.fromkeys(["附子", "桃仁", "黄连", "芍药", "大枣", "山药"], 0.5)
    explained = advise("男，胃痛，喜温喜按，便溏，肢冷，舌淡", scores).formulas[0]
    assert all("model" not in change.reason for change in explained.added)
    first = advise(f"{text}，耳鸣，脱发，目痒，足跟痛，痤疮，磨牙，夜盲，脱肛", scores).formulas[0]
    assert first.name == "黄芪建中汤"
    assert [change.herb for change in first.added if "model" in change.reason] == ["山药"]


def test_grams_keep_the_proportions_and_a_classical_amount_is_marked(suggest):
    formula = suggest(QI_AND_STASIS).formulas[0]
    assert (formula.name, grams(formula)["黄芪"]) == ("补阳还五汤", 120)
    assert [herb.herb for herb in formula.herbs if herb.beyond_range] == ["黄芪"]
    assert any("黄芪 120 g" in caution and "9 to 30 g" in caution for caution in formula.cautions)
    [left_gold] = [one for one in suggest("反酸，烧心，口苦，胁痛，舌红苔黄，脉弦数").formulas if one.name == "左金丸"]
    assert (grams(left_gold)["黄连"], grams(left_gold)["吴茱萸"]) == (6, 1)


def test_a_clinics_own_range_scales_the_whole_formula(tmp_path):
    (tmp_path / "doses.csv").write_text("herb,min_g,max_g\n黄芪,9,60\n", "utf-8")
    formula = advise(QI_AND_STASIS, rules=tmp_path).formulas[0]
    assert (grams(formula)["黄芪"], grams(formula)["当归"]) == (60, 3) and "scaled down" in formula.cautions[0]


def test_a_clinic_names_its_substitutes(tmp_path):
    (tmp_path / "substitutes.csv").write_text("herb,substitute,factor\n人参,党参,2\n", "utf-8")
    text = "乏力，气短，纳呆，便溏，面色萎黄，舌淡，脉虚"
    usual, own = advise(text).formulas[0], advise(text, rules=tmp_path).formulas[0]
    assert "人参" not in grams(own) and grams(own)["党参"] == 2 * grams(usual)["人参"]
    assert [change.reason for change in own.removed] == ["this clinic gives 党参 for it"]
    (tmp_path / "substitutes.csv").write_text("herb,substitute\n人参,朱砂\n", "utf-8")
    assert all("朱砂" not in grams(formula) for formula in advise(text, rules=tmp_path).formulas)
    (tmp_path / "substitutes.csv").write_text("herb,substitute,factor\n人参,党参,many\n", "utf-8")
    with pytest.raises(UserError, match="row 2 needs one herb"):
        Adviser(tmp_path)


def test_every_formula_has_its_decoction_notes(suggest):
    ways = {}
    for text in ("便秘，腹痛拒按，潮热，苔黄燥，脉沉实", "心烦失眠，口干，五心烦热，舌红少苔，脉细数"):
        ways |= {herb.herb: herb.way for formula in suggest(f"男，{text}").formulas for herb in formula.herbs}
    assert (ways["大黄"], ways["阿胶"], ways["枳实"]) == ("后下", "烊化", "")


def test_no_row_of_pregnancy_adds_what_pregnancy_forbids():
    safety = Adviser().safety
    added = {item.herb for row in load_patterns() if row.only == "pregnant" for c in row.changes for item in c.added}
    marks = {herb: mark.level for herb in added if (mark := safety.pregnancy(herb))}
    assert added and "麦芽" not in added and "forbidden" not in marks.values()
