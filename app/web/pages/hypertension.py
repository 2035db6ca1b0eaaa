"""The sliders, and the forms with which a practitioner edits the knowledge."""

from fastapi import APIRouter, Response

from fangji.companions.hypertension.amounts import MIN_CASES
from fangji.companions.hypertension.editing import add_case, save_importances
from fangji.companions.hypertension.severities import LEVELS
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.web.visit import Fields, Visiting, group, see

routes = APIRouter(prefix="/hypertension")


@routes.get("")
def blank(visit: Visiting) -> Response:
    return assess(visit, {})


@routes.post("")
def assess(visit: Visiting, fields: Fields) -> Response:
    advisor, given = visit.tools.advisor(), group(fields, "severity")
    return visit.page(
        "hypertension.html",
        knowledge=advisor.knowledge,
        levels=LEVELS,
        fields=fields,
        severities=advisor.knowledge.severities(given),
        assessment=advisor.assess(given, "pregnant" in fields, fields.get("state") or None),
    )


@routes.get("/knowledge")
def knowledge(visit: Visiting, state: str = "", done: str = "") -> Response:
    advisor = visit.tools.advisor()
    shown = advisor.knowledge.state(state or next(iter(advisor.knowledge.states)))
    return visit.page(
        "knowledge.html",
        knowledge=advisor.knowledge,
        state=shown,
        cases=0 if advisor.cases.synthetic else len(advisor.cases.of(shown)),
        needed=MIN_CASES,
        levels=LEVELS,
        done=done,
    )


@routes.post("/importances")
def importances(visit: Visiting, fields: Fields) -> Response:
    given = {symptom: value for symptom, value in group(fields, "importance").items() if value.strip()}
    symptom, importance = fields.get("symptom", ""), fields.get("importance", "").strip()
    if bool(symptom) != bool(importance):
        raise UserError(Message("A further symptom needs both its name and its importance."))
    save_importances(visit.workspace, fields.get("state", ""), given | ({symptom: importance} if symptom else {}))
    return see("/hypertension/knowledge", state=fields["state"], done="importances")


@routes.post("/cases")
def case(visit: Visiting, fields: Fields) -> Response:
    add_case(visit.workspace, fields.get("state", ""), group(fields, "severity"), group(fields, "grams"))
    return see("/hypertension/knowledge", state=fields["state"], done="case")
