"""What is put right in a table before its columns are judged: words for nothing, totals and shifted columns."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice

from fangji.normalization_rules.records.cells import LONGEST_WORD, Cells, Kind
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import header_key
from fangji.tasks.sources.options import Shift
from fangji.tasks.sources.tables.json_rows import unpacked
from fangji.tasks.sources.tables.table import TOTAL_ROW, FileRow, FileTable, as_json


def mend(table: FileTable, shifts: Sequence[Shift], cells: Cells) -> Counter[str]:
    """Gives how many cells of each column were emptied."""
    emptied: Counter[str] = Counter()
    for shift in shifts:
        _undo_shift(table, shift)
    means_nothing, opens_totals = cache(lambda text: cells.is_word("empty", text)), cache(cells.opens_totals)
    for row in table.sound_rows:
        for label, text in row.cells.items():
            if len(text) <= LONGEST_WORD and means_nothing(text):
                row.cells[label] = ""
                emptied[label] += 1
            elif text.startswith(("[", "{")):
                row.cells[label] = unpacked(text, cells)
        opening = [text for text in islice(filter(None, row.cells.values()), 3) if len(text) <= LONGEST_WORD]
        if any(map(opens_totals, opening)) and not _names_herbs(row, cells):
            row.fault, row.raw = TOTAL_ROW, as_json(row.cells)
    return emptied


def _names_herbs(row: FileRow, cells: Cells) -> bool:
    return any(cells.read(text).kind in (Kind.HERB, Kind.HERBS) for text in row.cells.values())


def _undo_shift(table: FileTable, shift: Shift) -> None:
    """Move the values back. A row that is left without its own is rejected, with the values that no row owns."""
    file, rows = table.file, table.rows
    spellings = {header_key(label): label for label in table.header}
    if missing := [column for column in shift.columns if header_key(column) not in spellings]:
        raise UserError(f"{file} has no column {missing[0]} to shift: correct the source's `corrections`.")
    if shift.from_row > len(rows):
        raise UserError(f"{file} has {len(rows)} data rows, fewer than from_row: correct the source's `corrections`.")
    columns = [spellings[header_key(column)] for column in shift.columns]
    moved = rows[shift.from_row - 1 :]
    values = [{column: row.cells.pop(column, "") for column in columns} for row in moved]
    for index, row in enumerate(moved):
        if 0 <= index + shift.by < len(moved):
            row.cells.update(values[index + shift.by])
        else:
            row.fault = "lost_in_shift"
            row.raw = as_json({"row": row.cells, "left_over": values[(index + shift.by) % len(moved)]})
