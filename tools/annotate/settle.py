"""Deciding a name of the queue while other annotators work on the same one."""

from dataclasses import dataclass

from fangji.normalization_rules.editing import locked, remove_rules
from fangji.normalization_rules.registry import TABLES
from fangji.normalization_rules.rule_tables import RuleRow
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tools.annotate.decisions import Decision, add_decisions
from fangji.tools.annotate.queue import Queue
from fangji.warehouse.workspace import Workspace

QUEUE_LOCK = ".queue.lock"
NAME_TABLES = ("aliases", "compounds", "herbs", "ignored")


@dataclass(frozen=True)
class Decided:
    """A row of one of the tables that decisions go into."""

    table: str
    name: str
    target: str  # the herbs, or for a substance of its own its role
    processing: str
    only_source: str
    only_book: str
    labelled_by: str

    @classmethod
    def of(cls, row: RuleRow) -> "Decided":
        target = {"aliases": "herb", "compounds": "herbs", "herbs": "role"}.get(row.table, "")
        columns = (TABLES[row.table].key[0], target, "processing", "only_source", "only_book", "labelled_by")
        return cls(row.table, *(row.cells.get(column, "") for column in columns))


def list_decided(workspace: Workspace) -> list[Decided]:
    rows = (row for table in NAME_TABLES for row in open_rulebook(workspace.rules).own_rows(TABLES[table]))
    return sorted(map(Decided.of, rows), key=lambda decided: decided.name)


def require_open(workspace: Workspace, name: str) -> None:
    if Queue(workspace).find(name) is None:
        who = ", ".join(sorted({one.labelled_by for one in list_decided(workspace) if one.name == name} - {""}))
        if who:
            raise UserError(
                Message("{who} has already decided {name}: undo that rule first if it is wrong.", who=who, name=name)
            )
        raise UserError(Message("{name} is not in the queue: another rule or a new version has settled it.", name=name))


def settle(workspace: Workspace, decision: Decision) -> Decided:
    """Of two decisions on one name the first stands, and the second annotator is told."""
    with locked(workspace.rules, QUEUE_LOCK):
        require_open(workspace, decision.name)
        return Decided.of(add_decisions(workspace, [decision])[0])


def undo(workspace: Workspace, decided: Decided) -> None:
    """Remove this very rule, and never one that someone has since put in its place."""
    with locked(workspace.rules, QUEUE_LOCK):
        if decided not in list_decided(workspace):
            raise UserError(
                Message("The rule for {name} has been changed or removed since: reload the page.", name=decided.name)
            )
        scope = {"only_source": decided.only_source, "only_book": decided.only_book}
        remove_rules(workspace.rules, decided.name, scope, decided.table)
