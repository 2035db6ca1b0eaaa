"""Changes to the knowledge base and the cases. Each is checked first, written whole or not at all, and recorded."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fangji.companions.hypertension.amounts import limit_of
from fangji.companions.hypertension.casebook import CASE_ID, added_cases, added_cases_path, case_entries
from fangji.companions.hypertension.cases import checked_grams
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.terms import Knowledge, State
from fangji.normalization_rules.editing import locked, write_rules
from fangji.normalization_rules.registry import HYPERTENSION, HYPERTENSION_IMPORTANCES, tables_of
from fangji.normalization_rules.rule_tables import RuleRow, builtin_rows
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.warehouse.changes import (
    CASE,
    IMPORTANCES,
    Change,
    Entries,
    Subject,
    editing,
    entries,
    new_id,
    record_changes,
    require_basis,
    undo_change,
    who_wrote,
)
from fangji.warehouse.workspace import Workspace

Measures = Mapping[str, str | float]


class DoubtfulCaseError(UserError):
    """A case that may be a slip. It is stored once its author confirms it."""


def held_importances(workspace: Workspace, knowledge: Knowledge, state: str) -> Entries:
    """The rows in force."""
    return entries(row.cells for row in _own_importances(workspace, knowledge, state)) or _builtin_importances(state)


def save_importances(
    workspace: Workspace, state: str, importances: Measures, author: str = "", based_on: str | None = None
) -> Path:
    """Replace one state's rule in the workspace's table. Other states' rows, and notes on this one's, stay."""
    with editing(workspace), locked(workspace.rules):
        knowledge = load_knowledge(workspace.rules)
        name = knowledge.state(state).name
        checked = knowledge.importances(name, list(importances.items()))
        own = _own_importances(workspace, knowledge, name)
        earlier = {knowledge.symptom(row["symptom"]).name: row.cells for row in own}
        wanted = entries(
            earlier.get(symptom, {})
            | {"state": name, "symptom": symptom, "importance": f"{weight:g}", "labelled_by": author}
            for symptom, weight in checked.items()
        )
        change = Change(Subject(IMPORTANCES, name), author, held_importances(workspace, knowledge, name), wanted)
        if change.before != change.after:
            require_basis(workspace, change.subject, change.before, based_on)
            _write_importances(workspace, knowledge, name, wanted)
            record_changes(workspace, [change])
        return _importances_path(workspace, own)


def undo_importances(workspace: Workspace, change: Change, author: str) -> Change:
    with editing(workspace), locked(workspace.rules):
        knowledge, state = load_knowledge(workspace.rules), change.subject.name
        knowledge.importances(state, [(row["symptom"], row["importance"]) for row in change.before])  # still known
        own = [] if change.before == _builtin_importances(state) else change.before
        return undo_change(
            workspace,
            change,
            author,
            lambda: held_importances(workspace, knowledge, state),
            lambda: _write_importances(workspace, knowledge, state, own),
        )


def add_case(
    workspace: Workspace,
    state: str,
    severities: Measures,
    grams: Measures,
    author: str = "",
    *,
    key: str = "",
    based_on: str | None = None,
    confirmed: bool = False,
) -> int:
    """Store a case in the workspace's own file, never in the clinic's. Returns how many that file now holds.

    A case replaces the one with its `key`, so that a form which is sent twice stores it once.
    """
    knowledge, key = load_knowledge(workspace.rules), key or new_id()
    found, graded = knowledge.state(state), knowledge.severities(severities)
    if not any(graded.get(name) for name in found.inputs):
        names = {"state": found.name, "symptoms": "、".join(found.inputs)}
        raise UserError(Message("The case has no symptom of {state}: grade at least one of {symptoms}.", **names))
    amounts = checked_grams(found, [(knowledge.drug(h).herb, str(g)) for h, g in grams.items() if str(g).strip()])
    zeros = dict.fromkeys([*found.inputs, *(herb.herb for herb in found.adjusted)], 0.0)
    case = {"state": found.name} | {name: f"{value:g}" for name, value in (zeros | graded | amounts).items()}
    with editing(workspace):
        cases, subject = added_cases(workspace), Subject(CASE, key, found.name)
        if cases.get(key) != case:
            require_basis(workspace, subject, case_entries(cases, key), based_on)
            doubts = [*_overdoses(knowledge, found, amounts), *_twins(workspace, cases, case)]
            if doubts and not confirmed:
                raise DoubtfulCaseError(_joined(doubts))
            _write_case(workspace, key, [case])
            record_changes(workspace, [Change(subject, author, case_entries(cases, key), entries([case]))])
        return len(cases.keys() | {key})


def remove_case(workspace: Workspace, state: str, key: str, author: str, based_on: str | None = None) -> None:
    with editing(workspace):
        subject, held = Subject(CASE, key, state), case_entries(added_cases(workspace), key)
        if held:
            require_basis(workspace, subject, held, based_on)
            _write_case(workspace, key, [])
            record_changes(workspace, [Change(subject, author, held, [])])


def undo_case(workspace: Workspace, change: Change, author: str) -> Change:
    key = change.subject.name
    return undo_change(
        workspace,
        change,
        author,
        lambda: case_entries(added_cases(workspace), key),
        lambda: _write_case(workspace, key, change.before),
    )


def export_tables(workspace: Workspace) -> list[Path]:
    """Copy the built-in tables into the workspace's rules, to be edited. One that is there already stays."""
    with locked(workspace.rules):
        absent = [spec for spec in tables_of(HYPERTENSION) if not any(map(spec.is_file, workspace.rules.iterdir()))]
        paths = [workspace.rules / f"{spec.name}.csv" for spec in absent]
        for spec, path in zip(absent, paths, strict=True):
            write_rules(path, spec.header, [row.cells for row in builtin_rows(spec)])
    return paths


def _builtin_importances(state: str) -> Entries:
    return entries(row.cells for row in builtin_rows(HYPERTENSION_IMPORTANCES) if row["state"] == state)


def _own_importances(workspace: Workspace, knowledge: Knowledge, state: str) -> list[RuleRow]:
    rows = open_rulebook(workspace.rules).own_rows(HYPERTENSION_IMPORTANCES)
    return [row for row in rows if knowledge.state(row["state"]).name == state]


def _importances_path(workspace: Workspace, own: list[RuleRow]) -> Path:
    return own[0].path if own else workspace.rules / f"{HYPERTENSION_IMPORTANCES.name}.csv"


def _write_importances(workspace: Workspace, knowledge: Knowledge, state: str, wanted: Entries) -> None:
    old = _own_importances(workspace, knowledge, state)
    path = _importances_path(workspace, old)
    if path.suffix.lower() == ".xlsx" or any(row.path != path for row in old):
        # Rewriting a workbook would lose its other sheets and its formatting.
        raise UserError(f"{path} holds the importances of {state}: edit them there, or keep them in one CSV file.")
    rows = open_rulebook(workspace.rules).own_rows(HYPERTENSION_IMPORTANCES)
    cells = [row.cells for row in rows if row.path == path and row not in old] + wanted
    write_rules(path, HYPERTENSION_IMPORTANCES.header, sorted(cells, key=lambda row: (row["state"], row["symptom"])))


def _write_case(workspace: Workspace, key: str, wanted: Entries) -> None:
    cases = added_cases(workspace) | {key: next(iter(wanted), {})}
    if rows := [{CASE_ID: name} | case for name, case in cases.items() if case]:
        write_rules(added_cases_path(workspace), ["state", CASE_ID], rows)
    else:  # so that the synthetic cases come back
        added_cases_path(workspace).unlink()


def _overdoses(knowledge: Knowledge, state: State, amounts: Mapping[str, float]) -> Iterator[str]:
    for herb in state.herbs:
        grams, limit = amounts.get(herb.herb, 0), limit_of(herb, knowledge.safety)
        if limit and grams > max(limit, herb.grams):
            yield Message(
                "{herb} {grams:g} g is over its limit of {limit:g} g.", herb=herb.name, grams=grams, limit=limit
            )
        elif not limit and grams > 3 * herb.grams:
            yield Message("{herb} {grams:g} g is over three times its standard amount.", herb=herb.name, grams=grams)


def _twins(workspace: Workspace, cases: Mapping[str, dict[str, str]], case: dict[str, str]) -> Iterator[str]:
    if key := next((key for key, other in cases.items() if other == case), ""):
        who = who_wrote(workspace, Subject(CASE, key, case["state"]), entries([case]))
        yield Message("{who} has already stored the very same case.", who=who)


def _joined(doubts: list[str]) -> str:
    rest = _joined(doubts[1:]) if doubts[1:] else Message("Is that right? Nothing is saved yet.")
    return Message("{first} {rest}", first=doubts[0], rest=rest)
