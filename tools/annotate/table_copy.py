"""A user's table with more columns, and all else as it was: titles, empty rows, other sheets, numbers and dates."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fangji.plumbing.atomic import replacing
from fangji.plumbing.tables import Table, header_key, read_grid, write_table


def copy_with_columns(
    table: Table,
    columns: Sequence[str],
    target: Path,
    header: Sequence[str],
    cells: Mapping[int, Sequence[str]],
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> None:
    """`columns` are known to be in the table's header, and `cells` go by row number."""
    keys = {header_key(column) for column in columns}

    def header_number(rows: Iterable[Sequence[object]]) -> int:
        found = (n for n, row in enumerate(rows, 1) if keys <= {header_key(str(cell)) for cell in row})
        return next(found, 0)

    if target.suffix != ".xlsx":
        grid = read_grid(table.path, table.header, encoding)
        added, width = {**cells, header_number(grid): header}, len(table.header)
        rows = [[*(row + [""] * width)[:width], *added[n]] if n in added else row for n, row in enumerate(grid, 1)]
        write_table(target, rows[0], rows[1:])
        return

    import openpyxl

    book = openpyxl.load_workbook(table.path)
    pages = [book[sheet]] if sheet else book.worksheets
    page, start = next((page, start) for page in pages if (start := header_number(page.values)))
    width = page.max_column
    for number, values in {**cells, start: header}.items():
        for column, value in enumerate(values, width + 1):
            page.cell(number, column, value).data_type = "s"
    with replacing(target) as partial:
        book.save(partial)
