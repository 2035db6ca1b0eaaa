import random

import pytest

from fangji.companions.hypertension.advisor import Advisor
from fangji.companions.hypertension.assessment import SCOPE_NOTICE, SYNTHETIC_NOTICE, UNREVIEWED_NOTICE
from fangji.companions.options import TableOptions
from fangji.plumbing.errors import UserError

YANG = {"头晕": 0.75, "面红": "clearly"}
OWN = TableOptions(path="cases.csv")


@pytest.fixture(scope="module")
def starter():
    return Advisor()


def grams(assessment):
    return {amount.herb: amount.grams for amount in assessment.amounts}


def test_the_state_its_explanation_and_labelled_amounts(starter):
    found = starter.assess(YANG)
    assert (found.state, found.formula, len(found.degrees), found.close) == ("肝阳上亢", "天麻钩藤饮", 6, ())
    assert found.degrees[0].degree == pytest.approx(0.297453)  # exp(-(0.075^2 + 0.15^2 + 3 * 0.1^2 + 0.05^2) / 0.05)
    assert [(one.symptom, one.effect) for one in found.degrees[0].effects[:2]] == [("头晕", 0.225), ("面红", 0.2)]
    assert grams(found)["天麻"] == pytest.approx(4 + 6 * 0.75**2, abs=0.5)
    assert found.synthetic
    assert {SYNTHETIC_NOTICE, SCOPE_NOTICE, UNREVIEWED_NOTICE} <= set(found.warnings)
    assert starter.assess({"Dizziness": "75%", "面紅": "明显"}) == found


@pytest.mark.parametrize("given", [{}, {"头晕": 1}, {"头晕": 0.25, "面红": 0.25}, {"头晕": "no", "面红": ""}])
def test_it_abstains_without_support(starter, given):
    found = starter.assess(given)
    assert (found.state, found.amounts, len(found.degrees)) == (None, (), 6)
    assert "no state is supported" in found.warnings[0]


def test_a_flat_rule_without_symptoms_does_not_win(store, rule_file, knowledge):
    flat = " ".join(f"肝肾阴虚,{name},0.05" for name in list(knowledge.symptoms.keys() - YANG.keys())[:20])
    rule_file("hypertension_importances", f"state,symptom,importance {flat}")
    found = Advisor(store).assess(YANG)
    assert (found.degrees[0].state, found.state) == ("肝肾阴虚", "肝阳上亢")
    assert "肝肾阴虚 has a higher degree" in found.cautions[0]


def test_it_says_when_two_are_close(starter):
    found = starter.assess({"头晕": 1, "面红": 1, "口苦": 1, "目赤": 0.75})
    assert (found.state, found.close) == ("肝阳上亢", ("肝火上炎",))
    assert "is close to" in found.cautions[0]
    assert "does not explain 口苦、目赤" in found.cautions[1]


def test_a_named_state_overrules_and_is_doubted(starter):
    found = starter.assess(YANG, state="Liver fire flaring")
    assert found.formula == "龙胆泻肝汤"
    assert "do not support 肝火上炎" in found.cautions[0]
    assert "肝阳上亢 (0.30) fits better" in found.cautions[1]


def test_amounts_are_rounded_limited_and_catalysts_fixed(starter):
    draw = random.Random(0)
    for state in list(starter.knowledge.states.values())[:3] * 20:
        for amount in starter.assess({s: draw.choice((0, 1)) for s in state.inputs}, state=state.name).amounts:
            assert amount.grams % 0.5 == 0 < amount.grams <= (amount.limit or amount.standard)
            assert amount.role != "catalyzing" or amount.grams == amount.standard


def test_additional_herbs_come_and_go(starter):
    assert "夏枯草" not in grams(starter.assess(YANG))
    assert grams(starter.assess(YANG | {"头胀痛": 1}))["夏枯草"] == 10


def test_a_clinics_amounts_are_learned_up_to_the_limit(store, case_file):
    case_file(天麻=30, 钩藤=11, 杜仲=3, 黄芩=0)
    found = Advisor(store, OWN).assess(YANG)
    assert [grams(found).get(herb) for herb in ("天麻", "钩藤", "杜仲", "黄芩")] == [10, 11, 9, None]
    assert "天麻 is lowered from 30 g to the Pharmacopoeia's limit." in found.cautions
    assert (found.basis, found.synthetic) == ("Amounts learned from 20 cases.", False)


@pytest.mark.parametrize(("most", "expected"), [(40, 10), (6, 6)])
def test_a_workspace_can_lower_a_limit_but_not_raise_it(store, case_file, rule_file, most, expected):
    case_file(天麻=30)
    rule_file("doses", f"herb,min_g,max_g 天麻,3,{most}")
    assert grams(Advisor(store, OWN).assess(YANG))["天麻"] == expected


def test_the_cautions_of_symptoms_and_herbs_are_said(starter):
    refused = starter.assess({"胸痛": 1, "肢麻": 0}, pregnant=True)
    assert (refused.state, len(refused.cautions)) == (None, 1)
    assert "obstetrician" in refused.refusal
    assert refused.cautions[0].startswith("胸痛: rule out a heart attack")
    assert any("甘草: it can raise" in line for line in starter.assess({"口苦": 1, "目赤": 1}).cautions)
    assert "附子 is toxic." in starter.assess({"畏寒肢冷": 1, "夜尿多": 1}).cautions


@pytest.mark.parametrize(
    ("patient", "told"),
    [("孕20周", "obstetrician"), ("停经50天", "obstetrician"), ("8岁", "child"), ("男，糖尿病", "no other disease")],
)
def test_no_prescription_where_the_method_does_not_apply(starter, patient, told):
    refused = starter.assess(YANG, patient=patient, despite_urgent=True)
    assert not refused.amounts and told in refused.refusal


def test_a_crisis_gets_no_prescription_until_a_practitioner_confirms(starter):
    patient = "男，65岁，血压220/130，服华法林"
    stopped, confirmed = (starter.assess(YANG, patient=patient, despite_urgent=sure) for sure in (False, True))
    assert not stopped.amounts and "hypertensive crisis" in stopped.urgent[1]
    assert confirmed.amounts and confirmed.urgent == stopped.urgent


def test_too_few_cases_give_the_standard_prescription(store, case_file):
    case_file(11, 天麻=3)
    advisor = Advisor(store, OWN)
    found = advisor.assess(YANG | {"失眠": 0.5})
    assert (grams(found)["天麻"], grams(found)["珍珠母"], "夏枯草" in grams(found)) == (7, 20, False)
    assert "too few cases of 肝阳上亢 (11;" in found.basis
    assert advisor.refreshed() is advisor
    case_file(12, 天麻=3)
    assert grams(advisor.refreshed().assess(YANG))["天麻"] == 3


def test_the_guards_apply_to_an_edited_prescription(store, rule_file):
    herbs = {"甘草": 3, "甘遂": 1, "朱砂": 1, "生半夏": 6, "麝香": 1, "茯神": 9.3, "莪术": 6}
    rows = " ".join(
        f"肝阳上亢,{herb},{'treating' if herb == '甘草' else 'catalyzing'},{g}" for herb, g in herbs.items()
    )
    rule_file("hypertension_prescriptions", f"state,herb,role,grams {rows}")
    advisor = Advisor(store)
    found = advisor.assess(YANG, patient="男")
    assert grams(found) == {"甘草": 3, "茯神": 9, "莪术": 6}
    assert {item.reason for item in found.withheld} == {"incompatible", "mercury", "not-oral", "too-potent"}
    assert not found.learned  # synthetic cases never overrule an edit
    assert "莪术" not in grams(advisor.assess(YANG))
    assert "甘草" not in grams(advisor.assess(YANG, patient="男，服地高辛"))
    assert [advisor.assess(YANG, patient=text).amounts for text in ("8岁", "突然胸痛，冷汗")] == [(), ()]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"头云": 1}, "no symptom “头云”: did you mean 头晕"),
        ({"dizzyness": 1}, "did you mean 头晕"),
        ({"头晕": 1.5}, "from 0 to 1"),
        ({"头晕": -0.5}, "from 0 to 1"),
        ({"头晕": float("nan")}, "from 0 to 1"),
        ({"脉弦": 0.5}, "yes or no"),
        ({"头晕": 1, "眩晕": 0.5}, "given twice"),
    ],
)
def test_mistakes_are_named(starter, given, message):
    with pytest.raises(UserError, match=message):
        starter.assess(given)
