"""Doses that stand in cells of their own: which columns hold them, and how each is written beside its herb."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from fangji.normalization_rules.records.cells import Cells, Date, Kind, date_in
from fangji.plumbing.messages import Message
from fangji.tasks.sources.tables.table import Column, FileRow, FileTable, UnclearTableError, listed

MOSTLY = 0.6
_SCIENTIFIC = re.compile(r"\d+(\.\d+)?[eE][+-]?\d{1,2}")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_THOUSANDS = re.compile(r"(?<=\d)[,\s](?=\d{3}(?!\d))")
_POINT_AFTER_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}(?:,\d+)?")
_FRACTION = re.compile(r"([1-9])/([2-9])")
_DAY_NUMBER = re.compile(r"4[0-9]{4}(?:\.0)?")  # how a spreadsheet stores a date of 2009 to 2036


def weighed(herb: str, dose: str, unit: str = "", processing: str = "") -> str:
    if not herb:
        return ""
    if _SCIENTIFIC.fullmatch(dose):
        dose = f"{float(dose):f}".rstrip("0").rstrip(".")
    elif fraction := _FRACTION.fullmatch(dose):
        dose = f"{int(fraction[1]) / int(fraction[2]):.3g}"
    dose = _DECIMAL_COMMA.sub(".", _THOUSANDS.sub("", dose))
    return f"{herb}{processing and f'（{processing}）'} {dose}{unit if dose[-1:].isdigit() else ''}".strip()


@dataclass
class DoseReader:
    """Reads the cells of dose columns, and remembers those that were not plain doses."""

    table: FileTable
    cells: Cells
    _ranges: list[str] = field(default_factory=list)
    _unread: list[str] = field(default_factory=list)
    _is_dose: dict[str, bool] = field(default_factory=dict)  # by text
    _commas: dict[str, bool] = field(default_factory=dict)  # by column

    def read(self, row: FileRow, label: str) -> str:
        text = row.cells.get(label, "")
        if self.cells.is_absent(text):
            return ""
        if (date := date_in(text)) and (typed := _typed_range(date)):
            self._ranges.append(f"{self.table.address(row, label)} = {typed}")
            return typed
        if _POINT_AFTER_THOUSANDS.fullmatch(text) and self._has_decimal_commas(label):
            return text.replace(".", "")
        if text not in self._is_dose:
            is_number = self.cells.read(weighed(" ", text)).kind in (Kind.NUMBER, Kind.DOSE)
            self._is_dose[text] = is_number and not _DAY_NUMBER.fullmatch(text)
        if not self._is_dose[text]:
            self._unread.append(self.table.address(row, label))
            return ""
        return text

    def _has_decimal_commas(self, label: str) -> bool:
        if label not in self._commas:
            self._commas[label] = any(_DECIMAL_COMMA.search(row.cells.get(label, "")) for row in self.table.rows)
        return self._commas[label]

    def notes(self) -> list[Message]:
        notes = []
        if self._ranges:
            notes.append(
                Message(
                    "A spreadsheet turned some doses into dates. They are read as the ranges that were typed: {cells}.",
                    cells=listed(self._ranges, len(self._ranges)),
                )
            )
        if self._unread:
            notes.append(
                Message(
                    "These cells hold no dose that can be read, so their herbs count without one: {cells}.",
                    cells=listed(self._unread, len(self._unread)),
                )
            )
        return notes


def _typed_range(date: Date) -> str:
    """6-9 becomes the 9th of June, or the 6th of September; 10-45, which names no day, becomes October 1945."""
    low, high = (date.month, date.year % 100) if date.day == 1 else sorted((date.month, date.day))
    is_recent = date.day == 1 and date.year > 2000 and high % 5  # a real date, or 1/2
    return f"{low}-{high}" if low < high and not is_recent else ""


def holds_amounts(column: Column) -> bool:
    return column.share(Kind.NUMBER, Kind.DOSE) > 0 and column.share(Kind.NUMBER, Kind.DOSE, Kind.DATE) >= MOSTLY


def holds_units(column: Column) -> bool:
    return column.share(Kind.UNIT) >= MOSTLY or (
        column.heads == "unit" and all(len(text) < 4 for text in column.sample)
    )


def dose_column(table: FileTable, before: Sequence[Column], after: Sequence[Column]) -> Column | None:
    """Among the columns on either side of an herb's. Prices, counts of packets and line numbers are numbers too."""
    for heads in ("dose", "quantity"):
        headed = [column for column in (*after, *before) if column.heads == heads and column.sample]
        if found := [column for column in headed if column.share(Kind.NUMBER, Kind.DOSE, Kind.DATE) >= 0.3]:
            return found[0]
    unheaded = [column for column in after if column.heads in ("", "herb") and holds_amounts(column)]
    unheaded = [column for column in unheaded if not _counts_rows(column)]
    with_units = [column for column in unheaded if column.share(Kind.DOSE) >= MOSTLY]
    before_units = [column for column, other in pairwise(after) if column in unheaded and holds_units(other)]
    varying = [column for column in unheaded if column is after[0] or _varies(column)]
    likely = with_units or before_units or varying
    if len(likely) > 1:
        raise UnclearTableError(
            Message(
                "The doses in {file} may be in any of the columns {columns}: name one with `columns.dose` "
                "(--column dose=HEADER).",
                file=table.file,
                columns=table.name([column.label for column in likely]),
            ),
            table,
        )
    return likely[0] if likely else None


def _counts_rows(column: Column) -> bool:
    steps = [int(b) - int(a) for a, b in pairwise(column.texts) if a.isdecimal() and b.isdecimal()]
    return len(steps) > 3 and steps.count(1) > MOSTLY * len(steps)


def _varies(column: Column) -> bool:
    """From row to row, as a dose does. An age or a count of packets stays the same through a prescription."""
    return sum(a != b for a, b in pairwise(column.texts) if a and b) >= 0.4 * (len(column.texts) - 1)
