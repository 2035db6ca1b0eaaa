"""The history of every edit, and its undo."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from fangji.companions.hypertension.editing import undo_case, undo_importances
from fangji.plumbing.messages import Message
from fangji.tools.annotate.ledger import undo_rule
from fangji.tools.browse.changes import find_changes
from fangji.tools.rate.plan import undo_rating
from fangji.warehouse.changes import CASE, IMPORTANCES, KINDS, RATING, RULE, find_change, read_changes, undoable, undone
from fangji.web.visit import Fields, Visiting, see_change

PAGE = 40
_UNDO = {RULE: undo_rule, IMPORTANCES: undo_importances, CASE: undo_case, RATING: undo_rating}

routes = APIRouter(prefix="/history")


@routes.get("")
def history(
    visit: Visiting, kind: str = "", by: str = "", q: str = "", page: Annotated[int, Query(ge=1)] = 1
) -> Response:
    every, found = read_changes(visit.workspace), find_changes(visit.workspace, kind, by, q)
    return visit.page(
        "history.html",
        changes=found[(page - 1) * PAGE : page * PAGE],
        total=len(found),
        more=len(found) > page * PAGE,
        page=page,
        asked={"kind": kind, "by": by, "q": q},
        kinds=KINDS,
        authors=sorted({change.author for change in every} - {""}),
        undoable=undoable(every),
        undone=undone(every),
    )


@routes.post("/undo")
def undo(visit: Visiting, fields: Fields) -> Response:
    change, author = find_change(visit.workspace, fields.get("id", "")), visit.author(fields.get("by", ""))
    if change.author != author and "confirmed" not in fields and change.id in undoable(read_changes(visit.workspace)):
        return visit.ask(Message("This is {who}'s work. Undo it in your name?", who=change.author), fields)
    return see_change(fields.get("back", "/history"), _UNDO[change.subject.kind](visit.workspace, change, author))
