"""The forms with which a practitioner edits the hypertension tool's importances and cases."""

from contextlib import suppress

from fastapi import APIRouter, Response

from fangji.companions.hypertension.amounts import MIN_CASES
from fangji.companions.hypertension.casebook import added_cases, case_entries
from fangji.companions.hypertension.editing import (
    DoubtfulCaseError,
    add_case,
    held_importances,
    remove_case,
    save_importances,
)
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.severities import LEVELS
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.warehouse.changes import CASE, IMPORTANCES, Subject, basis, editing, last_change, new_id, read_changes
from fangji.web.templating import link
from fangji.web.visit import Fields, Visit, Visiting, group, see_change

routes = APIRouter(prefix="/hypertension")


@routes.get("/knowledge")
def knowledge(visit: Visiting, state: str = "", case: str = "") -> Response:
    """`case` is the one to correct."""
    with editing(visit.workspace):  # so that each form's basis is that of the values in it
        known, added = load_knowledge(visit.workspace.rules), added_cases(visit.workspace)
        shown = known.state(state or next(iter(known.states)))
        importances = held_importances(visit.workspace, known, shown.name)
    cases: dict[str, dict[str, str]] = {}
    for key, cells in added.items():
        with suppress(UserError):  # the tool itself names a row with an unknown state
            cases |= {key: cells} if known.state(cells.get("state", "")) is shown else {}
    in_force = visit.tools.advisor().cases
    return visit.page(
        "knowledge.html",
        knowledge=known,
        state=shown,
        based_on=basis(importances),
        count=0 if in_force.synthetic else len(in_force.of(shown)),
        cases=cases,
        bases={key: basis(case_entries(cases, key)) for key in cases},
        changes={one.subject.name: one for one in read_changes(visit.workspace) if one.subject.kind == CASE},
        key=case if case in cases else new_id(),
        needed=MIN_CASES,
        levels=LEVELS,
    )


@routes.post("/importances")
def importances(visit: Visiting, fields: Fields) -> Response:
    given = {symptom: value for symptom, value in group(fields, "importance").items() if value.strip()}
    symptom, importance = fields.get("symptom", ""), fields.get("importance", "").strip()
    if bool(symptom) != bool(importance):
        raise UserError(Message("A further symptom needs both its name and its importance."))
    given |= {symptom: importance} if symptom else {}
    state = _state(visit, fields)
    save_importances(visit.workspace, state, given, visit.author(fields.get("by", "")), fields.get("based_on", ""))
    return _back(visit, state, Subject(IMPORTANCES, state))


@routes.post("/cases")
def case(visit: Visiting, fields: Fields) -> Response:
    state, key = _state(visit, fields), fields.get("key", "").strip()[:40] or new_id()
    said = group(fields, "severity"), group(fields, "grams"), visit.author(fields.get("by", ""))
    try:
        add_case(
            visit.workspace, state, *said, key=key, based_on=fields.get("based_on", ""), confirmed="confirmed" in fields
        )
    except DoubtfulCaseError as doubt:
        return visit.ask(str(doubt), fields)
    return _back(visit, state, Subject(CASE, key, state))


@routes.post("/cases/remove")
def remove(visit: Visiting, fields: Fields) -> Response:
    state, key, author = _state(visit, fields), fields.get("key", ""), visit.author(fields.get("by", ""))
    last = last_change(visit.workspace, subject := Subject(CASE, key, state))
    if last and last.after and last.author != author and "confirmed" not in fields:
        return visit.ask(Message("This is {who}'s work. Remove it in your name?", who=last.author), fields)
    remove_case(visit.workspace, state, key, author, fields.get("based_on", ""))
    return _back(visit, state, subject)


def _state(visit: Visit, fields: dict[str, str]) -> str:
    return load_knowledge(visit.workspace.rules).state(fields.get("state", "")).name


def _back(visit: Visit, state: str, subject: Subject) -> Response:
    return see_change(link("/hypertension/knowledge", state=state), last_change(visit.workspace, subject))
