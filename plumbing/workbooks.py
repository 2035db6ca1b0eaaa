"""xlsx files, read at the cost of their filled cells and written within what the format can hold."""

import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import openpyxl
from openpyxl.cell.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange
from rich.cells import cell_len

from fangji.plumbing.atomic import replacing
from fangji.plumbing.discretion import quoted
from fangji.plumbing.errors import UserError
from fangji.plumbing.terminal import err

MAX_ROWS, MAX_COLUMNS, MAX_CELL = 1_048_576, 16_384, 32_767  # Excel's limits; a cell's is in UTF-16 units
MAX_EMPTY_CELLS = 10_000_000  # among a table's filled rows
MAX_SPANNED_CELLS = 500_000  # under merges and links, in a workbook that is copied: openpyxl makes each of them
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ROWS_MEASURED, _WIDEST = 200, 70  # for a column's width
_WRAPPED, _WRAPPED_AT_TOP = Alignment(wrap_text=True), Alignment(wrap_text=True, vertical="top")
_HEADER_FONT, _HEADER_RULES = Font("Calibri", 11, bold=True), Border(top=Side("medium"), bottom=Side("thin"))


@dataclass
class Sheet:
    """The filled cells of one sheet, as stripped text. A cell that is merged over rows is repeated in each."""

    path: Path
    title: str
    rows: dict[int, dict[int, str]] = field(default_factory=dict)  # by row and column, from 1
    merges: list[CellRange] = field(default_factory=list)
    links: list[CellRange] = field(default_factory=list)
    valueless_formula: str = ""  # the first such cell

    @property
    def width(self) -> int:
        return max((max(cells) for cells in self.rows.values()), default=0)

    def top(self, count: int) -> list[list[str]]:
        """The filled cells of the first rows, which is enough to look for a header."""
        return [list(self.rows.get(number, {}).values()) for number in range(1, count + 1)]

    def grid(self) -> list[list[str]]:
        """Every row down to the last filled one. The filled rows are equally wide, and the others have no cells."""
        if self.valueless_formula:  # a program that writes a formula leaves its value out, and it would read as empty
            raise UserError(
                f"{self.path}, cell {self.valueless_formula}, is a formula with no value: save it from a spreadsheet."
            )
        width = self.width
        if sum(width - len(cells) for cells in self.rows.values()) > MAX_EMPTY_CELLS:
            number = min(number for number, cells in self.rows.items() if width in cells)
            raise UserError(
                f"{self.path}, cell {get_column_letter(width)}{number}, widens the table to over "
                f"{MAX_EMPTY_CELLS:,} empty cells: delete what lies beside the table, or split it."
            )
        grid: list[list[str]] = [[]] * max(self.rows, default=0)
        for number, cells in self.rows.items():
            grid[number - 1] = [cells.get(column, "") for column in range(1, width + 1)]
        return grid


def read_sheets(path: Path, title: str | None = None) -> list[Sheet]:
    """The sheet with this title, or all of them."""
    with _opening(path), closing(openpyxl.load_workbook(path, read_only=True)) as book:
        titles = [page.title for page in book.worksheets]
        if title is not None and title not in titles:
            raise UserError(
                f"{path} has no sheet called {title}: choose one of {quoted(', '.join(titles), 'its own')}."
            )
        if not titles:
            raise UserError(f"{path} has no sheet with cells: give the workbook that holds the table.")
        return [_read_sheet(path, book, page) for page in book.worksheets if title in (None, page.title)]


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, TypeError, ValueError) as error:
        why = quoted(str(error), type(error).__name__)
        raise UserError(f"{path} cannot be opened as a workbook ({why}): save it again as .xlsx.") from None


class _CellParser(WorkSheetParser):  # type: ignore[misc]
    """Yields only the cells that the file lists. openpyxl's public readers also make every cell between them."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        cell["is_formula"] = element.find(FORMULA_TAG) is not None
        return cell


def _read_sheet(path: Path, book: Any, page: Any) -> Sheet:
    sheet = Sheet(path, page.title)
    with page._get_source() as xml:
        parser = _CellParser(xml, page._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        for cell in (cell for _, cells in parser.parse() for cell in cells):
            number, column, value = cell["row"], cell["column"], cell["value"]
            if value is None:
                if cell["is_formula"] and cell["data_type"] == "n" and not sheet.valueless_formula:
                    sheet.valueless_formula = f"{get_column_letter(column)}{number}"
            elif text := str(value).strip():
                if not (0 < number <= MAX_ROWS and column <= MAX_COLUMNS):
                    raise ValueError(f"row {number}, column {column}, is outside a sheet")
                sheet.rows.setdefault(number, {})[column] = text
    if parser.merged_cells:
        sheet.merges = [CellRange(merge.ref) for merge in parser.merged_cells.mergeCell]
    sheet.links = [CellRange(link.ref) for link in parser.hyperlinks.hyperlink]
    _repeat_merged(sheet)
    return sheet


def _repeat_merged(sheet: Sheet) -> None:
    """Put a merge's text in its first column, in each filled row, and drop whatever the merge hides."""
    numbers = sorted(sheet.rows)
    for merge in sheet.merges:
        text = sheet.rows.get(merge.min_row, {}).get(merge.min_col)
        for number in numbers[bisect_left(numbers, merge.min_row) : bisect_right(numbers, merge.max_row)]:
            cells = sheet.rows[number]
            for hidden in [column for column in cells if merge.min_col <= column <= merge.max_col]:
                del cells[hidden]
            if text:
                cells[merge.min_col] = text
    sheet.rows = {number: cells for number in numbers if (cells := sheet.rows[number])}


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
    with _opening(extended.path):
        book = openpyxl.load_workbook(extended.path, data_only=True)  # a formula would be saved without its value
    page = book[extended.title]
    for number, values in added.items():
        for column, value in enumerate(values, width + 1):
            page.cell(number, column, _fitted(value, target, extended.title, number)).data_type = "s"
    with replacing(target) as partial:
        book.save(partial)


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
