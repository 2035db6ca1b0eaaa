"""xlsx files, written within what the format can hold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import chain, islice, repeat, zip_longest
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from openpyxl.cell.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from rich.cells import cell_len

from fangji.plumbing.atomic import replacing
from fangji.plumbing.errors import UserError
from fangji.plumbing.sheets import MAX_COLUMNS, MAX_ROWS, Sheet, opening
from fangji.plumbing.terminal import err

MAX_CELL = 32_767  # Excel's limit, in UTF-16 units
MAX_SPANNED_CELLS = 500_000  # under merges and links, in a workbook that is copied: openpyxl makes each of them
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,8})(?:\.[0-9]*[1-9])?")  # that a spreadsheet shows as it is written
_ROWS_MEASURED, _WIDEST, _MARGIN = 200, 60, 3  # for a column's width
_LINE, _TALLEST = 16, 409  # a row's height, in points
_HEADER_FONT, _HEADER_RULES = Font("Calibri", 11, bold=True), Border(top=Side("medium"), bottom=Side("thin"))


class Formatted(NamedTuple):
    """A number with Excel's format for it, such as 0.0. It needs a sheet with `widths` or `fit`."""

    value: float
    format: str


def write_workbook(
    path: Path, sheets: Mapping[str, Iterable[Sequence[object]]], widths: Sequence[int] = (), *, fit: bool = False
) -> None:
    """A row at a time, with every text kept as text.

    With the columns' `widths`, text wraps under a fixed header. `fit` lays each sheet out by its own first rows.
    """
    book = openpyxl.Workbook(write_only=True)
    for title, given in sheets.items():
        rows = iter(given)
        first = list(islice(rows, _ROWS_MEASURED))
        columns = _fitting_columns(first) if fit else [_Column(width) for width in widths]
        with closing(book.create_sheet(title)) as page:
            _write_sheet(path, page, chain(first, rows), columns)
    with replacing(path) as partial:
        book.save(partial)


class _Column(NamedTuple):
    width: int  # in Excel's unit, a digit's width; a Chinese character takes two
    horizontal: str | None = None
    indent: int = 0


def _fitting_columns(rows: Sequence[Sequence[object]]) -> list[_Column]:
    """A header or a dash stands right above numbers, and text keeps its distance from the numbers before it."""
    by_column = list(zip_longest(*rows))
    widest = _WIDEST if len(by_column) > 2 else 2 * _WIDEST
    columns: list[_Column] = []
    for cells in by_column:
        texts = (f"{cell.value:,.3f}" if isinstance(cell, Formatted) else str(cell or "") for cell in cells)
        width = min(widest, _MARGIN + max(cell_len(text[:widest]) for text in texts))
        if any(isinstance(cell, Formatted) or type(cell) in (int, float) for cell in cells):
            columns.append(_Column(width, "right"))
        else:
            columns.append(_Column(width, "left", indent=int(bool(columns) and columns[-1].horizontal == "right")))
    return columns


def _write_sheet(path: Path, page: Any, rows: Iterable[Sequence[object]], columns: Sequence[_Column]) -> None:
    for place, column in enumerate(columns, 1):
        page.column_dimensions[get_column_letter(place)].width = column.width
    if columns:
        page.freeze_panes = "A2"

    @cache  # openpyxl takes longer to look a style up than to write a cell
    def style(column: _Column, number_format: str, is_header: bool) -> object:
        cell = WriteOnlyCell(page)
        cell.alignment = Alignment(column.horizontal, "top", wrap_text=True, indent=column.indent)
        cell.number_format = number_format
        if is_header:
            cell.font, cell.border = _HEADER_FONT, _HEADER_RULES
        return cell._style

    def written(value: object, number: int, column: _Column | None) -> object:
        if isinstance(value, str):
            cell, number_format = WriteOnlyCell(page, _fitted(value, path, page.title, number)), "General"
            cell.data_type = "s"
        elif isinstance(value, Formatted):
            cell, number_format = WriteOnlyCell(page, value.value), value.format
        elif column and isinstance(value, int | float):
            cell, number_format = WriteOnlyCell(page, value), "General"
        else:
            return value
        if column:
            cell._style = style(column, number_format, number == 1)
        return cell

    for number, cells in enumerate(rows, 1):
        _require_room(path, number, len(cells))
        if (lines := _lines_needed(cells, columns)) > 1:  # not every spreadsheet grows a row as it opens the file
            page.row_dimensions[number].height = min(_TALLEST, _LINE * lines)
        placed = zip(cells, chain(columns, repeat(None)), strict=False)
        page.append([written(value, number, column) for value, column in placed])
        page.row_dimensions.pop(number, None)


def _lines_needed(cells: Sequence[object], columns: Sequence[_Column]) -> int:
    needed = 1
    for cell, column in zip(cells, columns, strict=False):
        room = max(1, column.width - _MARGIN)
        if isinstance(cell, str) and (2 * len(cell) > room or "\n" in cell):
            needed = max(needed, sum(ceil(cell_len(line) / room) or 1 for line in cell.split("\n")))
    return needed


def copy_workbook(sheets: Sequence[Sheet], extended: Sheet, added: Mapping[int, Sequence[str]], target: Path) -> None:
    """Copy the workbook that has these `sheets`, with more cells to the right of one sheet's table, by row number."""
    spans = [span for sheet in sheets for span in (*sheet.merges, *sheet.links)]
    if sum(span.size["rows"] * span.size["columns"] for span in spans) > MAX_SPANNED_CELLS:
        raise UserError(
            f"{extended.path} has over {MAX_SPANNED_CELLS:,} merged or linked cells, too many to copy: "
            "unmerge them, or save the table as “CSV UTF-8”."
        )
    first, last = min(added), max(added)
    in_the_way = [merge.max_col for merge in extended.merges if merge.max_row >= first and merge.min_row <= last]
    width = max([extended.width, *in_the_way])
    _require_room(target, last, width + max(map(len, added.values())))
    book = _loaded(sheets)
    page = book[extended.title]
    for number, values in added.items():
        for column, value in enumerate(values, width + 1):
            page.cell(number, column, _fitted(value, target, extended.title, number)).data_type = "s"
    with replacing(target) as partial:
        book.save(partial)


def _loaded(sheets: Sequence[Sheet]) -> Any:
    """Their workbook with its styles; or only its text, if it is an xls file or openpyxl rejects those."""
    path = sheets[0].path
    with suppress(UserError), opening(path), path.open("rb") as file:
        return openpyxl.load_workbook(file, data_only=True)  # a formula would be saved without its value
    book = openpyxl.Workbook()
    book.remove(book.active)
    for sheet in sheets:
        page = book.create_sheet(sheet.title)
        page.sheet_state = "hidden" if sheet.is_hidden else "visible"
        for number, cells in sheet.rows.items():
            for column, text in cells.items():
                if _NUMBER.fullmatch(text):
                    page.cell(number, column, float(text))
                else:
                    page.cell(number, column, _fitted(text, path, sheet.title, number)).data_type = "s"
    return book


def _require_room(path: Path, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise UserError(
            f"{path.name} would pass a sheet's {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns: use CSV, or fewer."
        )


def _fitted(text: str, path: Path, title: str, number: int) -> str:
    """The text as a cell can hold it. A cut is marked in the cell, and reported."""
    text = _NOT_XML.sub("\ufffd", text)
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL:
        return text
    err.print(f"{path.name}, sheet {title}, row {number}: a cell of {len(text):,} characters is cut to Excel's limit.")
    mark = f"… [cut from {len(text):,} characters]"
    return units[: 2 * (MAX_CELL - len(mark))].decode("utf-16-le", "ignore") + mark
