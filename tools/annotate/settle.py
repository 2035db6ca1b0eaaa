"""Decisions are checked and written, all of them or none, while other annotators work on the same tables."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fangji.normalization_rules.editing import new_rows, try_edit, write_edit
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.registry import TABLES
from fangji.normalization_rules.rule_tables import RuleRow, split_list
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import read_table
from fangji.tools.annotate.corrections import correction_for
from fangji.tools.annotate.decisions import IGNORE, NEW, ROLES, Cells, Decision, Kind, rows_for
from fangji.tools.annotate.ledger import by_subject, recorded, rule_entries, subject_of
from fangji.tools.annotate.queue import Queue, is_unresolved
from fangji.tools.annotate.todo import NAME_SHEET, PHRASE_SHEET
from fangji.tools.loaded import load_version
from fangji.warehouse.changes import Change, Subject, last_change, require_basis
from fangji.warehouse.versions import Version, current_version, has_current
from fangji.warehouse.workspace import Workspace


@dataclass(frozen=True)
class Edit:
    subjects: list[Subject]
    rows: list[RuleRow]  # all that the decisions come to
    added: list[RuleRow]  # those of them that are not there yet
    removed: list[RuleRow]
    trial: Rulebook


class Settled(NamedTuple):
    rows: list[RuleRow]
    change: Change | None  # of the first decision


def add_decisions(workspace: Workspace, decisions: Sequence[Decision], version: Version | None = None) -> Settled:
    """Of two decisions on one subject the first stands, and the second annotator is told."""
    version = version or (current_version(workspace) if has_current(workspace) else None)
    with recorded(workspace, decisions[0].labelled_by):
        edit = plan_edit(workspace, decisions, version)
        if edit.added:
            write_edit(workspace.rules, edit.added, edit.removed)
        held = by_subject(open_rulebook(workspace.rules))
    rows = [row for subject in dict.fromkeys(edit.subjects) for row in held.get(subject, [])]
    return Settled(rows, last_change(workspace, edit.subjects[0]))


def plan_edit(workspace: Workspace, decisions: Sequence[Decision], version: Version | None) -> Edit:
    """Nothing is written."""
    rulebook = open_rulebook(workspace.rules)
    rules, held = load_record_rules(rulebook), by_subject(rulebook)
    new_herbs = {rules.names.fold(d.name): d.name for d in decisions if d.kind == "name" and d.word in (NEW, *ROLES)}
    subjects, every, added, removed = [], [], [], []
    for decision in decisions:
        with _placed(decision):
            _require_complete(decision, version.manifest.sources if version else ())
            if decision.record:
                cells = [correction_for(decision, load_version(version or current_version(workspace)), rules)]
            else:
                cells = rows_for(decision, rules, new_herbs)
                _require_no_standard_name(decision, cells[0], rules)
            rows = [row for table, one in cells for row in new_rows(workspace.rules, {table: [one]})]
            subjects.append(subject := subject_of(rows[0].table, rows[0].cells))
            every += rows
            if not _is_repeat(decision, rows, old := held.get(subject, [])):
                require_basis(workspace, subject, rule_entries(old), decision.based_on)
                added += rows
                removed += old
    trial = try_edit(rulebook, added, list(dict.fromkeys(removed)))
    if version:
        queue, after = Queue(workspace, version), load_record_rules(trial)
        for decision in decisions:
            with _placed(decision):
                _require_effect(decision, queue, after)
    return Edit(subjects, every, added, list(dict.fromkeys(removed)), trial)


def read_sheet(path: Path, labelled_by: str, based_on: str | None = "") -> list[Decision]:
    """The filled-in rows of a sheet from `write_todo`. Rows with no answer are left for later."""
    table = read_table(path, (*NAME_SHEET, *PHRASE_SHEET, "alias"))
    kind: Kind = "phrase" if PHRASE_SHEET[0] in table.header else "name"
    name, answer = (PHRASE_SHEET if kind == "phrase" else NAME_SHEET)[:2]
    name = name if name in table.header else "alias"
    if name not in table.header or answer not in table.header:
        raise UserError(f"{path} needs the columns name and {answer}: start from `fangji rules todo --csv FILE`.")
    decisions = [
        Decision(
            row.cells[name],
            row.cells[answer],
            row.cells.get("labelled_by") or labelled_by,
            row.cells.get("note", ""),
            row.cells.get("source", ""),
            row.cells.get("only_source", ""),
            row.cells.get("only_book", ""),
            where=f"{path}, row {row.number}",
            kind=kind,
            based_on=based_on,
        ).as_meant()
        for row in table.rows
        if row.cells[answer]
    ]
    if not decisions:
        raise UserError(f"{path} has nothing in its {answer} column: fill in one, or {NEW} or {IGNORE}, and save it.")
    return decisions


@contextmanager
def _placed(decision: Decision) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise (type(error)(f"{decision.where}: {error}") if decision.where else error) from None


def _require_complete(decision: Decision, sources: Collection[str]) -> None:
    if not (decision.name.strip() and decision.labelled_by.strip() and (decision.word or decision.kind == "field")):
        raise UserError(Message("A rule needs a name, its meaning and who labelled it: fill in all three."))
    if decision.only_source and sources and decision.only_source.casefold() not in map(str.casefold, sources):
        raise UserError(f"There is no source called {decision.only_source}: use one of {', '.join(sources)}.")


def _is_repeat(decision: Decision, rows: Sequence[RuleRow], held: Sequence[RuleRow]) -> bool:
    """Two people's sheets may overlap, so there a row that only agrees, with nothing to add, is passed over."""

    def said(side: Sequence[RuleRow]) -> set[tuple[str, ...]]:
        signed = not decision.where or decision.note or decision.source
        specs = (TABLES[row.table] for row in side)
        return {
            (spec.name, *(row[column] for column in (spec.header if signed else spec.columns)))
            for spec, row in zip(specs, side, strict=True)
        }

    return said(rows) == said(held)


def _require_no_standard_name(decision: Decision, cells: Cells, rules: RecordRules) -> None:
    """The checks would refuse it too, but by file and row, and with no way on."""
    names, name = rules.names.lexer("", "").names.tables, rules.names.fold(decision.name)
    if cells[0] == "herbs" or decision.kind == "phrase" or name not in names.herbs or not names.herbs[name].builtin:
        return
    may_narrow = name in names.families and (decision.only_book or decision.only_source)
    pair = {decision.name, cells[1].get("herb", "")}  # why two herbs stay apart says more
    if not may_narrow and not any(pair <= set(split_list(row["names"])) for row in rules.names.tables["distinct"]):
        raise UserError(
            Message("{name} is a standard name, which no rule changes: correct one record.", name=decision.name)
        )


def _require_effect(decision: Decision, queue: Queue, after: RecordRules) -> None:
    """A name with a figure in it is taken apart before any rule sees it."""
    if decision.kind not in ("name", "formula") or decision.record:
        return
    fold, book = after.names.fold, after.books.title(after.names.simplify(decision.only_book))
    mentions = [
        mention
        for mention in queue.open_mentions(decision.name)
        if book in ("", mention.origin) and fold(decision.only_source) in ("", fold(mention.source))
    ]
    if mentions and all(is_unresolved(decision.name, mention, after) for mention in mentions):
        raise UserError(
            Message(
                "No rule can resolve {name} as it is written, so nothing was saved: correct its record ({id}) instead.",
                name=decision.name,
                id=mentions[0].id,
            )
        )
