"""Tables with a column for each herb, over marks or doses."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fangji.normalization_rules.records.cells import NUMBER, Kind
from fangji.plumbing.discretion import quoted
from fangji.plumbing.messages import Message
from fangji.tasks.sources.tables.doses import MOSTLY, DoseReader, weighed
from fangji.tasks.sources.tables.shape import Layout, Shape
from fangji.tasks.sources.tables.table import TOTAL_ROW, Column, FileRow, UnclearTableError, as_json, listed

_ID = re.compile(r"[\w-]{0,20}\d[\w.-]{0,20}")


def matrix_columns(layout: Layout) -> list[Column]:
    """Those under an herb's name, and those of marks among and after them, whose names no rule resolves."""
    named = layout.named("composition")
    known = [column for column in named or layout.free if column.herb]
    if len(known) < 2:
        return []
    if named:
        return named
    later = layout.free[layout.free.index(known[0]) :]
    return [column for column in later if column.herb or _may_head_an_herb(layout, column)]


def _own_dose_columns(layout: Layout, columns: Sequence[Column]) -> dict[Column, Column]:
    """An herb may have a column of marks and then one of doses: 柴胡, 柴胡剂量."""
    return {
        column: after
        for column, after in pairwise(layout.columns)
        if column in columns and column.heads != "dose" and after.heads == "dose" and after.herb in ("", column.herb)
    }


def _may_head_an_herb(layout: Layout, column: Column) -> bool:
    head, cells = column.head, layout.cells
    if not head or column.heads not in ("", "herb", "part") or layout.labels.field_of(head) or cells.opens_totals(head):
        return False
    return holds_marks(layout, column) and not cells.is_finding(head)


def holds_marks(layout: Layout, column: Column) -> bool:
    def is_mark(text: str) -> bool:
        is_word = layout.cells.is_word("present", text) or layout.cells.is_word("cross", text)
        return is_word or column.cell(text).kind in (Kind.NUMBER, Kind.DOSE)

    return sum(map(is_mark, column.sample)) >= MOSTLY * len(column.sample)


def read_matrix(layout: Layout, columns: Sequence[Column]) -> Shape:
    beside = _own_dose_columns(layout, columns)
    beside = beside if len(beside) > 1 else {}  # a lone one is the prescription's total
    columns = [column for column in columns if column not in beside.values()]
    known = [column for column in columns if column.herb]
    last = len(layout.rows) - _drop_unlabelled_totals(layout, known)
    values = Counter(text for column in known for text in column.texts[:last])
    absent = _absent_values(layout, values)
    present = Counter({text: count for text, count in values.items() if text not in absent})
    has_doses, doses = _are_doses(layout, present), DoseReader(layout.table, layout.cells)
    signs = [column for column in layout.free if column not in columns and _marks_a_finding(layout, column)]

    def is_present(text: str) -> bool:
        return text not in absent and (text in present or not layout.cells.is_absent(text))

    def entry(row: FileRow, column: Column) -> str:
        dosing = beside.get(column, column if has_doses else None)
        return weighed(column.herb or column.head, doses.read(row, dosing.label) if dosing else "", units[column])

    parts, marked = {}, {}
    units = {column: layout.cells.unit_in(beside.get(column, column).head) for column in columns}
    for place, row in enumerate(layout.rows[:last]):
        parts[row.number] = "，".join(entry(row, column) for column in columns if is_present(column.texts[place]))
        marked[row.number] = "，".join(column.head for column in signs if is_present(column.texts[place]))
    roles = {column.label: "indication" for column in signs} | {column.label: "composition" for column in columns}
    roles |= {column.label: "dose" for column in beside.values()}
    if beside:
        note = Message("Each herb has a column of marks, and one of doses.")
    elif has_doses:
        note = Message("Each column is an herb, and its cells are doses.")
    else:
        marks = [text[:8] for text, _ in present.most_common() if all(text != column.head for column in known)]
        note = Message(
            "Each column is an herb, and there are no doses. Marks that count as present: {marks}.",
            marks=quoted(listed(marks, len(marks))) or "…",
        )
    return Shape(roles, parts, [note, *doses.notes()], signs=marked)


def _marks_a_finding(layout: Layout, column: Column) -> bool:
    is_unknown = column.head and not column.heads and not layout.labels.field_of(column.head)
    return bool(is_unknown) and holds_marks(layout, column) and layout.cells.is_finding(column.head)


def _drop_unlabelled_totals(layout: Layout, columns: Sequence[Column]) -> bool:
    """Whether the last row is the sum or the count of those above it, though no word says so."""
    first = layout.columns[0]
    if len(layout.rows) < 3 or (first not in columns and _ID.fullmatch(first.texts[-1])):
        return False
    sums, counts, last = [], [], []
    for column in columns:
        above = Counter(column.texts[:-1]).items()
        sums.append(round(sum(_number(text) * count for text, count in above), 3))
        counts.append(sum(count for text, count in above if not layout.cells.is_absent(text)))
        last.append(_number(column.texts[-1]))
    if last not in (sums, counts) or min(max(counts), max(last)) < 2:
        return False
    row = layout.rows[-1]
    row.fault, row.raw = TOTAL_ROW, as_json(row.cells)
    return True


def _number(text: str) -> float:
    return float(re.sub("[,．]", ".", text)) if NUMBER.fullmatch(text) else 0


def _absent_values(layout: Layout, values: Counter[str]) -> set[str]:
    cells = layout.cells
    absent = {text for text in values if cells.is_absent(text)}
    crosses = {text for text in values if cells.is_word("cross", text)}
    others = values.keys() - absent - crosses
    # Alone, a cross is a tick. Beside ticks or doses it is their opposite.
    if sum(values[text] for text in others) > sum(values[text] for text in crosses) / 50:
        absent |= crosses
    if absent or len(values) != 2:
        return absent
    # Two values fill every cell, as where SPSS has 1 for yes and 2 for no.
    unknown = {text for text in values if not cells.is_word("present", text.removesuffix(".0"))}
    if len(unknown) == 1:
        return unknown
    if any(cells.read(text).kind in (Kind.NUMBER, Kind.DOSE, Kind.HERB) for text in values):
        return absent
    raise UnclearTableError(
        Message(
            "Every herb in {file} has one of the marks {marks}: replace the one that means absent with 0.",
            file=layout.table.file,
            marks=quoted(", ".join(text[:8] for text in values)),
        ),
        layout.table,
    )


def _are_doses(layout: Layout, present: Counter[str]) -> bool:
    """Marks are mostly 1 or a tick, with now and then a 2 for an herb that was listed twice; shares are under 1."""
    amounts = [text for text in present if _number(text) > 1 or layout.cells.read(text).kind in (Kind.DOSE, Kind.DATE)]
    fractions = [text for text in present if 0 < _number(text) < 1]
    return bool(amounts) and 2 * sum(present[text] for text in (*amounts, *fractions)) > present.total()
