"""xlsx files, written within what the format can hold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import chain, islice, repeat, zip_longest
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
_ROWS_MEASURED, _WIDEST = 200, 70  # for a column's width
_WRAPPED, _WRAPPED_AT_TOP = Alignment(wrap_text=True), Alignment(wrap_text=True, vertical="top")
_HEADER_FONT, _HEADER_RULES = Font("Calibri", 11, bold=True), Border(top=Side("medium"), bottom=Side("thin"))


class Formatted(NamedTuple):
    """A number with Excel's format for it, such as 0.0."""

    value: float
    format: str


def write_workbook(
    path: Path, sheets: Mapping[str, Iterable[Sequence[object]]], widths: Sequence[int] = (), *, fit: bool = False
) -> None:
    """A row at a time, with every text kept as text.

    With the columns' `widths`, text wraps under a fixed header. `fit` finds each sheet's widths from its first rows.
    """
    book = openpyxl.Workbook(write_only=True)
    for title, given in sheets.items():
        rows = iter(given)
        first = list(islice(rows, _ROWS_MEASURED))
        with closing(book.create_sheet(title)) as page:
            _write_sheet(path, page, chain(first, rows), _fitting_widths(first) if fit else widths, fit)
    with replacing(path) as partial:
        book.save(partial)


def _write_sheet(path: Path, page: Any, rows: Iterable[Sequence[object]], widths: Sequence[int], fit: bool) -> None:
    for column, width in enumerate(widths, 1):
        page.column_dimensions[get_column_letter(column)].width = width
    if widths:
        page.freeze_panes = "A2"

    def written(value: object, number: int, width: int | None) -> object:
        if isinstance(value, Formatted):
            cell = WriteOnlyCell(page, value.value)
            cell.number_format = value.format
            return cell
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(page, _fitted(value, path, page.title, number))
        cell.data_type = "s"
        if width and number == 1:
            cell.font, cell.border = _HEADER_FONT, _HEADER_RULES
        if width and not fit:
            cell.alignment = _WRAPPED_AT_TOP
        elif width and cell_len(value) > width:  # a style is slow to set, and such sheets may be long
            cell.alignment = _WRAPPED
        return cell

    for number, cells in enumerate(rows, 1):
        _require_room(path, number, len(cells))
        sized = zip(cells, chain(widths, repeat(None)), strict=False)
        page.append([written(value, number, width) for value, width in sized])


def _fitting_widths(rows: Sequence[Sequence[object]]) -> list[int]:
    """In Excel's unit, a digit's width. A Chinese character takes two."""

    def width(value: object) -> int:
        if isinstance(value, Formatted):
            return len(f"{value.value:,.3f}")
        return cell_len("" if value is None else str(value)[:_WIDEST])

    return [min(_WIDEST, 2 + max(map(width, column))) for column in zip_longest(*rows)]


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
