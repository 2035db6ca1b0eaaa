"""Which of a workbook's sheets, or of a JSON document's lists, holds the prescriptions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fangji.normalization_rules.records.cells import Cells
from fangji.plumbing.discretion import quoted
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import header_key
from fangji.tasks.sources.labels import Labels
from fangji.tasks.sources.tables.files import Part
from fangji.tasks.sources.tables.table import (
    USUAL,
    FileTable,
    NoPrescriptionsError,
    UnclearTableError,
    spread,
)
from fangji.tasks.sources.tables.written import TableReading

FAR_FEWER = 5  # a sheet with this many times fewer prescriptions than another is an example or a note


Reader = Callable[[FileTable], TableReading]


def read_likeliest(file: Path, parts: Sequence[Part], read: Reader, labels: Labels, cells: Cells) -> TableReading:
    """Of the sheets that hold prescriptions, the one whose title or headers say so. Between two alike, it asks."""
    titles = [part.title for part in parts]
    tried = [_Attempt(part, read, labels, cells) for part in parts]
    most = max(attempt.size for attempt in tried)
    likely = [attempt for attempt in tried if FAR_FEWER * attempt.size >= most]
    best = max(likely, key=lambda attempt: attempt.fit)
    others = [attempt for attempt in tried if attempt is not best and attempt.size]
    rivals = [
        other for other in others if other.heads == best.heads != [] or (other in likely and other.fit == best.fit)
    ]
    if rivals:
        alike = [attempt.title for attempt in tried if attempt is best or attempt in rivals]
        raise UnclearTableError(
            Message(
                "{file} has such a table on several sheets ({sheets}): name one with `sheet` (--sheet).",
                file=file,
                sheets=quoted(", ".join(alike), f"{len(alike)} of them"),
            ),
            sheets=titles,
        )
    if isinstance(best.outcome, UserError):
        raise UnclearTableError(best.outcome.args[0], getattr(best.outcome, "table", None), titles)
    notes = [Message("The table is the sheet {sheet}.", sheet=quoted(best.title, str(tried.index(best) + 1)))]
    if others:
        named = quoted(", ".join(other.title for other in others), f"{len(others)} of them")
        notes.append(Message("These sheets may hold prescriptions too, and are not read: {sheets}.", sheets=named))
    return replace(best.outcome, notes=[*notes, *best.outcome.notes], sheets=titles)


class _Attempt:
    """How one sheet reads."""

    def __init__(self, part: Part, read: Reader, labels: Labels, cells: Cells) -> None:
        self.title, self.size = part.title, part.rows  # about how many prescriptions it has
        self.heads: list[str] = []
        self.outcome: TableReading | UserError
        try:
            table = part.open()
            self.heads = [header_key(head) for head in table.heads.values() if head]
            self.outcome = read(table)
            self.size = _count_prescriptions(self.outcome, cells)
        except UserError as error:
            self.outcome = error
            self.size *= not isinstance(error, NoPrescriptionsError)
        fields = set(map(labels.field_of, self.heads)) - {None}
        # A sheet called 处方 has prescriptions, but one called 中药 may be about the herbs.
        is_so_titled = USUAL.field_of(part.title) == "composition" and cells.heads(part.title) != "herb"
        self.fit = is_so_titled, len(fields)


def _count_prescriptions(reading: TableReading, cells: Cells) -> int:
    """Those of several herbs, judged from a sample; and at least 1, if there is any."""
    sample = [cells.read(written.entry.get("composition", "")).herbs for written in spread(reading.prescriptions, 50)]
    several = sum(len(herbs) > 1 for herbs in sample)
    return max(several * len(reading.prescriptions) // len(sample), 1) if any(sample) else 0
