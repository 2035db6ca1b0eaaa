"""What a study's tables are made of. The page and the workbook show the same cells, and each number knows its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

from fangji.plumbing.messages import Message
from fangji.tasks.audit.shares import FEWEST
from fangji.tools.select.collection import Rows
from fangji.tools.study.estimates import Estimate, share

HERB, COUNT, FREQUENCY = Message("Herb"), Message("Prescription count"), Message("Frequency (%)")
TOO_FEW = "–"  # in place of a share or a median

Behind = Callable[[], Rows]


class Style(NamedTuple):
    decimals: int
    scale: int = 1
    may_be_nought: bool = True  # a P of 0 is only too small for a float
    most: float = inf

    def text(self, value: float) -> str:
        return f"{self.rounded(value):,.{self.decimals}f}".replace("-", "−")

    def rounded(self, value: float) -> float:
        return round(value * self.scale, self.decimals) + 0  # and -0.0 becomes 0.0

    def beyond(self, value: float) -> str:
        """Such as <0.1, for a value that would look like nought and is not, or whose digits would mean nothing."""
        if value > self.most:
            return f">{self.most:,}"
        step = 10.0**-self.decimals
        looks_like_nought = value > 0 and not self.rounded(value)
        too_small = looks_like_nought if self.may_be_nought else value < step
        return f"<{step:.{self.decimals}f}" if too_small else ""


WHOLE, TENTHS, HUNDREDTHS = Style(0), Style(1), Style(2)
LIFT = Style(2, most=1_000)  # a set of ten herbs reaches millions
PERCENT, PROBABILITY = Style(1, scale=100), Style(3, may_be_nought=False)


@dataclass(frozen=True, slots=True)
class Number:
    value: float
    behind: Behind  # the rows that it counts, or is computed from
    style: Style = WHOLE
    bounds: tuple[float, float] | None = None  # of its 95% interval
    remark: str = ""  # where it is not plain how those rows give the number

    def __str__(self) -> str:
        return self.style.beyond(self.value) or self.style.text(self.value)

    @property
    def interval(self) -> str:
        if not self.bounds:
            return ""
        low, high = map(self.style.text, self.bounds)
        return Message("{low} to {high}", low=low, high=high) if low.startswith("−") else f"{low}–{high}"


Cell = str | Number


@dataclass(frozen=True)
class StudyTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @cached_property
    def numeric(self) -> set[int]:
        """The columns of numbers."""
        return {at for row in self.rows for at, cell in enumerate(row) if isinstance(cell, Number) or cell == TOO_FEW}

    @cached_property
    def bounded(self) -> set[int]:
        """The columns that are followed by their intervals."""
        return {at for row in self.rows for at, cell in enumerate(row) if isinstance(cell, Number) and cell.bounds}

    @property
    def notes(self) -> list[str]:
        notes = [self.note] if self.note else []
        if any(TOO_FEW in row for row in self.rows):
            notes.append(Message("A dash stands for a figure that would rest on fewer than {count}.", count=FEWEST))
        return notes


def counted(rows: Rows) -> Number:
    return Number(len(rows), lambda: rows)


def estimated(found: Estimate | None, behind: Behind, style: Style = PERCENT, remark: str = "") -> Cell:
    return Number(found.value, behind, style, (found.low, found.high), remark) if found else TOO_FEW


def count_and_share(hits: int, total: int, behind: Behind) -> list[Cell]:
    """A share never stands without its count."""
    return [Number(hits, behind), estimated(share(hits, total), behind)]
