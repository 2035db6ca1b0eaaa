"""What a table was read as: its prescriptions, and an account of how they were found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

from fangji.plumbing.messages import Message
from fangji.tasks.sources.labels import Entry
from fangji.tasks.sources.tables.table import (
    FileRow,
    FileTable,
)


@dataclass(frozen=True)
class Written:
    """One prescription as a table has it, or one row that has a fault."""

    id: str  # unique in its table
    rows: list[FileRow]
    parts: list[str]  # each row's share of the composition
    entry: Entry


@dataclass(frozen=True)
class TableReading:
    table: FileTable
    columns: dict[str, str] = field(default_factory=dict)  # the role of each that is used
    prescriptions: list[Written] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)  # whatever else was decided, or left out
    id_label: str = ""  # the column of the table's own ids
    sheets: Sequence[str] = ()  # all that the file has, if there are several

    @property
    def header(self) -> list[str]:
        return self.table.header

    def account(self) -> list[Message]:
        """Which column became what, and then the notes."""
        by_role: dict[str, list[str]] = {}
        for label, role in self.columns.items():
            by_role.setdefault(role, []).append(label)
        roles = [
            Message("{columns} → {role}", columns=self.table.name(labels), role=Message(role))
            for role, labels in by_role.items()
        ]
        used = reduce(lambda first, rest: Message("{first}; {rest}", first=first, rest=rest), roles)
        filled = {label for row in self.table.rows for label, text in row.cells.items() if text}
        unused = [
            label for label, head in self.table.heads.items() if label not in self.columns and (head or label in filled)
        ]
        if not unused:
            return [Message("Columns: {used}.", used=used), *self.notes]
        return [Message("Columns: {used}. Not used: {unused}.", used=used, unused=self.table.name(unused)), *self.notes]

    def describe(self) -> Message:
        """The account as one paragraph."""
        return reduce(lambda first, rest: Message("{first} {rest}", first=first, rest=rest), self.account())
