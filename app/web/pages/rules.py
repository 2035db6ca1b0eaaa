"""The annotator's desk: a name or a phrase, from the queue or from a record, is decided, previewed and saved."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response
from pydantic import BaseModel, Field

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.settings import load_settings
from fangji.tools.annotate.decisions import Decision, Kind
from fangji.tools.annotate.diff import diff_rules
from fangji.tools.annotate.ledger import list_decided, withdraw_rules
from fangji.tools.annotate.phrases import PhraseQueue
from fangji.tools.annotate.preview import preview_decision
from fangji.tools.annotate.queue import OpenName, Queue
from fangji.tools.annotate.settle import add_decisions
from fangji.tools.annotate.todo import describe_name, namesakes
from fangji.tools.annotate.waiting import Waiting, waiting_rules
from fangji.tools.browse.changes import holds_words
from fangji.tools.browse.search import MAX_QUERY, PAGE
from fangji.warehouse.changes import RULE, Subject, last_change
from fangji.warehouse.versions import has_current
from fangji.web.visit import Fields, Visit, Visiting, see_change

EXAMPLES = 6
LISTED = 100
MAX_TEXT, MAX_FIELD = 500, 6000

routes = APIRouter(prefix="/rules")


class Place(BaseModel):
    """Where an annotator is."""

    kind: Literal["", "phrase"] = ""
    name: str = Field("", max_length=MAX_TEXT)
    record: str = ""  # the one from which they came
    q: str = Field("", max_length=MAX_QUERY)
    page: int = Field(1, ge=1, le=10**6)


class DecisionForm(BaseModel):
    kind: Kind = "name"
    name: str = Field("", max_length=MAX_TEXT)
    by: str = ""
    herb: str = Field("", max_length=MAX_FIELD)
    choice: str = Field("", max_length=MAX_FIELD)  # a button, which overrules what was typed
    note: str = Field("", max_length=MAX_TEXT)
    evidence: str = Field("", max_length=MAX_TEXT)
    only_source: str = Field("", max_length=MAX_TEXT)
    only_book: str = Field("", max_length=MAX_TEXT)
    only: str = Field("", max_length=MAX_TEXT)  # record:ID or book:TITLE, for one who came from a record
    based_on: str | None = None
    onward: str = "/rules"
    draft: str = ""  # what the browser keeps of it until it is saved

    def decision(self, visit: Visit, based_on: str | None) -> Decision:
        if not (herb := self.choice or self.herb.strip()) and self.kind != "field":
            raise UserError(Message("Type what it means, or pick one of the choices."))
        scope, _, place = self.only.partition(":")
        said = self.name, herb, visit.author(self.by), self.note, self.evidence, self.only_source
        book, record = place if scope == "book" else self.only_book, place if scope == "record" else ""
        return Decision(*said, book, kind=self.kind, record=record, based_on=based_on).as_meant()


@routes.get("")
def desk(visit: Visiting, at: Annotated[Place, Query()]) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    if fault := visit.tools.corpus().fault:
        return visit.page("faulty.html", fault=fault)
    queue = (PhraseQueue if at.kind else Queue)(visit.workspace, visit.tools.corpus().version)
    rows = list(islice(queue.names(at.q), (at.page - 1) * PAGE, at.page * PAGE + 1))
    if not rows and at.page > 1:
        return desk(visit, at.model_copy(update={"page": 1}))
    names = [row.name for row in rows]
    name = at.name.strip() or next(iter(names), "")
    position = names.index(name) if name in names else -1
    return visit.page(
        "rules.html",
        at=at,
        rows=rows[:PAGE],
        more=len(rows) > PAGE,
        name=name,
        position=position,
        following="".join(names[position + 1 : position + 2]),
        waiting=waiting(visit),
        **(_about(visit, queue, name, at.record) if name else {}),
    )


@routes.post("/preview")
def preview(visit: Visiting, proposal: Annotated[DecisionForm, Form()]) -> Response:
    """It shows the rule that it would replace, and the save is based on that one."""
    settings, decision = load_settings(visit.workspace), proposal.decision(visit, proposal.based_on)
    version = visit.tools.corpus().version
    effect = preview_decision(visit.workspace, decision, settings.clean, settings.textbooks, version)
    return visit.page("preview.html", proposal=proposal.model_dump() | {"based_on": effect.basis}, effect=effect)


@routes.post("/save")
def save(visit: Visiting, proposal: Annotated[DecisionForm, Form()]) -> Response:
    decision = proposal.decision(visit, proposal.based_on or "")
    return see_change(proposal.onward, add_decisions(visit.workspace, [decision], visit.tools.corpus().version).change)


@routes.post("/remove")
def remove(visit: Visiting, fields: Fields) -> Response:
    subject, author = Subject(RULE, fields.get("name", ""), fields.get("scope", "")), visit.author(fields.get("by", ""))
    others = [one.author for one in list_decided(visit.workspace) if one.subject == subject and one.author != author]
    if others and "confirmed" not in fields:
        return visit.ask(Message("This is {who}'s work. Remove it in your name?", who=others[0]), fields)
    withdraw_rules(visit.workspace, subject, author, fields.get("based_on", ""))
    return see_change(fields.get("back", "/rules/decided"), last_change(visit.workspace, subject))


@routes.get("/decided")
def decided(visit: Visiting, q: str = "", page: Annotated[int, Query(ge=1)] = 1) -> Response:
    found = [
        one
        for one in list_decided(visit.workspace)
        if holds_words(q, (cell for rule in one.rules for cell in rule.values()))
    ]
    shown, more = found[(page - 1) * LISTED : page * LISTED], len(found) > page * LISTED
    return visit.page("decided.html", decided=shown, more=more, page=page, q=q, waiting=waiting(visit))


@routes.get("/diff")
def diff(visit: Visiting) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    settings, edits, found = load_settings(visit.workspace), waiting(visit), None
    if edits and edits.edited and not edits.upgraded:  # or every record would be cleaned, which takes a minute
        found = diff_rules(visit.workspace, settings.clean, settings.textbooks, visit.tools.corpus().version)
    return visit.page("diff.html", diff=found, waiting=edits)


@routes.get("/herbs")
def herbs(visit: Visiting) -> Response:
    known = visit.tools.corpus().rules.names.herbs.values()
    return visit.page("options.html", options=((herb.name, herb.pinyin.replace(" ", "")) for herb in known))


@routes.get("/findings")
def findings(visit: Visiting) -> Response:
    return visit.page("options.html", options=((name, "") for name in visit.tools.corpus().rules.findings.kinds))


def waiting(visit: Visit) -> Waiting | None:
    if not has_current(visit.workspace):
        return None
    return waiting_rules(visit.tools.corpus().version, open_rulebook(visit.workspace.rules))


def _about(visit: Visit, queue: Queue | PhraseQueue, name: str, record: str) -> dict[str, object]:
    """Any name can be decided, whether or not it is open."""
    unresolved = queue.open_mentions(name)
    mentions = sorted(unresolved or queue.mentions(name), key=lambda mention: mention.id != record)
    found = queue.loaded.rows("prescriptions", "id", [record]).to_pylist() if record else []
    place = (found[0]["source"], found[0]["origin"]) if found else ("", "")
    folded = queue.rules.names.fold(name)
    return {
        "item": describe_name(queue, queue.find(name) or OpenName.of(name, mentions), mentions, EXAMPLES),
        "mentions": mentions,
        "record": next(iter(found), None),
        "is_open": any(record in ("", mention.id) for mention in unresolved),
        "meaning": queue.meaning(name, *place),
        "decided": [one for one in list_decided(visit.workspace) if one.subject.name == folded],
        "namesakes": namesakes(queue, name) if isinstance(queue, Queue) else [],
        "herbs": queue.rules.names.herbs,
    }
