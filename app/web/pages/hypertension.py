"""Sliders for the symptoms, and the state and amounts that fit them."""

from fastapi import APIRouter, Response

from fangji.companions.hypertension.severities import LEVELS
from fangji.plumbing.digest import digest
from fangji.web.visit import Fields, Visiting, group

routes = APIRouter(prefix="/hypertension")


@routes.get("")
def blank(visit: Visiting) -> Response:
    return assess(visit, {})


@routes.post("")
def assess(visit: Visiting, fields: Fields) -> Response:
    advisor, given = visit.tools.advisor(), group(fields, "severity")
    patient = fields.get("patient", "")
    is_confirmed = fields.get("despite_urgent") == digest(patient)  # a confirmation holds only for the text it was for
    assessment, learning = visit.tools.learner.assess(
        advisor, given, "pregnant" in fields, fields.get("state") or None, patient, is_confirmed
    )
    return visit.page(
        "hypertension.html",
        knowledge=advisor.knowledge,
        levels=LEVELS,
        fields=fields,
        severities=advisor.knowledge.severities(given),
        assessment=assessment,
        learning=learning,
        confirmation=digest(patient),
        is_confirmed=is_confirmed,
    )
