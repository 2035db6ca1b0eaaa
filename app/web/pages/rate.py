"""Blind rating, and its results."""

from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Response

from fangji.tasks.evaluate.ratings import MIN_SHARED, summarize_ratings
from fangji.tools.rate.plan import SCORES, Plan
from fangji.warehouse.ratings import read_ratings
from fangji.warehouse.versions import has_current
from fangji.web.visit import Fields, Visiting, group, see, tidy_name

routes = APIRouter(prefix="/rate")


@routes.get("")
def show_case(visit: Visiting, case: int | None = None, after: int = 0) -> Response:
    """The case with this number, or else the next that this rater has not done."""
    if not has_current(visit.workspace) or not (plan := Plan(visit.workspace, visit.name)).cases:
        return visit.page("untrained.html")
    if case is not None and not 1 <= case <= len(plan.cases):
        raise HTTPException(HTTPStatus.NOT_FOUND)
    done = sum(map(plan.is_done, plan.cases))
    return visit.page("rate.html", plan=plan, number=case or plan.next_open(after), done=done, scores=SCORES)


@routes.post("")
def rate(visit: Visiting, fields: Fields) -> Response:
    known = {str(score): score for score in SCORES}
    scores = {key: known.get(given, -1) for key, given in group(fields, "score").items()}
    # The form names its rater, since another tab may have changed the browser's name by now.
    Plan(visit.workspace, tidy_name(fields.get("by", ""))).rate(fields.get("id", ""), scores)
    return see("/rate", after=fields.get("number"))


@routes.get("/results")
def results(visit: Visiting) -> Response:
    return visit.page("ratings.html", summary=summarize_ratings(read_ratings(visit.workspace)), least=MIN_SHARED)
