"""The JSON endpoints. Each answers as its command does with --json."""

from typing import Any, Literal, get_type_hints

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field, create_model

from fangji.clinic.case import Corrections
from fangji.clinic.check import MAX_COMPOSITION, Review, check_prescription
from fangji.clinic.suggestion import Formula, Suggestion
from fangji.companions.hypertension.assessment import Assessment
from fangji.companions.triage.router import Triage
from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.ingredients import Ingredient, Reference
from fangji.normalization_rules.records.rules import load_record_rules
from fangji.plumbing.messages import Message
from fangji.tools.suggest.suggester import MAX_EVIDENCE
from fangji.web.visit import Visiting

DESCRIPTION = Message(
    "Every answer is a candidate for a practitioner to review, not medical advice: show its `warnings`. "
    "If the server has a token, send it as `Authorization: Bearer TOKEN`."
)
_PREGNANCY = {"pregnant", "not_pregnant"}


class Problem(BaseModel):
    detail: str


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `pregnant` must not pass unnoticed


class PatientQuestion(Question):
    """Corrections of what is read. Where an age, a sex or a pregnancy contradicts the text, the safer holds."""

    pregnant: bool = Field(False, description="The patient is pregnant.")
    not_pregnant: bool = Field(False, description="A pregnancy is ruled out.")
    age: float | None = Field(None, ge=0, le=130, description="In years.")
    sex: Literal["male", "female"] | None = None
    conditions: list[str] = Field([], description="Conditions and medicines that the text leaves out.")
    allergies: list[str] = Field([], description="Herbs that the patient is allergic to.")
    findings: list[str] = Field([], description="Findings that are present.")
    denied: list[str] = Field([], description="Findings that are absent.")
    without: list[str] = Field([], description="What was misread: a finding, a condition, or age, sex or pregnancy.")

    def corrections(self) -> Corrections:
        pregnant = True if self.pregnant else False if self.not_pregnant else None
        return Corrections(pregnant, **self.model_dump(include=set(PatientQuestion.model_fields) - _PREGNANCY))


class SuggestQuestion(PatientQuestion):
    text: str = Field(min_length=0, description="Symptoms in Chinese.", examples=["恶寒发热，无汗而喘"])
    model: str | None = Field(None, max_length=100, description="A trained model. Default: the serving model.")
    despite_urgent: bool = Field(False, description="For practitioners: the emergency is ruled out.")
    plain: bool = Field(False, description="The model's own list of herbs, with no formulas.")
    evidence: int = Field(3, ge=0, le=MAX_EVIDENCE, description="How many source prescriptions to return.")


class CheckQuestion(PatientQuestion):
    composition: str = Field(description="The herbs and their doses.", examples=["制附子9g，法半夏9g，甘草6g"])
    patient: str = Field("", description="Age, sex, signs, allergies, conditions and medicines, in words.")


class ParseQuestion(Question):
    text: str = Field(max_length=MAX_COMPOSITION, description="A composition.", examples=["炙甘草3钱，云苓2两"])
    source: str = Field("", max_length=100, description="Apply the rules limited to this source.")
    book: str = Field("", max_length=100, description="Apply the rules limited to this book.")


class HypertensionQuestion(Question):
    severities: dict[str, float | str] = Field(
        description="From 0 to 1, or a grade in words, by symptom.",
        examples=[{"头胀痛": 0.75, "急躁易怒": 1, "口苦": "clearly", "目赤": 0.5}],
    )
    pregnant: bool = Field(False, description="The patient is pregnant.")
    patient: str = Field("", max_length=2000, description="Age, sex, other conditions and medicines, in words.")
    state: str | None = Field(None, max_length=100, description="Prescribe for this state, whatever the degrees.")
    despite_urgent: bool = Field(False, description="For practitioners: the emergency is ruled out.")


class TriageQuestion(Question):
    text: str = Field(min_length=0, description="The symptoms.", examples=["Itchy red rash on both elbows"])


def _schema(record: type, **more: Any) -> Any:
    """A record's own fields, and what its `to_json` adds."""
    return create_model(record.__name__, **(get_type_hints(record) | more))


_formula_fields: dict[str, Any] = {
    "for" if name == "supporting" else name: kind for name, kind in get_type_hints(Formula).items()
}
_Formula: Any = create_model("Formula", **_formula_fields)
_Ingredient, _Reference = _schema(Ingredient), _schema(Reference)


class ParseResponse(BaseModel):
    herbs: list[str]
    ingredients: list[_Ingredient]  # type: ignore[valid-type]
    unresolved: list[str]
    ignored: list[str]
    references: list[_Reference]  # type: ignore[valid-type]


routes = APIRouter(prefix="/api", responses={"4XX": {"model": Problem, "description": "What to mend"}})


@routes.post(
    "/suggest",
    response_model=_schema(Suggestion, formulas=list[_Formula], herbs=list[str], question=str, warnings=list[str]),
)
def suggest(question: SuggestQuestion, visit: Visiting) -> dict[str, object]:
    """Herbs for symptoms, with what was withheld and the closest source prescriptions."""
    suggester = visit.tools.suggester(question.model)
    options = question.model_dump(include={"evidence", "despite_urgent", "plain"})
    return suggester.suggest(question.text, patient=question.corrections(), **options).to_json()


@routes.post("/check", response_model=_schema(Review, warnings=list[str]))
def check(question: CheckQuestion, visit: Visiting) -> dict[str, object]:
    """The problems of a written prescription, for the patient described."""
    return check_prescription(
        question.composition, question.patient, question.corrections(), visit.workspace.rules
    ).to_json()


@routes.post("/parse", response_model=ParseResponse)
def parse(question: ParseQuestion, visit: Visiting) -> dict[str, object]:
    """A composition's herbs, their processing and their doses."""
    rules = load_record_rules(visit.workspace.rules).names
    return parse_composition(question.text, rules, source=question.source, book=question.book).to_json()


@routes.post("/hypertension", response_model=_schema(Assessment, warnings=list[str]))
def hypertension(question: HypertensionQuestion, visit: Visiting) -> dict[str, object]:
    """The degree of each state for graded symptoms, and the amounts for the one that fits."""
    given = question.severities, question.pregnant, question.state, question.patient, question.despite_urgent
    return visit.tools.advisor().assess(*given).to_json()


@routes.post("/triage", response_model=_schema(Triage, warnings=list[str]))
def triage(question: TriageQuestion, visit: Visiting) -> dict[str, object]:
    """Three specialties for a symptom text, with the words behind them."""
    return visit.tools.router().triage(question.text).to_json()


@routes.get("", include_in_schema=False)
def manual(visit: Visiting) -> Response:
    return visit.page("api.html", api=visit.request.app.openapi(), base=visit.request.base_url)
