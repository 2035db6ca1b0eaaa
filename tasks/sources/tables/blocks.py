"""Prescriptions of several rows that no column tells apart: what starts each is a heading, an empty row or a 1."""

from itertools import pairwise

from fangji.normalization_rules.records.cells import Kind
from fangji.tasks.sources.tables.shape import Layout
from fangji.tasks.sources.tables.table import Column


def headings(layout: Layout, herbs: Column, doses: Column | None) -> dict[int, str]:
    """By row number, the names that stand in the herbs' own column, each above its herbs: 小柴胡汤, or 方2."""
    if any(column.heads in ("prescription", "id") for column in layout.columns):
        return {}  # a formula among herbs with ids is an ingredient, as 六一散 often is
    found = {}
    numbers = {row.number for row in layout.rows}
    for row, under in pairwise(layout.rows):
        text = row.cells.get(herbs.label, "")
        if sum(map(bool, row.cells.values())) > 1 or herbs.cell(under.cells.get(herbs.label, "")).kind is not Kind.HERB:
            continue
        kind, stands_apart = herbs.cell(text).kind, doses is not None or row.number - 1 not in numbers
        if (kind is Kind.FORMULA and stands_apart) or (kind in (Kind.TEXT, Kind.NUMBER) and text[-1].isdecimal()):
            found[row.number] = text
    return found


def block_starts(layout: Layout, heading_rows: frozenset[int]) -> list[bool]:
    """For each row but the first, whether it starts a prescription."""
    for column in layout.columns:
        if column.heads in ("id", "row-number") and column.texts.count("1") > 1:
            return [text == "1" for text in column.texts[1:]]
    if heading_rows:
        return [row.number in heading_rows for row in layout.rows[1:]]
    return [row.number > above.number + 1 for above, row in pairwise(layout.rows)]


def wrapped_rows(layout: Layout, herbs: list[Column]) -> frozenset[int]:
    """Rows that go on with the herbs of a full row above, as on a printed form with four herbs a line."""
    ids = next((column for column in layout.columns if column.heads in ("prescription", "id", "row-number")), None)
    if ids is None or len(herbs) < 2:
        return frozenset()
    wrapped = set()
    for above, row in pairwise(layout.rows):
        names = [{one.cells.get(column.label, "") for column in herbs} for one in (above, row)]
        if (
            row.cells.get(ids.label, "") in ("", above.cells.get(ids.label, ""))
            and "" not in names[0]
            and not names[0] & names[1]
        ):
            wrapped.add(row.number)
    return frozenset(wrapped if 4 * len(wrapped) > len(layout.rows) else ())
