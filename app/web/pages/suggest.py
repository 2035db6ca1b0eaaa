"""Herbs for symptoms, from one model or several side by side."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Response

from fangji.clinic.case import MAX_CHARACTERS
from fangji.clinic.reading import load_case_reader
from fangji.clinic.suggestion import Suggestion
from fangji.warehouse.runs import list_models, serving_model
from fangji.web.case_form import CaseForm
from fangji.web.visit import Visit, Visiting

EVIDENCE = 5

routes = APIRouter(prefix="/suggest")


class Asked(CaseForm):
    models: tuple[str, ...] = ()  # with none, the serving one


@routes.get("")
def blank(visit: Visiting) -> Response:
    return _page(visit, Asked(), [])


@routes.post("")
def answer(visit: Visiting, asked: Annotated[Asked, Form()]) -> Response:
    serving = _serving_name(visit)
    suggesters = [visit.tools.suggester(None if name == serving else name) for name in dict.fromkeys(asked.models)]
    suggesters = suggesters or [visit.tools.suggester()]
    asked = asked.updated(suggesters[0].safety.cases)
    found = [  # side by side, models are compared by their own lists
        suggester.suggest(
            asked.text,
            evidence=EVIDENCE,
            patient=asked.corrections(),
            despite_urgent=asked.despite_urgent,
            plain=len(suggesters) > 1,
        )
        for suggester in suggesters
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
        known=load_case_reader(visit.workspace.rules).conditions,
        models=[serving, *sorted({model.record.name for model in list_models(visit.workspace)} - {serving})],
        suggestions=suggestions,
        shared=set.intersection(*answered) if len(answered) > 1 else set(),
        evidence=next((one.evidence for one in suggestions if one.evidence), ()),
        notices=dict.fromkeys(notice for one in suggestions for notice in one.notices),
    )
