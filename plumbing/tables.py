"""CSV, TSV, xlsx and xls tables, as people and spreadsheets really save them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from fangji.plumbing.atomic import replacing
from fangji.plumbing.discretion import quoted
from fangji.plumbing.documents import read_text
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

SEPARATORS = (",", "\t", ";", "|")
HEADER_WITHIN_ROWS = 30
MAX_LINE, MAX_CELLS_IN_A_ROW = 1_000_000, 16_384  # characters; and the columns of a spreadsheet
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_FORMULA_LIKE = re.compile(r"'*[=+\-@＝＋－＠\t\r]")

Grid = list[list[str]]


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]  # one for every column of the header


@dataclass(frozen=True)
class Table:
    path: Path
    header: tuple[str, ...]
    rows: list[Row]


def header_key(text: str) -> str:
    """What two spellings of one header have in common."""
    return re.sub(r"[\s_\-\[\]【】:*\u200b\ufeff]", "", unicodedata.normalize("NFKC", text)).casefold()


def read_table(
    path: Path,
    known: Collection[str] = (),
    encoding: str | None = "utf-8",
    sheet: str | None = None,
    synonyms: Mapping[str, str] | None = None,
) -> Table:
    """The rows under the header, stripped, without empty rows or repeats of the header.

    The header is the early row with the most `known` names, which come back in their `known` spelling.
    The caller checks that the columns it needs are there.
    """
    grid = read_grid(path, [*known, *(synonyms or {})], encoding, sheet)
    spellings = {header_key(name): name for name in known}
    others = {header_key(word): name for word, name in (synonyms or {}).items()}
    _, start = _find_header(grid, spellings | others)
    if not grid or not any(grid[start]):
        return Table(path, (), [])
    header: list[str] = []
    for column, cell in enumerate(grid[start], 1):
        name = spellings.get(header_key(cell), cell)
        if (meant := others.get(header_key(cell))) and meant not in (*header, *map(header_key, grid[start])):
            name = meant
        if name in header and name in known:
            raise doubled_column(path, start + 1, name)
        header.append(name if name and name not in header else f"{name} (column {column})".strip())
    rows = []
    for number, cells in enumerate(grid[start + 1 :], start + 2):
        if any(cells[len(header) :]):
            raise overlong_row(path, number)
        if any(cells) and cells != grid[start]:
            rows.append(Row(number, dict(zip(header, cells + [""] * len(header), strict=False))))
    return Table(path, tuple(header), rows)


def doubled_column(path: Path, number: int, name: str) -> UserError:
    return UserError(
        Message(
            "{file}, row {row}, has two columns called {name}: remove or rename one.", file=path, row=number, name=name
        )
    )


def overlong_row(path: Path, number: int) -> UserError:
    return UserError(
        Message(
            "{file}, row {row}, has more cells than the header has names: "
            "put quotes around a cell that holds the separator, or name the column.",
            file=path,
            row=number,
        )
    )


def read_grid(
    path: Path, known: Collection[str] = (), encoding: str | None = "utf-8", sheet: str | None = None
) -> Grid:
    """Every row as stripped cells, for a table that may have no header."""
    if is_workbook(path):
        return _read_sheet(path, {header_key(name) for name in known}, sheet)
    return split_text(path, read_text(path, encoding), known)


def is_workbook(path: Path) -> bool:
    """Many programs export plain text under the name .xls."""
    suffix = path.suffix.lower()
    if suffix in (".ods", ".numbers", ".xlsb"):
        raise UserError(
            Message("{file} is in a format that fangji does not read: save it as .xlsx or as “CSV UTF-8”.", file=path)
        )
    if suffix in (".xls", ".et") and path.is_file():
        import xlrd

        return xlrd.inspect_format(str(path)) is not None
    return suffix in (".xlsx", ".xlsm")


def split_text(path: Path, text: str, known: Collection[str] = ()) -> Grid:
    """By the separator that finds the most `known` names, then parts the most rows, then parts them most evenly."""
    keys, lines = {header_key(name) for name in known}, _lines(path, text)

    def fit(separator: str) -> tuple[int, int, int]:
        sample = _split(path, lines, separator, HEADER_WITHIN_ROWS)
        widths = Counter(len(cells) for cells in sample if len(cells) > 1)
        return _find_header(sample, keys)[0][0], widths.total(), max(widths.values(), default=0)

    separators = ("\t", *SEPARATORS) if path.suffix.lower() in (".tsv", ".tab") else SEPARATORS
    grid = _split(path, lines, max(separators, key=fit))
    for number, cells in enumerate(grid, 1):
        if len(cells) > MAX_CELLS_IN_A_ROW:
            raise UserError(f"{path}, row {number}, has over {MAX_CELLS_IN_A_ROW:,} cells: check its line breaks.")
    return grid


def _lines(path: Path, text: str) -> list[str]:
    """With their endings, as `csv` wants them."""
    lines: list[str] = []
    for line in _LINE.finditer(text):
        if line.end() - line.start() > MAX_LINE:
            raise UserError(f"{path}, line {len(lines) + 1}, has over {MAX_LINE:,} characters: check its line breaks.")
        lines.append(line[0])
    return lines


def _split(path: Path, lines: Sequence[str], separator: str, limit: int | None = None) -> Grid:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    grid: Grid = []
    try:
        grid.extend([_unguarded(cell.strip()) for cell in cells] for cells in islice(reader, limit))
        if limit is None and reader.line_num > len(grid):
            # A stray quote swallows the rows after it, which only a strict reading notices.
            grid.clear()
            strict = csv.reader(lines, reader.dialect, strict=True)
            grid.extend([_unguarded(cell.strip()) for cell in cells] for cells in strict)
    except csv.Error as error:
        if limit is None:
            raise UserError(
                Message(
                    "{file}, row {row}, cannot be read ({why}): check its quotes.",
                    file=path,
                    row=len(grid) + 1,
                    why=error,
                )
            ) from None
    return grid


def _read_sheet(path: Path, keys: Collection[str], title: str | None) -> Grid:
    from fangji.plumbing.sheets import read_sheets

    sheets = read_sheets(path, title)
    fits = {sheet.title: _find_header(sheet.top(HEADER_WITHIN_ROWS), keys)[0] for sheet in sheets}
    best = max(sheets, key=lambda sheet: fits[sheet.title])
    alike = [title for title, fit in fits.items() if fit[0] == fits[best.title][0] > 0]
    if len(alike) > 1:
        titles = quoted(", ".join(alike), f"{len(alike)} of them")
        raise UserError(f"{path} has such a table on several sheets ({titles}): keep or name one sheet.")
    return best.grid()


def _find_header(grid: Grid, keys: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the likeliest header row fits (known names, then filled cells), and its index."""
    fits = [
        (len({header_key(cell) for cell in cells}.intersection(keys)), sum(map(bool, cells)))
        for cells in grid[:HEADER_WITHIN_ROWS]
    ]
    # Among rows with no known name, a title has one cell and a header has more.
    start = max(range(len(fits)), key=lambda index: (fits[index][0], min(fits[index][1], 2)), default=0)
    return (fits[start] if fits else (0, 0)), start


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], widths: Sequence[int] = ()
) -> None:
    """Write xlsx, TSV or CSV, by suffix. A spreadsheet opens it rightly, and runs no cell as a formula."""
    if path.suffix.lower() == ".xlsx":
        from fangji.plumbing.workbooks import write_workbook

        write_workbook(path, {"Sheet": chain([header], rows)}, widths)
        return
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerows([cell and _guarded(cell) for cell in cells] for cells in chain([header], rows))


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_LIKE.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA_LIKE.match(cell) else cell
