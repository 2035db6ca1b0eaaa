"""Where a table keeps its herbs, and what the user has said about its columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fangji.normalization_rules.records.cells import Cells
from fangji.plumbing.messages import Message
from fangji.tasks.sources.labels import Labels
from fangji.tasks.sources.tables.table import Column, FileRow, FileTable


@dataclass(frozen=True)
class Shape:
    roles: dict[str, str]  # of the columns that it reads: composition, dose, unit, processing or indication
    parts: dict[int, str]  # each row's share of a composition, by its number
    notes: list[Message]
    single: Column | None = None  # the column of herbs, if each row has one
    signs: dict[int, str] = field(default_factory=dict)  # the findings that a matrix marks in each row
    continued: frozenset[int] = frozenset()  # rows that belong to the one above
    headings: dict[int, str] = field(default_factory=dict)  # rows that only name the prescription under them


class Layout:
    """A table with all that helps to read it."""

    def __init__(self, table: FileTable, labels: Labels, chosen: Mapping[str, str], cells: Cells) -> None:
        self.table, self.labels, self.cells = table, labels, cells
        self.chosen = chosen  # the roles that the user gave, by label
        self.rows: list[FileRow] = table.sound_rows
        self.columns = [
            Column(place, label, head, self.rows, cells) for place, (label, head) in enumerate(table.heads.items())
        ]
        self.free = [column for column in self.columns if column.label not in chosen]  # left to us

    def named(self, role: str) -> list[Column]:
        return [column for column in self.columns if self.chosen.get(column.label) == role]

    def name(self, columns: list[Column]) -> str:
        return self.table.name([column.label for column in columns])
