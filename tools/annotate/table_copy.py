"""A user's table with more columns, and all else as it was: titles, empty rows, other sheets, numbers and dates."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fangji.plumbing.atomic import replacing
from fangji.plumbing.tables import header_key, read_grid, write_table
from fangji.tasks.sources.rows import TableReading
from fangji.tasks.sources.table_files import JSON_SUFFIXES


def copy_with_columns(
    path: Path,
    reading: TableReading,
    target: Path,
    header: Sequence[str],
    cells: Mapping[int, Sequence[str]],
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> None:
    """`cells` go by row number."""
    keys = {header_key(label) for label in reading.columns if "(column" not in label and not label.isdecimal()}
    if path.suffix.lower() in (*JSON_SUFFIXES, ".parquet"):
        listed = (row for written in reading.prescriptions for row in written.rows)
        write_table(
            target,
            [*reading.header, *header],
            ([*(row.cells.get(label, "") for label in reading.header), *cells[row.number]] for row in listed),
        )
        return

    def header_number(rows: Iterable[Sequence[object]]) -> int:
        found = (n for n, row in enumerate(rows, 1) if keys <= {header_key(str(cell)) for cell in row})
        return next(found, 0) if keys else 0

    if target.suffix != ".xlsx":
        grid = read_grid(path, reading.header, encoding)
        added, width = {**cells, header_number(grid): header}, len(reading.header)
        rows = [[*(row + [""] * width)[:width], *added[n]] if n in added else row for n, row in enumerate(grid, 1)]
        write_table(target, rows[0], rows[1:])
        return

    import openpyxl

    book = openpyxl.load_workbook(path, data_only=True)  # a formula would be saved without its value
    pages = [book[sheet]] if sheet else book.worksheets
    page, start = next((page, start) for page in pages if (start := header_number(page.values)) or not keys)
    width = page.max_column
    for number, values in ({**cells, start: header} if start else cells).items():
        for column, value in enumerate(values, width + 1):
            page.cell(number, column, value).data_type = "s"
    with replacing(target) as partial:
        book.save(partial)
