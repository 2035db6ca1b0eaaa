"""The workspace's rules as subjects of the change history: every edit is checked against its basis, and recorded."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from fangji.normalization_rules.compositions.rules import builtin_script
from fangji.normalization_rules.editing import about, locked, write_edit
from fangji.normalization_rules.registry import RECORDS, SCOPE, SYMPTOMS, TABLES
from fangji.normalization_rules.rule_tables import RuleRow, new_row
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.messages import Message
from fangji.warehouse.changes import (
    RULE,
    Change,
    Entries,
    Subject,
    basis,
    editing,
    entries,
    read_changes,
    record_changes,
    require_basis,
    undo_change,
)
from fangji.warehouse.workspace import Workspace

NAME_TABLES = ("aliases", "compounds", "formulas", "herbs", "ignored")
TABLE = "table"


@dataclass(frozen=True)
class Decided:
    subject: Subject
    rules: Entries
    author: str
    when: datetime | None  # None for rows that were typed into their file

    @property
    def basis(self) -> str:
        return basis(self.rules)


def subject_of(table: str, cells: Mapping[str, str]) -> Subject:
    """An alias and a new herb of one name are rival answers to one question, and so have one subject."""
    spec, fold = TABLES[table], builtin_script().fold
    if table in NAME_TABLES:
        scope = ["name", *(cells.get(column, "") for column in (*SCOPE, "origin", "from_year"))]
    elif spec.group == SYMPTOMS:
        scope = ["phrase"]
    else:
        scope = [table, *(cells.get(column, "") for column in spec.qualifiers)]
    name = about(table, cells)
    return Subject(RULE, fold(name) if spec.folded else name, "|".join(map(fold, scope)).rstrip("|"))


def by_subject(rulebook: Rulebook) -> dict[Subject, list[RuleRow]]:
    """The workspace's rows of the tables that a build reads."""
    found: defaultdict[Subject, list[RuleRow]] = defaultdict(list)
    for row in rulebook.part_for(RECORDS).own:
        found[subject_of(row.table, row.cells)].append(row)
    return dict(found)


def rule_entries(rows: Sequence[RuleRow]) -> Entries:
    return entries(row.cells | {TABLE: row.table} for row in rows)


def held_rules(workspace: Workspace, subject: Subject) -> list[RuleRow]:
    return by_subject(open_rulebook(workspace.rules)).get(subject, [])


def list_decided(workspace: Workspace) -> list[Decided]:
    """The workspace's rules as they stand, the latest first."""
    last, found = {change.subject: change for change in read_changes(workspace)}, []
    for subject, rows in by_subject(open_rulebook(workspace.rules)).items():
        rules, change = rule_entries(rows), last.get(subject)
        when = change.created_at if change and change.after == rules else None
        found.append(Decided(subject, rules, rows[0]["labelled_by"] or Message("Someone"), when))
    return sorted(found, key=lambda one: (-one.when.timestamp() if one.when else 0, one.subject))


@contextmanager
def recorded(workspace: Workspace, author: str) -> Iterator[list[Change]]:
    """What the block does to the rules goes into the history, and into the list when the block ends."""
    with editing(workspace), locked(workspace.rules):
        before, changes = by_subject(open_rulebook(workspace.rules)), list[Change]()
        yield changes
        after = by_subject(open_rulebook(workspace.rules))
        for subject in before | after:
            was, now = (rule_entries(side.get(subject, [])) for side in (before, after))
            if was != now:
                signed = next((row["labelled_by"] for row in now if "labelled_by" in row), author)  # a sheet's row
                changes.append(Change(subject, signed, was, now))
        record_changes(workspace, changes)


def withdraw_rules(workspace: Workspace, subject: Subject, author: str, based_on: str | None) -> None:
    with recorded(workspace, author):
        if held := held_rules(workspace, subject):
            require_basis(workspace, subject, rule_entries(held), based_on)
            write_edit(workspace.rules, (), held)


def undo_rule(workspace: Workspace, change: Change, author: str) -> Change:
    def restore() -> None:
        write_edit(workspace.rules, list(map(as_row, change.before)), held_rules(workspace, change.subject))

    def as_row(entry: Mapping[str, str]) -> RuleRow:
        spec = TABLES[entry[TABLE]]
        row = new_row(spec, workspace.rules, {column: entry.get(column, "") for column in spec.header})
        row.cells.update({column: cell for column, cell in entry.items() if column != TABLE})  # one's own columns too
        return row

    with editing(workspace), locked(workspace.rules):
        return undo_change(
            workspace, change, author, lambda: rule_entries(held_rules(workspace, change.subject)), restore
        )
