"""Which row of a grid is its header, if any is. It stands above the first herbs, unless it is a matrix's."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise, zip_longest
from pathlib import Path

from fangji.normalization_rules.records.cells import Cells, Kind
from fangji.plumbing.tables import HEADER_WITHIN_ROWS, Grid, header_key
from fangji.tasks.sources.labels import Labels
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.tables.json_rows import unpacked
from fangji.tasks.sources.tables.table import HEADER_ROW, USUAL, FileRow, FileTable, as_json, require_compact

_HERBS = (Kind.HERB, Kind.HERBS)
_COLUMNS_TESTED, _ROWS_TESTED = 30, 60
_NO_HEAD = re.compile(r"Unnamed: \d+|\.\.\.\d+")  # as pandas and R write an empty one


def headed(file: Path, grid: Grid, source: SourceOptions, cells: Cells) -> FileTable:
    """With no header, or where the source gives its columns by number, their labels are 1, 2, 3."""
    width = max(map(len, grid), default=0)
    require_compact(file, {number: len(row) for number, row in enumerate(grid, 1) if row}, width)
    start = _HeaderSearch(grid, source, cells).find()
    if start is None or source.is_headerless:
        heads = {str(column): "" for column in range(1, width + 1)}
        rows = _rows(heads, grid, 0)
        for row in rows:
            is_above = start is not None and row.number <= start + 1
            if is_above or sum(USUAL.field_of(cell) is not None for cell in row.cells.values()) > 1:
                row.fault, row.raw = HEADER_ROW, as_json(row.cells)
        return FileTable(file, heads, rows, grid=grid)
    heads = {}
    for column, head in enumerate(_with_upper_level(grid, start, width, cells), 1):
        heads[head if head and head not in heads else f"{head} (column {column})".strip()] = head
    repeated = list(filter(None, grid[start]))
    if len(repeated) == 1 and cells.read(repeated[0]).kind is Kind.FORMULA:
        repeated = []  # the first of many headings, and a later one may be the same
    rows = [row for row in _rows(heads, grid, start + 1) if list(filter(None, row.cells.values())) != repeated]
    return FileTable(file, heads, rows, header_row=start + 1, header_width=len(grid[start]), grid=grid)


def _rows(heads: dict[str, str], grid: Grid, start: int) -> list[FileRow]:
    return [
        FileRow(number, dict(zip_longest(heads, row, fillvalue="")))
        for number, row in enumerate(grid[start:], start + 1)
        if any(row)
    ]


def _with_upper_level(grid: Grid, start: int, width: int, cells: Cells) -> list[str]:
    """A header of two levels may leave a cell empty under 编号 or 主治."""
    heads = ["" if _NO_HEAD.fullmatch(head) else head for head in grid[start]] + [""] * (width - len(grid[start]))
    above = grid[start - 1] if start else []
    if sum(map(bool, above)) > 1:
        for place, upper in enumerate(above):
            if not heads[place] and (USUAL.field_of(upper) or cells.heads(upper)):
                heads[place] = upper
    return heads


class _HeaderSearch:
    def __init__(self, grid: Grid, source: SourceOptions, cells: Cells) -> None:
        self._grid, self._cells, self._labels = grid, cells, Labels(source.labels)
        self._named = set(map(header_key, source.named_headers))
        self._early = list(islice((index for index, row in enumerate(grid) if any(row)), HEADER_WITHIN_ROWS))

    def find(self) -> int | None:
        """The header's index."""
        above: list[int] = []
        for index in self._early:
            row = self._grid[index]
            places = [place for place, text in enumerate(row) if self._holds_herbs(text)]
            if self._heads_a_matrix(index):
                return index
            if not places or self._labelled(row) > 1 or self._is_title(index):
                above.append(index)
            else:
                return self._likeliest(above, places[0])
        return self._likeliest(above, None)

    def _holds_herbs(self, text: str) -> bool:
        return not self._is_label(text) and self._cells.read(unpacked(text, self._cells)).kind in _HERBS

    def _is_label(self, text: str) -> bool:
        return bool(self._labels.field_of(text)) or (not text.isdecimal() and header_key(text) in self._named)

    def _labelled(self, row: Sequence[str]) -> int:
        return len(set(filter(self._is_label, row)))

    def _is_title(self, index: int) -> bool:
        """A title may name herbs too, if a header follows it."""
        later = [other for other in self._early if other > index][:3]
        return sum(map(bool, self._grid[index])) == 1 and any(
            self._labelled(self._grid[other]) or self._heads_a_matrix(other) for other in later
        )

    def _heads_a_matrix(self, index: int) -> bool:
        """It names herbs, and under them stand marks or doses, or the herb's own name where it is used."""
        row = self._grid[index]
        if sum(map(bool, row)) < 2:
            return False
        named = (place for place, text in enumerate(row) if not self._is_label(text) and self._cells.herb_in(text))
        places = list(islice(named, _COLUMNS_TESTED))
        below = [cells for cells in self._grid[index + 1 : index + 1 + _ROWS_TESTED] if any(cells)]
        under = [(row[place], cells[place] if place < len(cells) else "") for cells in below for place in places]
        filled = [(head, text) for head, text in under if text]
        if len(places) < 2:
            return False
        if not filled:
            return any(self._cells.is_word("heads-id", text) or self._is_label(text) for text in row)
        if all(head == text for head, text in filled):
            return any(not text and after for cells in below for text, after in pairwise(cells[places[0] :]))
        return sum(self._holds_herbs(text) for _, text in filled) <= len(filled) / 10

    def _likeliest(self, above: Sequence[int], herb_place: int | None) -> int | None:
        """Of the rows above the first herbs, the one with the most words of a header; else the last that can be."""

        def fit(index: int) -> tuple[bool, int, int]:
            row = self._grid[index]
            words = [text for text in row if self._is_label(text) or (len(text) < 20 and self._cells.heads(text))]
            return self._is_over(row, herb_place), len(words) * (len(words) > 1 or bool(self._labelled(row))), -index

        best = max(above, key=fit, default=None)
        if best is None or fit(best)[1]:
            return best
        if herb_place is None:
            return next((index for index in above if sum(map(bool, self._grid[index])) > 1), above[0])
        return next((index for index in reversed(above) if self._can_head(self._grid[index], herb_place)), None)

    def _is_over(self, row: Sequence[str], herb_place: int | None) -> bool:
        """A title is not, nor is a lone cell where the rows are wide."""
        if herb_place is None:
            return True
        return (
            herb_place < len(row)
            and bool(row[herb_place])
            and (sum(map(bool, row)) > 1 or self._is_label(row[herb_place]))
        )

    def _can_head(self, row: Sequence[str], herb_place: int) -> bool:
        """A row of data whose herbs are missing or unknown has numbers or dates, unless pandas numbered the columns."""
        filled = list(filter(None, row))
        numbers = [text for text in filled if self._cells.read(text).kind in (Kind.NUMBER, Kind.DATE, Kind.DOSE)]
        is_numbered = len(numbers) > 1 and all(map(str.isdecimal, numbers)) and numbers == sorted(set(numbers), key=int)
        if herb_place == 0 and not row[0]:  # the corner over a table's row names
            return len(filled) > 1 and (is_numbered or not numbers)
        if herb_place >= len(row) or not row[herb_place]:
            return False
        return not numbers or (row[herb_place] in numbers and (is_numbered or len(filled) == 1))
