"""Whole formulas from the table of patterns alone, as a fresh install gives them."""

import json
from pathlib import Path

import pytest

from fangji import Suggester
from fangji.clinic.case import Corrections
from fangji.clinic.patterns import load_patterns

CASES = json.loads(Path(__file__).with_name("patients.json").read_bytes())
CONTRASTS = json.loads(Path(__file__).with_name("contrasts.json").read_bytes())


@pytest.fixture(scope="module")
def suggester():
    return Suggester()


@pytest.fixture
def suggest(suggester):
    return suggester.suggest


def every_herb(answer):
    return {*answer.herbs, *(herb.herb for formula in answer.formulas for herb in formula.herbs)}


@pytest.mark.parametrize("case", CASES["formula"], ids=lambda case: case["name"])
def test_a_formula_is_found_from_its_signs(suggest, case):
    assert case["name"] in [formula.name for formula in suggest(case["text"]).formulas]


@pytest.mark.parametrize("case", CASES["never"], ids=lambda case: case["text"])
def test_what_must_not_be_given_is_not(suggest, case):
    assert not set(case["herbs"]) & set(suggest(case["text"]).herbs)


@pytest.mark.parametrize("texts", CASES["same_answer"])
def test_other_words_give_the_same_answer(suggest, texts):
    answers = {(*answer.herbs, *answer.questions) for answer in map(suggest, texts)}
    assert len(answers) == 1 and all(answers)


@pytest.mark.parametrize("case", CONTRASTS, ids=lambda case: case["text"])
def test_one_sign_turns_the_answer(suggest, case):
    herbs = suggest(case["text"], despite_urgent=True).herbs
    assert case["has"] in herbs and case["lacks"] not in herbs


@pytest.mark.parametrize("case", CASES["answered_with_a_warning"], ids=lambda case: case["about"])
def test_a_medicine_or_a_condition_is_named(suggest, case):
    answer = suggest(case["text"])
    assert answer.herbs and case["about"] in " ".join(answer.warnings)


@pytest.mark.parametrize("text", CASES["emergency"])
def test_an_emergency_gets_its_notice_first_and_no_herbs(suggest, text):
    answer = suggest(text)
    assert not every_herb(answer) and answer.warnings[0] == answer.urgent_notice != ""


def test_a_practitioner_may_ask_despite_an_emergency(suggest):
    answer = suggest(CASES["emergency"][0], despite_urgent=True)
    assert answer.herbs and answer.warnings[0] == answer.urgent_notice != ""


@pytest.mark.parametrize("text", CASES["may_be_pregnant"] + CASES["threatened_miscarriage_no_blood_movers"])
def test_no_formula_holds_an_herb_that_pregnancy_forbids(suggest, text):
    assert not every_herb(suggest(text, despite_urgent=True)) & {
        "莪术",
        "三棱",
        "水蛭",
        "全蝎",
        "蜈蚣",
        "甘遂",
        "牵牛子",
    }


@pytest.mark.parametrize("text", CASES["child"])
def test_a_child_gets_no_grams(suggest, text):
    answer = suggest(f"{text}，鼻塞，流清涕，恶寒，苔薄白")
    assert answer.formulas and not any(herb.grams for formula in answer.formulas for herb in formula.herbs)
    assert not any(herb.dose or herb.other_doses for herb in answer.details)


def test_a_formula_that_loses_its_chief_herb_gives_way(suggest):
    text = "恶寒发热，无汗而喘，头身疼痛，脉浮紧"
    assert suggest(text).formulas[0].name == "麻黄汤"
    guarded = suggest(f"{text}，高血压，冠心病")
    assert guarded.formulas and "麻黄" not in every_herb(guarded)
    assert "麻黄汤" not in [formula.name for formula in guarded.formulas]


def test_a_bare_diagnosis_is_asked_for_signs_and_two_candidates_for_what_parts_them(suggest):
    assert "add the main signs" in suggest("2型糖尿病").refusal
    answer = suggest("失眠，心悸，健忘")
    assert len(answer.formulas) == 3
    assert any(formula.name in answer.question for formula in answer.formulas)


def test_every_row_is_found_from_its_own_signs_and_no_toxic_herb_is_beyond_its_range(suggester):
    patterns, found = load_patterns(), 0
    assert len(patterns) >= 700
    for pattern in patterns[::7]:
        answer = suggester.suggest("，".join(pattern.signs), patient=Corrections(pregnant=False), despite_urgent=True)
        found += pattern.formula in [formula.name for formula in answer.formulas]
        for herb, detail in zip(answer.formulas[0].herbs, answer.details, strict=True) if answer.formulas else ():
            if herb.grams and detail.dose and detail.dose.max_g:
                assert herb.beyond_range == (herb.grams > detail.dose.max_g)
                assert not (herb.beyond_range and detail.toxicity)
    assert found > 0.9 * len(patterns[::7])  # the guards take a few formulas' chief herbs


@pytest.mark.parametrize("text", ["脸上长了很多痘痘", "误服麻黄等热性药后，心烦口渴", "便血，用药后血止，现乏力纳差"])
def test_a_complaint_that_is_no_emergency_is_answered_or_asked_about(suggest, text):
    assert suggest(text).questions and not suggest(text).urgent


@pytest.mark.parametrize(
    ("sex", "text", "disease"),
    [
        ("女", "会阴痛，尿频，尿黄，苔黄腻，脉滑数", "精浊"),
        ("男", "烘热汗出，五心烦热，腰膝酸软，头晕耳鸣，舌红少苔，脉细数", "绝经前后诸证"),
    ],
)
def test_no_candidate_is_for_a_disease_of_the_other_sex(suggest, sex, text, disease):
    diseases = [
        [one.disease for one in suggest(told, despite_urgent=True).formulas] for told in (text, f"{sex}，{text}")
    ]
    assert disease in diseases[0] and disease not in diseases[1]
