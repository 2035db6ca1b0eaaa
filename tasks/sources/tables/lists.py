"""Tables whose cells name the herbs: a list in one cell, or one herb a cell with its dose and unit beside it."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from fangji.normalization_rules.records.cells import Cells, Kind
from fangji.plumbing.messages import Message
from fangji.tasks.sources.tables.blocks import headings, wrapped_rows
from fangji.tasks.sources.tables.doses import DoseReader, dose_column, holds_amounts, holds_units, weighed
from fangji.tasks.sources.tables.herb_columns import is_single
from fangji.tasks.sources.tables.shape import Layout, Shape
from fangji.tasks.sources.tables.table import Column, FileRow, listed

_BETWEEN_ENTRIES = re.compile(r"\s*[、,，;；|/]\s*|\s+")
_NUMBER_BEFORE_NAME = re.compile(r"\d{1,2}(?:\s+|[.、)）]\s*)(?=\D)")


class Slot(NamedTuple):
    """The columns that make one entry."""

    composition: Column
    dose: Column | None = None
    unit: Column | None = None
    processing: Column | None = None


def read_lists(layout: Layout, columns: list[Column]) -> Shape:
    if len(columns) == 1 and not _has_one_herb_a_row(layout, columns[0]):
        return _read_one_list(layout, columns[0])
    slots, doses = _slots(layout, columns), DoseReader(layout.table, layout.cells)
    below = _doses_below(layout, columns)
    dose_rows = frozenset(row.number for row in below.values())
    single = columns[0] if len(columns) == 1 else None
    names = headings(layout, single, slots[0].dose) if single else {}
    units = {slot: _unit_of(slot.dose, layout.cells) for slot in slots}

    def entry(row: FileRow, slot: Slot) -> str:
        herb, _, unit, processing = (row.cells.get(column.label, "") if column else "" for column in slot)
        if layout.cells.is_absent(herb) or row.number in dose_rows or row.number in names:
            return ""
        if row.number in below:
            dose = doses.read(below[row.number], slot.composition.label)
        else:
            dose = doses.read(row, slot.dose.label) if slot.dose else ""
        return weighed(_without_numbering(herb, slot.composition), dose, unit or units[slot], processing)

    parts = {row.number: "\n".join(filter(None, (entry(row, slot) for slot in slots))) for row in layout.rows}
    roles = {column.label: role for slot in slots for role, column in zip(Slot._fields, slot, strict=True) if column}
    notes = [Message("The doses stand in the row under their herbs.")] if below else []
    wrapped = frozenset() if below else wrapped_rows(layout, columns)
    if wrapped:
        notes.append(Message("A prescription goes on in the next row where its own is full."))
    return Shape(roles, parts, [*notes, *doses.notes()], single, continued=dose_rows | wrapped, headings=names)


def _has_one_herb_a_row(layout: Layout, herbs: Column) -> bool:
    """Where the rows share their ids, it does so though some of them name two: 龙骨、牡蛎."""
    ids = [column for column in layout.columns if column.heads in ("prescription", "id") and any(column.texts)]
    are_shared = any(3 * len(set(column.texts)) <= len(column.texts) for column in ids)
    return is_single(herbs, 0.3) if are_shared else is_single(herbs)


def _unit_of(dose: Column | None, cells: Cells) -> str:
    if dose is None:
        return ""
    return cells.unit_in(dose.head) or ("g" if dose.head in ("grams", "克数") else "")


def _without_numbering(text: str, column: Column) -> str:
    """1 甘草, and even 炒8 白术: a number before a cell's one name counts or sorts it."""
    found = _NUMBER_BEFORE_NAME.search(text)
    if not found or column.cell(text[found.end() :]).kind is not Kind.HERB:
        return text
    mended = text[: found.start()] + text[found.end() :]
    return mended if column.cell(mended).kind is Kind.HERB else text


def _slots(layout: Layout, herbs: list[Column]) -> list[Slot]:
    others = sorted(set(layout.free).difference(herbs), key=lambda column: column.place)
    places = [column.place for column in herbs]
    spans = [
        [column for column in layout.columns[start:end] if column in others]
        for start, end in pairwise([*places, len(layout.columns)])
    ]
    before = [column for column in layout.columns[: places[0]] if column in others]

    def one_each(role: str, fits: Callable[[Column], bool]) -> list[Column | None]:
        """As many such columns as there are herbs go with them in order; one unit goes with all."""
        found = layout.named(role) or [column for column in others if fits(column)]
        if len(found) == len(herbs):
            return list(found)
        if len(found) == 1 and role == "unit":
            return [found[0]] * len(herbs)
        ends = pairwise([*places, len(layout.columns)])
        return [next((column for column in layout.columns[a:b] if column in found), None) for a, b in ends]

    if len(herbs) == 1 and not layout.named("dose"):
        doses = [dose_column(layout.table, before, spans[0])]
    else:
        doses = one_each("dose", lambda column: column.heads in ("dose", "quantity"))
        if not any(doses):
            beside = [
                span[0] if span and span[0].heads != "other" and holds_amounts(span[0]) else None for span in spans
            ]
            doses = beside if 2 * sum(map(bool, beside)) > len(herbs) else doses
    units = one_each("unit", holds_units)
    if len(herbs) == 1 and doses[0] and not layout.named("unit"):  # the quantity and the dose may each have a unit
        later = layout.columns[doses[0].place + 1 :]
        units = [next((column for column in later if column in others and holds_units(column)), units[0])]
    ways = one_each("processing", lambda column: column.heads == "processing")
    return [
        Slot(herb, dose, dose and unit, way if dose or layout.named("processing") else None)
        for herb, dose, unit, way in zip(herbs, doses, units, ways, strict=True)
    ]


def _doses_below(layout: Layout, columns: Sequence[Column]) -> dict[int, FileRow]:
    """For each row of herbs that has one under it, the row of their doses."""
    if len(columns) < 2 or columns[0].share(Kind.NUMBER, Kind.DOSE) < 0.2:
        return {}

    def is_doses(row: FileRow) -> bool:
        kinds = [column.cell(text).kind for column in columns if (text := row.cells.get(column.label))]
        return 2 * sum(kind in (Kind.NUMBER, Kind.DOSE, Kind.DATE) for kind in kinds) > len(kinds)

    return {row.number: under for row, under in pairwise(layout.rows) if is_doses(under) and not is_doses(row)}


def _read_one_list(layout: Layout, column: Column) -> Shape:
    """A second list may have the doses, in the same order: 柴胡,黄芩 and 10,9."""
    roles, parts = {column.label: "composition"}, {row.number: row.cells.get(column.label, "") for row in layout.rows}
    candidates = layout.named("dose") or [other for other in layout.free if other is not column and _lists_doses(other)]
    for doses in candidates:
        pairs = {
            row.number: (_entries(names), _entries(amounts))
            for row, names, amounts in zip(layout.rows, column.texts, doses.texts, strict=True)
            if names and amounts and not any(map(str.isdecimal, names))
        }
        uneven = [number for number, (names, amounts) in pairs.items() if len(names) != len(amounts)]
        if doses.share(Kind.HERB, Kind.HERBS) or 2 * len(uneven) >= len(pairs):
            continue
        unit = _unit_of(doses, layout.cells)
        for number, (names, amounts) in pairs.items():
            if len(names) == len(amounts):
                parts[number] = "，".join(weighed(*entry, unit) for entry in zip(names, amounts, strict=True))
        note = Message(
            "These rows have more or fewer doses than herbs, and count without them: {rows}.",
            rows=listed(uneven, len(uneven)),
        )
        return Shape(roles | {doses.label: "dose"}, parts, [note] if uneven else [])
    return Shape(roles, parts, [])


def _lists_doses(column: Column) -> bool:
    """Bare numbers may be the herbs' codes, so they need a header."""
    firsts = (entry for text in column.sample[:3] for entry in _entries(text[:40])[:1])
    return column.heads == "dose" or (not column.heads and {column.cell(text).kind for text in firsts} == {Kind.DOSE})


def _entries(text: str) -> list[str]:
    return list(filter(None, _BETWEEN_ENTRIES.split(text)))
