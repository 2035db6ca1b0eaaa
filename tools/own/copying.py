"""A user's table with more columns, and all else as it was: titles, empty rows, other sheets, numbers and dates."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from fangji.plumbing.tables import is_workbook, write_table
from fangji.tasks.sources.tables.table import HEADER_ROW, FileTable


def copy_with_columns(
    table: FileTable, target: Path, header: Sequence[str], cells: Mapping[int, Sequence[str]]
) -> None:
    """`cells` go by row number. JSON objects, and a table that lay on its side, are written as they were read."""
    if table.is_turned or not table.grid:
        rows = (
            [*(row.cells.get(label, "") for label in table.header), *cells.get(row.number, ())] for row in table.rows
        )
        write_table(target, [*table.header, *header], rows)
        return
    header_row = table.header_row or max((row.number for row in table.rows[:30] if row.fault == HEADER_ROW), default=0)
    added = {**cells, header_row: header} if header_row else cells
    if is_workbook(table.file):
        from fangji.plumbing.sheets import read_sheets
        from fangji.plumbing.workbooks import copy_workbook

        sheets = read_sheets(table.file)
        copy_workbook(sheets, next(sheet for sheet in sheets if sheet.title == table.sheet), added, target)
        return
    width = len(table.header)
    first, *rest = (
        [*row, *[""] * (width - len(row)), *added[number]] if number in added else row
        for number, row in enumerate(table.grid, 1)
    )
    write_table(target, first, rest)
