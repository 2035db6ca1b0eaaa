"""The queue of unresolved names: decide, preview, save and undo."""

from dataclasses import fields as fields_of
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, Field

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.settings import load_settings
from fangji.tools.annotate.decisions import Decision
from fangji.tools.annotate.diff import preview_decision
from fangji.tools.annotate.queue import Queue
from fangji.tools.annotate.settle import Decided, list_decided, require_open, settle, undo
from fangji.tools.annotate.todo import describe_name
from fangji.tools.browse.search import MAX_QUERY, PAGE
from fangji.warehouse.versions import has_current
from fangji.web.visit import Fields, Visit, Visiting, see, tidy_name

EXAMPLES = 6
MAX_TEXT = 500

routes = APIRouter(prefix="/rules")


class Place(BaseModel):
    """Where in the queue an annotator is."""

    name: str = ""
    q: str = Field("", max_length=MAX_QUERY)
    page: int = Field(1, ge=1, le=10**6)


class Arrival(Place):
    """With what has just been done."""

    saved: str = ""
    only_source: str = ""
    only_book: str = ""
    undone: str = ""


class DecisionForm(Place):
    by: str = ""
    herb: str = Field("", max_length=MAX_TEXT)
    choice: str = Field("", max_length=MAX_TEXT)  # a button, which overrules what was typed
    note: str = Field("", max_length=MAX_TEXT)
    evidence: str = Field("", max_length=MAX_TEXT)
    only_source: str = Field("", max_length=MAX_TEXT)
    only_book: str = Field("", max_length=MAX_TEXT)
    following: str = ""  # the name to show after saving

    def decision(self) -> Decision:
        if not (herb := self.choice or self.herb.strip()):
            raise UserError(Message("Type an herb, or pick one of the choices."))
        return Decision(self.name, herb, tidy_name(self.by), self.note, self.evidence, self.only_source, self.only_book)


@routes.get("")
def queue(visit: Visiting, at: Annotated[Arrival, Query()]) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    decided = list_decided(visit.workspace) if at.saved else []
    saved = [d for d in decided if (d.name, d.only_source, d.only_book) == (at.saved, at.only_source, at.only_book)]
    return _page(visit, at, saved=saved, undone=at.undone)


@routes.post("/preview")
def preview(visit: Visiting, proposal: Annotated[DecisionForm, Form()]) -> Response:
    require_open(visit.workspace, proposal.name)
    settings = load_settings(visit.workspace)
    effect = preview_decision(visit.workspace, proposal.decision(), settings.clean, settings.textbooks)
    return _page(visit, proposal, proposal=proposal, effect=effect, rule=Decided.of(effect.rule))


@routes.post("/save")
def save(visit: Visiting, proposal: Annotated[DecisionForm, Form()]) -> Response:
    rule = settle(visit.workspace, proposal.decision())
    place = {"name": proposal.following, "q": proposal.q, "page": proposal.page}
    return see("/rules", **place, saved=rule.name, only_source=rule.only_source, only_book=rule.only_book)


@routes.post("/undo")
def take_back(visit: Visiting, fields: Fields) -> Response:
    rule = Decided(*(fields.get(field.name, "") for field in fields_of(Decided)))
    undo(visit.workspace, rule)
    return see("/rules", name=rule.name, q=fields.get("q"), page=fields.get("page"), undone=rule.name)


@routes.get("/decided")
def decided(visit: Visiting) -> Response:
    return visit.page("decided.html", rules=list_decided(visit.workspace))


@routes.get("/herbs")
def herbs(visit: Visiting) -> Response:
    return visit.page("herbs.html", herbs=load_record_rules(visit.workspace.rules).names.herbs.values())


def _page(visit: Visit, at: Place, **context: object) -> Response:
    queue, start = Queue(visit.workspace), (at.page - 1) * PAGE
    rows = list(islice(queue.names(at.q), start, start + PAGE + 1))
    if not rows and at.page > 1:
        return _page(visit, at.model_copy(update={"page": 1}), **context)
    found = queue.find(at.name) or next(iter(rows), None)
    names = [row.name for row in rows]
    position = names.index(found.name) if found and found.name in names else -1
    return visit.page(
        "rules.html",
        at=at,
        rows=rows[:PAGE],
        more=len(rows) > PAGE,
        found=found,
        item=found and describe_name(queue, found, EXAMPLES),
        position=position,
        following="".join(names[position + 1 : position + 2]),
        herbs=queue.rules.names.herbs,
        **context,
    )
