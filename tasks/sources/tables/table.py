"""One sheet's header and rows, and its columns as their cells describe them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TypeVar

from fangji.normalization_rules.records.cells import Cell, Cells, Kind
from fangji.plumbing.discretion import quoted
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import Grid
from fangji.tasks.sources.labels import Labels

SAMPLE, GLANCE = 100, 16  # cells of a column
NAMES_SHOWN = 12
MAX_MISSING_CELLS = 10_000_000
HEADER_ROW, TOTAL_ROW = "header_row", "total_row"
HALF_CHARACTER = re.compile("[\ud800-\udfff]")
USUAL = Labels({})

Item = TypeVar("Item")


@dataclass
class FileRow:
    number: int  # as an editor shows it
    cells: dict[str, str] = field(default_factory=dict)
    fault: str = ""  # why it gives no record
    raw: str = ""


@dataclass
class FileTable:
    file: Path
    heads: dict[str, str]  # each column's own label, and its header as it is written, which may be empty or repeated
    rows: list[FileRow]
    sheet: str = ""
    header_row: int = 0  # 0 if there is none
    header_width: int = 0  # in a text file, where a longer row may have lost its quotes
    hidden_rows: frozenset[int] = frozenset()
    encoding: str = ""
    grid: Grid = field(default_factory=list)  # every row of the file; JSON objects have none
    is_turned: bool = False  # its rows are the file's columns

    @property
    def header(self) -> list[str]:
        return list(self.heads)

    @property
    def sound_rows(self) -> list[FileRow]:
        return [row for row in self.rows if not row.fault]

    def name(self, labels: Sequence[str]) -> str:
        """For a message. What a private table has for a header may be its first patient, unless we know the word."""
        header = self.header
        shown = [
            label[:20] if USUAL.field_of(label) else quoted(label[:20], str(header.index(label) + 1))
            for label in labels[:NAMES_SHOWN]
        ]
        return listed(shown, len(labels))

    def address(self, row: FileRow, label: str) -> str:
        """A cell's, such as C2."""
        from openpyxl.utils import get_column_letter

        place = self.header.index(label) + 1
        number, column = (self.header_row + place - 1, row.number) if self.is_turned else (row.number, place)
        return f"{get_column_letter(column)}{number}"


class UnclearTableError(UserError):
    """The table was opened, and the user must say what its columns are."""

    def __init__(self, message: str, table: FileTable | None = None, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.table, self.sheets = table, sheets


class NoPrescriptionsError(UnclearTableError):
    """It seems to be a table of something else."""


class Column:
    """A column of the rows that have no fault."""

    def __init__(self, place: int, label: str, head: str, rows: Sequence[FileRow], cells: Cells) -> None:
        self.place, self.label, self.head, self._cells = place, label, head, cells
        self.texts = [row.cells.get(label, "") for row in rows]
        self._read: dict[str, Cell] = {}

    @cached_property
    def heads(self) -> str:
        return self._cells.heads(self.head)

    @cached_property
    def herb(self) -> str:
        """The herb that its header names."""
        return "" if USUAL.field_of(self.head) else self._cells.herb_in(self.head)

    @cached_property
    def sample(self) -> list[str]:
        """Some of the cells that say something."""
        filled = spread(list(filter(None, self.texts)), 10 * SAMPLE)
        return spread([text for text in filled if not self._cells.is_absent(text)], SAMPLE)

    def cell(self, text: str) -> Cell:
        if text not in self._read:
            self._read[text] = self._cells.read(text)
        return self._read[text]

    def share(self, *kinds: Kind) -> float:
        # Reading prose is slow, so a column with none of these in a few cells is not read any further.
        if not any(self.cell(text).kind in kinds for text in spread(self.sample, GLANCE)):
            return 0
        return sum(self.cell(text).kind in kinds for text in self.sample) / len(self.sample)


def require_compact(file: Path, widths: Mapping[int, int], width: int) -> None:
    """`widths` has each row's count of cells, by its number. One long row would make all the others as long."""
    if sum(width - own for own in widths.values()) > MAX_MISSING_CELLS:
        raise UserError(
            Message(
                "{file}, row {row}, widens the table to over {most:,} empty cells: check its line breaks, or split it.",
                file=file,
                row=max(widths, key=widths.__getitem__),
                most=MAX_MISSING_CELLS,
            )
        )


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """So many at most, in their order. They are drawn, since even steps could fall in with a table's own rhythm."""
    if len(items) <= most:
        return list(items)
    return [items[place] for place in sorted(Random(0).sample(range(len(items)), most))]


def listed(shown: Sequence[object], count: int) -> str:
    """The first of `count` things, for a message."""
    first = ", ".join(map(str, shown[:NAMES_SHOWN]))
    return Message("{first} and {more} more", first=first, more=count - NAMES_SHOWN) if count > NAMES_SHOWN else first


def as_json(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return HALF_CHARACTER.sub("\ufffd", text)
