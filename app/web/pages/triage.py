"""Specialties for a symptom text."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from fangji.companions.triage.router import EMERGENCY_NOTICE
from fangji.web.visit import Visiting

routes = APIRouter(prefix="/triage")


@routes.get("")
def blank(visit: Visiting) -> Response:
    return visit.page("triage.html", text="", answer=None, emergency=EMERGENCY_NOTICE)


@routes.post("")
def answer(visit: Visiting, text: Annotated[str, Form()] = "") -> Response:
    return visit.page("triage.html", text=text, answer=visit.tools.router().triage(text), emergency=EMERGENCY_NOTICE)
