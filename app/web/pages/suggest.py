"""Herbs for symptoms, from one model or several side by side."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from fangji.clinic.patient import Overrules, load_patient_reader
from fangji.clinic.suggestion import Suggestion
from fangji.plumbing.documents import validated
from fangji.plumbing.messages import Message
from fangji.tools.suggest.suggester import MAX_CHARACTERS
from fangji.warehouse.runs import list_models, serving_model
from fangji.web.visit import Visit, Visiting

EVIDENCE = 5

routes = APIRouter(prefix="/suggest")


class Asked(BaseModel):
    text: str = ""
    pregnant: bool = False
    pregnancy: Literal["", "yes", "no"] = ""
    age: str = ""
    sex: Literal["", "male", "female"] = ""
    conditions: list[str] = []
    without: list[str] = []
    despite_urgent: bool = False
    models: list[str] = []  # with none, the serving one


class _Age(BaseModel):
    age: float | None


@routes.get("")
def blank(visit: Visiting) -> Response:
    return _page(visit, Asked(), [])


@routes.post("")
def answer(visit: Visiting, asked: Annotated[Asked, Form()]) -> Response:
    serving = _serving_name(visit)
    suggesters = [visit.tools.suggester(None if name == serving else name) for name in dict.fromkeys(asked.models)]
    age = validated(_Age, {"age": asked.age.strip() or None}, Message("Age")).age
    given = Overrules(
        {"yes": True, "no": False}.get(asked.pregnancy), age, asked.sex or None, asked.conditions, asked.without
    )
    found = [  # side by side, models are compared by their own lists
        suggester.suggest(
            asked.text,
            pregnant=asked.pregnant,
            evidence=EVIDENCE,
            patient=given,
            despite_urgent=asked.despite_urgent,
            plain=len(suggesters) > 1,
        )
        for suggester in suggesters or [visit.tools.suggester()]
    ]
    return _page(visit, asked, found)


def _serving_name(visit: Visit) -> str:
    return serving.record.name if (serving := serving_model(visit.workspace)) else ""


def _page(visit: Visit, asked: Asked, suggestions: Sequence[Suggestion]) -> Response:
    serving = _serving_name(visit)
    if not serving:
        return visit.page("untrained.html")
    answered = [set(one.herbs) for one in suggestions if one.herbs]
    return visit.page(
        "suggest.html",
        asked=asked,
        limit=MAX_CHARACTERS,
        serving=serving,
        known=list(load_patient_reader(visit.workspace.rules).kinds),
        models=[serving, *sorted({model.record.name for model in list_models(visit.workspace)} - {serving})],
        suggestions=suggestions,
        shared=set.intersection(*answered) if len(answered) > 1 else set(),
        evidence=next((one.evidence for one in suggestions if one.evidence), ()),
        notices=dict.fromkeys(notice for one in suggestions for notice in one.notices),
    )
