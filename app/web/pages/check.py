"""A written prescription, checked as it is typed, and the sheet to hand over."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from fangji.clinic.check import check_prescription
from fangji.clinic.reading import load_case_reader
from fangji.clinic.sheet import MOST_DOSES, make_sheet
from fangji.web.case_form import CaseForm
from fangji.web.visit import Visit, Visiting

routes = APIRouter(prefix="/check")


class Written(CaseForm):
    composition: str = ""
    name: str = ""
    doses: int | None = None
    directions: str = ""
    chosen: str = ""  # from the Suggest page: a formula's name, a colon, and its herbs


@routes.get("")
def blank(visit: Visiting) -> Response:
    return _page(visit, Written())


@routes.post("")
def review(visit: Visiting, written: Annotated[Written, Form()]) -> Response:
    if written.chosen:
        written.name, _, written.composition = written.chosen.rpartition(":")
    return _page(visit, written)


def _page(visit: Visit, written: Written) -> Response:
    rules = visit.workspace.rules
    reader = load_case_reader(rules)
    asked, review, sheet = written.updated(reader), None, None
    if asked.composition.strip():
        review = check_prescription(asked.composition, asked.text, asked.corrections(), rules)
        sheet = make_sheet(review, asked.name, asked.doses, asked.directions)
    return visit.page(
        "check.html", asked=asked, review=review, sheet=sheet, known=reader.conditions, most_doses=MOST_DOSES
    )
