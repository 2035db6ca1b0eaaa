"""Who changed a rule, an importance, a case or a rating, and when. It is only ever appended to."""

import json
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from filelock import BaseFileLock, FileLock

from fangji.plumbing.digest import digest
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.warehouse.parquet import append_rows, read_appended
from fangji.warehouse.workspace import Workspace

FORMAT = 2
RULE, IMPORTANCES, CASE, RATING = KINDS = ("rule", "importances", "case", "rating")
CHANGES = pa.schema(
    [
        ("created_at", pa.timestamp("us", "UTC")),
        *[(name, pa.string()) for name in ("id", "author", "kind", "name", "scope", "before", "after", "undoes")],
    ],
    metadata={"fangji.format": str(FORMAT)},
)

Entries = list[dict[str, str]]  # rows of a table, as `entries` gives them


class StaleChangeError(UserError):
    """A write that was based on something that has changed since."""


class Subject(NamedTuple):
    """What one change replaces as a whole, such as the rules about 参 in one book."""

    kind: str
    name: str
    scope: str = ""

    @property
    def title(self) -> str:
        """A case is known by its state."""
        return self.scope if self.kind == CASE else self.name


def new_id() -> str:
    return uuid.uuid4().hex[:12]


@dataclass(frozen=True)
class Change:
    subject: Subject
    author: str
    before: Entries
    after: Entries
    undoes: str = ""  # another change's id
    id: str = field(default_factory=new_id)
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))


def entries(rows: Iterable[Mapping[str, str]]) -> Entries:
    """Without empty cells and in one order, so that a file which was only sorted or widened compares equal."""
    filled = [{column: cell for column, cell in row.items() if cell} for row in rows]
    return sorted(filled, key=lambda row: sorted(row.items()))


def basis(held: Entries) -> str:
    """What a form sends back, to say what its writer saw. It is empty where there was nothing."""
    return digest(held) if held else ""


def editing(workspace: Workspace) -> BaseFileLock:
    """Held from a write's check to its entry here. It is not the lock of a run, so edits go on during a build."""
    workspace.warehouse.mkdir(parents=True, exist_ok=True)
    return FileLock(workspace.warehouse / ".changes.lock", is_singleton=True)


def changes_folder(workspace: Workspace) -> Path:
    return workspace.warehouse / "changes"


def record_changes(workspace: Workspace, changes: Sequence[Change]) -> None:
    rows = [
        vars(change)
        | change.subject._asdict()
        | {side: json.dumps(getattr(change, side), ensure_ascii=False) for side in ("before", "after")}
        for change in changes
    ]
    append_rows(changes_folder(workspace), CHANGES, rows)


def read_changes(workspace: Workspace) -> list[Change]:
    """Oldest first."""
    return [change for path in sorted(changes_folder(workspace).glob("[!.]*.parquet")) for change in _read(path)]


def find_change(workspace: Workspace, key: str) -> Change:
    if found := next((change for change in read_changes(workspace) if change.id == key), None):
        return found
    raise UserError(Message("The history has no change {id}: pick one from its list.", id=key[:20]))


def last_change(workspace: Workspace, subject: Subject) -> Change | None:
    return next((change for change in reversed(read_changes(workspace)) if change.subject == subject), None)


def undone(changes: Sequence[Change]) -> set[str]:
    """The ids of those that were undone, by an undo that itself stands."""
    found: set[str] = set()
    for change in reversed(changes):
        if change.undoes and change.id not in found:
            found.add(change.undoes)
    return found


def undoable(changes: Sequence[Change]) -> set[str]:
    """For each subject its last change, and the one that undoing has laid bare."""
    stacks: defaultdict[Subject, list[str]] = defaultdict(list)
    for change in changes:
        stack = stacks[change.subject]
        if stack[-1:] == [change.undoes]:
            stack.pop()
        else:
            stack.append(change.id)
    last = {change.subject: change.id for change in changes}
    return {*last.values(), *(stack[-1] for stack in stacks.values() if stack)}


def who_wrote(workspace: Workspace, subject: Subject, held: Entries) -> str:
    """By the history, or for rows that were typed into a file, by what they say."""
    last = last_change(workspace, subject)
    if last and last.after == held and last.author:
        return last.author
    named = {row["labelled_by"] for row in held if "labelled_by" in row}
    return ", ".join(sorted(named)) or Message("Someone")


def require_basis(workspace: Workspace, subject: Subject, held: Entries, based_on: str | None) -> None:
    """None is a caller who means to replace whatever is there."""
    if based_on is not None and based_on != basis(held):
        raise _overtaken(workspace, subject, held)


def undo_change(
    workspace: Workspace, change: Change, author: str, read: Callable[[], Entries], restore: Callable[[], object]
) -> Change:
    """Put back what was there before, unless anything has replaced what this change wrote."""
    with editing(workspace):
        last = last_change(workspace, change.subject)
        if last and (last.undoes, last.author) == (change.id, author):  # a second press
            return last
        if (held := read()) != change.after or change.id not in undoable(read_changes(workspace)):
            raise _overtaken(workspace, change.subject, held)
        restore()
        undoing = Change(change.subject, author, change.after, change.before, change.id)
        record_changes(workspace, [undoing])
        return undoing


def _overtaken(workspace: Workspace, subject: Subject, held: Entries) -> StaleChangeError:
    return StaleChangeError(
        Message(
            "{who} got there first with {name}, so nothing was changed: look at it as it is now.",
            who=who_wrote(workspace, subject, held),
            name=subject.title,
        )
    )


@cache  # a file never changes
def _read(path: Path) -> tuple[Change, ...]:
    return tuple(
        Change(
            Subject(row["kind"], row["name"], row["scope"]),
            row["author"],
            json.loads(row["before"]),
            json.loads(row["after"]),
            row["undoes"],
            row["id"],
            row["created_at"],
        )
        for row in read_appended(path, FORMAT).to_pylist()
    )
