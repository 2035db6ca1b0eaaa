"""Blind rating, and its results."""

from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Response

from fangji.tasks.evaluate.ratings import MIN_SHARED, summarize_ratings
from fangji.tools.rate.plan import SCORES, Plan
from fangji.warehouse.ratings import read_ratings
from fangji.warehouse.versions import has_current
from fangji.web.templating import link
from fangji.web.visit import Fields, Visiting, group, see, see_change

routes = APIRouter(prefix="/rate")


@routes.get("")
def show_case(visit: Visiting, case: int | None = None, after: int = 0, change: str = "") -> Response:
    """The case with this number, or else the next that this rater has not done."""
    if not has_current(visit.workspace) or not (plan := Plan(visit.workspace, visit.name)).cases:
        return visit.page("untrained.html")
    if case is not None and not 1 <= case <= len(plan.cases):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    if case is None and visit.name and (number := plan.next_open(after)):
        return see("/rate", case=number, change=change)  # so that a reload shows the same case
    done, onward = sum(map(plan.is_done, plan.cases)), link("/rate", after=case)
    if case and case < len(plan.cases) and plan.is_done(plan.cases[case - 1]):  # a review goes case by case
        onward = link("/rate", case=case + 1)
    return visit.page("rate.html", plan=plan, number=case, done=done, scores=SCORES, onward=onward)


@routes.post("")
def rate(visit: Visiting, fields: Fields) -> Response:
    known = {str(score): score for score in SCORES}
    scores = {key: known.get(given, -1) for key, given in group(fields, "score").items()}
    plan = Plan(visit.workspace, visit.author(fields.get("by", "")))
    change = plan.rate(fields.get("id", ""), scores, fields.get("based_on", ""))
    return see_change(fields.get("onward", "/rate"), change)


@routes.get("/results")
def results(visit: Visiting) -> Response:
    return visit.page("ratings.html", summary=summarize_ratings(read_ratings(visit.workspace)), least=MIN_SHARED)
