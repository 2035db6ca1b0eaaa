"""Tables that lie on their side, with a column for each prescription."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from fangji.normalization_rules.records.cells import Kind
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.tables.headers import headed
from fangji.tasks.sources.tables.herb_columns import holds_herbs, is_single, stem
from fangji.tasks.sources.tables.matrices import holds_marks
from fangji.tasks.sources.tables.shape import Layout
from fangji.tasks.sources.tables.table import Column, FileTable

MOST_ROWS = 16_384  # which become columns
LONGEST_LIST = 80  # herbs down one column


def is_on_its_side(layout: Layout) -> bool:
    if layout.chosen or layout.table.is_turned or not 0 < len(layout.table.grid) <= MOST_ROWS:
        return False
    unlabelled = (column for column in layout.columns if layout.labels.field_of(column.head) in (None, "composition"))
    if not (herbs := [column for column in unlabelled if holds_herbs(column)]):
        return False
    return _lists_run_down(layout, herbs) if len(herbs) > 1 else _is_turned_matrix(layout, herbs[0])


def _is_turned_matrix(layout: Layout, herbs: Column) -> bool:
    """Each herb has one row, and several columns mark some of them."""
    later = layout.columns[herbs.place + 1 :]
    headed_freely = [
        column for column in later if column.head and column.heads in ("", "id", "prescription", "patient")
    ]
    marks = [column for column in headed_freely if column.sample and holds_marks(layout, column)]
    texts = [text for column in marks for text in column.texts]
    has_gaps = sum(map(layout.cells.is_absent, texts)) >= len(texts) / 10
    return len(marks) > 1 and has_gaps and is_single(herbs) and len(set(herbs.texts)) > 0.9 * len(herbs.texts)


def _lists_run_down(layout: Layout, herbs: Sequence[Column]) -> bool:
    """A prescription has each herb once, and no empty cell before its last. In doubt, the headers may name them."""
    if not 1 < len(layout.rows) <= LONGEST_LIST or all(column.heads in ("herb", "part") for column in herbs):
        return False
    if any(column.share(Kind.HERBS) > 0.5 for column in herbs):
        return False
    down = sum(_count_oddities(column.texts) for column in herbs)
    across = sum(map(_count_oddities, zip(*(column.texts for column in herbs), strict=True)))
    if 2 * sum(_heads_a_prescription(layout, column) for column in herbs if column.head) > len(herbs):
        return down <= across
    return across > 10 * (down + 1)


def _heads_a_prescription(layout: Layout, column: Column) -> bool:
    word = stem(column)
    return layout.cells.read(column.head).kind is Kind.FORMULA or layout.cells.is_word("formula-end", word[-1:])


def _count_oddities(line: Sequence[str]) -> int:
    """Herbs that come again, and empty cells with a filled one after them."""
    filled = list(filter(None, line))
    return len(filled) - len(set(filled)) + sum(not text and bool(after) for text, after in pairwise(line))


def turned(layout: Layout, source: SourceOptions) -> FileTable:
    table = layout.table
    grid = [list(column) for column in zip_longest(*table.grid[max(table.header_row - 1, 0) :], fillvalue="")]
    upright = headed(table.file, grid, source, layout.cells)
    return replace(
        upright, sheet=table.sheet, encoding=table.encoding, header_row=table.header_row or 1, is_turned=True
    )
