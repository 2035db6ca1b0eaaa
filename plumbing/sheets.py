"""The sheets of an xlsx or xls workbook, read at the cost of their filled cells."""

import io
import struct
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xlrd
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import ARC_STYLE
from openpyxl.xml.functions import fromstring

from fangji.plumbing.discretion import quoted
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384  # Excel's limits
MAX_EMPTY_CELLS = 10_000_000  # among a table's filled rows
MAX_UNPACKED_MB = 1000
# Chinese Excel has formats of its own for dates, such as 6月9日, which a file names only by their number.
_FORMATS = BUILTIN_FORMATS | dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error, struct.error, xlrd.XLRDError, xlrd.compdoc.CompDocError),
    *(SyntaxError, LookupError, TypeError, ValueError, OverflowError, AssertionError),
)


@dataclass
class Sheet:
    """The filled cells of one sheet, as stripped text. A cell that is merged over rows is repeated in each."""

    path: Path
    title: str
    is_hidden: bool = False
    rows: dict[int, dict[int, str]] = field(default_factory=dict)  # by row and column, from 1
    hidden_rows: frozenset[int] = frozenset()  # by a filter, or by hand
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
                Message(
                    "{file}, cell {cell}, is a formula with no value: save it from a spreadsheet.",
                    file=self.path,
                    cell=self.valueless_formula,
                )
            )
        width = self.width
        if sum(width - len(cells) for cells in self.rows.values()) > MAX_EMPTY_CELLS:
            number = min(number for number, cells in self.rows.items() if width in cells)
            raise UserError(
                Message(
                    "{file}, cell {cell}, widens the table to over {most:,} empty cells: "
                    "delete what lies beside the table, or split it.",
                    file=self.path,
                    cell=f"{get_column_letter(width)}{number}",
                    most=MAX_EMPTY_CELLS,
                )
            )
        grid: list[list[str]] = [[]] * max(self.rows, default=0)
        for number, cells in self.rows.items():
            grid[number - 1] = [cells.get(column, "") for column in range(1, width + 1)]
        return grid


def read_sheets(path: Path, title: str | None = None) -> list[Sheet]:
    """The sheet with this title, or all of them."""
    with opening(path):
        sheets = _read_xls(path) if xlrd.inspect_format(str(path)) == "xls" else _read_xlsx(path)
    titles = [sheet.title for sheet in sheets]
    if title is not None and title not in titles:
        raise UserError(f"{path} has no sheet called {title}: choose one of {quoted(', '.join(titles), 'its own')}.")
    if not titles:
        raise UserError(f"{path} has no sheet with cells: give the workbook that holds the table.")
    return [_with_merges_repeated(sheet) for sheet in sheets if title in (None, sheet.title)]


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turn what the libraries raise for a damaged workbook into a sentence."""
    try:
        yield
    except _DAMAGE as error:
        why = quoted(str(error), type(error).__name__)
        raise UserError(
            Message("{file} cannot be opened as a workbook ({why}): save it again as .xlsx.", file=path, why=why)
        ) from None


class _CellParser(WorkSheetParser):  # type: ignore[misc]
    """Yields only the cells that the file lists. openpyxl's public readers also make every cell between them."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        cell["is_formula"] = element.find(FORMULA_TAG) is not None
        return cell


def _read_xlsx(path: Path) -> list[Sheet]:
    """Without its fonts, fills and borders, which many programs write in ways that openpyxl rejects."""
    with path.open("rb") as file:
        package = ExcelReader(file, read_only=True, keep_links=False)
        if sum(part.file_size for part in package.archive.infolist()) > MAX_UNPACKED_MB * 2**20:
            raise UserError(Message("{file} unpacks to over {size} MB: split it.", file=path, size=MAX_UNPACKED_MB))
        package.read_manifest()
        package.read_strings()
        package.read_workbook()
        formats = _number_formats(package)
        dates = {style for style, code in enumerate(formats) if is_date_format(code)}
        durations = {style for style, code in enumerate(formats) if is_timedelta_format(code)}
        sheets = []
        for entry, part in package.parser.find_sheets():
            if part.target in package.valid_files and "chartsheet" not in part.Type:
                with package.archive.open(part.target) as xml:
                    parser = _CellParser(xml, package.shared_strings, True, package.wb.epoch, dates, durations)
                    sheets.append(_parsed(Sheet(path, entry.name, entry.state != "visible"), parser))
        return sheets


def _number_formats(package: Any) -> list[str]:
    """That of each style."""
    if ARC_STYLE not in package.valid_files:
        return []
    styles = fromstring(package.archive.read(ARC_STYLE))
    own = {int(node.get("numFmtId")): node.get("formatCode") for node in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = _FORMATS | own
    return [codes.get(int(node.get("numFmtId", 0)), "General") for node in styles.iterfind("{*}cellXfs/{*}xf")]


def _parsed(sheet: Sheet, parser: _CellParser) -> Sheet:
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
    sheet.hidden_rows = frozenset(
        int(number) for number, row in parser.row_dimensions.items() if row.get("hidden") in ("1", "true")
    )
    return sheet


def _read_xls(path: Path) -> list[Sheet]:
    """The format ends at 65,536 rows of 256 columns, which bounds the memory."""
    book = xlrd.open_workbook(str(path), logfile=io.StringIO(), formatting_info=True, ragged_rows=True)
    sheets = []
    for page in book.sheets():
        sheet = Sheet(path, page.name, is_hidden=bool(page.visibility))
        for number, cells in enumerate(page.get_rows(), 1):
            texts = (_xls_text(cell, book.datemode) for cell in cells)
            if filled := {column: text for column, text in enumerate(texts, 1) if text}:
                sheet.rows[number] = filled
        sheet.merges = [
            CellRange(min_row=top + 1, max_row=bottom, min_col=left + 1, max_col=right)
            for top, bottom, left, right in page.merged_cells
        ]
        sheet.hidden_rows = frozenset(index + 1 for index, row in page.rowinfo_map.items() if row.hidden)
        sheets.append(sheet)
    return sheets


def _xls_text(cell: Any, datemode: int) -> str:
    """As the same cell reads in an xlsx file."""
    if cell.ctype == xlrd.XL_CELL_DATE:
        return str(xlrd.xldate_as_datetime(cell.value, datemode))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return str(bool(cell.value))
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code[cell.value])
    if cell.ctype == xlrd.XL_CELL_NUMBER:
        return str(cell.value).removesuffix(".0")
    return str(cell.value).strip()


def _with_merges_repeated(sheet: Sheet) -> Sheet:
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
    return sheet
