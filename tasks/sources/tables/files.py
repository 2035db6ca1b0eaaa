"""A file's tables: one for a text file, and one for each sheet of a workbook or each list in a JSON document."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fangji.normalization_rules.records.cells import Cells
from fangji.plumbing.discretion import quoted
from fangji.plumbing.documents import decode_file
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import Grid, is_workbook, split_text
from fangji.tasks.sources.labels import Labels
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.tables.headers import headed
from fangji.tasks.sources.tables.json_rows import Values, joined, json_row, json_values, parquet_values
from fangji.tasks.sources.tables.table import FileTable, require_compact

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Part:
    """A table that is not opened yet, since a fault in one sheet must not keep the others from being read."""

    title: str
    rows: int
    open: Callable[[], FileTable]


def parts_of(file: Path, source: SourceOptions, cells: Cells) -> list[Part]:
    """Those that hold anything. A hidden sheet counts only if it is named, or if there is no other."""
    suffix = file.suffix.lower()
    if suffix == ".parquet":
        return _json_parts(file, {"": parquet_values(file)}, source, cells)
    if is_workbook(file):
        return _sheets(file, source, cells)
    text, encoding = decode_file(file, source.encoding)
    if suffix in JSON_SUFFIXES:
        return _json_parts(file, json_values(file, text, Labels(source.labels)), source, cells)
    if suffix == ".xls" and text.lstrip().startswith("<"):
        grid = _html_grid(text)
    else:
        grid = split_text(file, text, [*Labels(source.labels).known, *source.named_headers])
    return [Part("", len(grid), lambda: replace(headed(file, grid, source, cells), encoding=encoding))]


def _html_grid(text: str) -> Grid:
    """Hospital systems often export a web page under the name .xls. Its longest table is the one."""
    from bs4 import BeautifulSoup

    from fangji.tasks.sources.markup import grid_of

    return max((list(grid_of(table)) for table in BeautifulSoup(text, "lxml").select("table")), key=len, default=[])


def _sheets(file: Path, source: SourceOptions, cells: Cells) -> list[Part]:
    from fangji.plumbing.sheets import Sheet, read_sheets

    def table_in(sheet: Sheet) -> FileTable:
        return replace(headed(file, sheet.grid(), source, cells), sheet=sheet.title, hidden_rows=sheet.hidden_rows)

    filled = [sheet for sheet in read_sheets(file, source.sheet) if sheet.rows]
    visible = [sheet for sheet in filled if not sheet.is_hidden]
    return [Part(sheet.title, len(sheet.rows), partial(table_in, sheet)) for sheet in visible or filled]


def _json_parts(file: Path, lists: dict[str, Values], source: SourceOptions, cells: Cells) -> list[Part]:
    if source.sheet is not None and len(lists) > 1:
        if source.sheet not in lists:
            raise UserError(f"{file} has no list called {source.sheet}: choose one of {quoted(', '.join(lists))}.")
        lists = {source.sheet: lists[source.sheet]}
    return [
        Part(key, len(values), partial(_json_table, file, key, values, source, cells)) for key, values in lists.items()
    ]


def _json_table(file: Path, key: str, values: Values, source: SourceOptions, cells: Cells) -> FileTable:
    if not any(isinstance(value, dict) for _, value in values):  # rows of cells, or a text for each prescription
        grid: Grid = [[]] * max((number for number, _ in values), default=0)
        for number, value in values:
            row = value if isinstance(value, list) else [value]
            grid[number - 1] = [joined(cell if isinstance(cell, list) else [cell]) for cell in row]
        return replace(headed(file, grid, source, cells), sheet=key)
    labels = Labels(source.labels)
    rows = [json_row(number, value, labels, cells) for number, value in values]
    heads = {label: label for row in rows for label in row.cells}
    require_compact(file, {row.number: len(row.cells) for row in rows}, len(heads))
    return FileTable(file, heads, rows, sheet=key)
