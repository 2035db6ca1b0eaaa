"""What a table's other columns are: those with usual headers, those that their cells give away, and the ids."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean

from fangji.normalization_rules.records.cells import Kind
from fangji.plumbing.tables import doubled_column
from fangji.tasks.sources.options import FieldName
from fangji.tasks.sources.tables.doses import MOSTLY
from fangji.tasks.sources.tables.herb_columns import stem
from fangji.tasks.sources.tables.shape import Layout
from fangji.tasks.sources.tables.table import GLANCE, USUAL, Column, FileRow, spread

LEADING_LABEL = re.compile(r"^\s*【([^【】]{1,8})】\s*")
_NUMBERED: tuple[FieldName, ...] = ("indication", "pattern", "disease")
_CITATION = re.compile(r".{0,12}《[^《》]+》.{0,24}")
_CODE = re.compile(r"(?:[A-Za-z]{0,4}|.?[方例案])[-_]?\d{1,6}(?:\.0)?")  # too short for a phone or an identity card


def labelled_fields(layout: Layout, taken: Collection[str]) -> dict[str, FieldName]:
    labels = [column.label for column in layout.columns if column.label not in taken]
    used = layout.labels.used(
        label for label in labels if layout.chosen.get(label) in (None, layout.labels.field_of(label))
    )
    for column in layout.free:
        if column.head in used and column.label not in (column.head, *taken) and used[column.head] != "composition":
            raise doubled_column(layout.table.file, layout.table.header_row, column.head)
    return {label: field for label, field in used.items() if field != "composition"}


def found_fields(layout: Layout, taken: Collection[str], given: Collection[str]) -> dict[str, FieldName]:
    """Columns for the fields that no header has `given`."""
    found: dict[str, FieldName] = {}
    columns = [
        column
        for column in layout.free
        if column.label not in taken and column.sample and USUAL.field_of(column.head) in (None, "composition")
    ]
    for column in columns:
        field = _field_of_cells(column)
        if (numbered := USUAL.field_of(stem(column))) in _NUMBERED and numbered not in given:  # 症状1, 症状2
            found[column.label] = numbered
        elif field and field not in (*given, *found.values(), "composition", "patient"):
            found[column.label] = field
    prose = [column for column in columns if column.label not in found and column.share(Kind.TEXT) >= MOSTLY]
    if prose and not {"indication", "effect"} & {*given, *found.values()}:
        counts = {column: list(map(layout.cells.count_symptoms, spread(column.sample, GLANCE))) for column in prose}
        best = max(prose, key=lambda column: (fmean(map(bool, counts[column])), sum(counts[column])))
        if fmean(map(bool, counts[best])) >= 0.5:
            found[best.label] = "indication"
    return found


def _field_of_cells(column: Column) -> FieldName | None:
    texts = spread(column.sample, GLANCE)
    opening = Counter(USUAL.field_of(found[1]) for text in texts if (found := LEADING_LABEL.match(text)))
    for field, count in opening.most_common(1):  # as a crawler keeps it: 【制法】上为细末
        if count >= MOSTLY * len(texts):
            return field
    if fmean(bool(_CITATION.fullmatch(text)) for text in texts) >= MOSTLY:
        return "origin"
    if column.share(Kind.FORMULA) >= MOSTLY and len(set(texts)) > 1 and column.heads != "other":
        return "name"
    return None


def id_column(layout: Layout, taken: Collection[str], keys: Sequence[Column] | None) -> Column | None:
    """The column by which results name a prescription: one of the `keys`, where those have joined its rows.

    It is never one that identifies a person, unless the user says so.
    """
    if named := layout.named("id"):
        return named[0]
    columns = [
        column for column in (layout.free if keys is None else keys) if column.label not in taken and any(column.texts)
    ]
    columns = [column for column in columns if column.label not in layout.chosen]
    headed = [column for column in columns if keys or _distinct_share(column) >= 0.3]
    # A header such as syndrome_id is less sure than plain `id`, or than a first column of codes.
    plain = [column for column in headed if layout.cells.is_word("heads-id", column.head)]
    coded = [column for column in columns[:1] if _holds_codes(layout, column) and (keys or _opens_rows(layout, column))]
    for found in (
        [column for column in headed if column.heads == "prescription"],
        plain,
        [column for column in coded if column.head],
        [column for column in headed if column.heads == "id"],
        [column for column in headed if column.heads == "row-number"],
        coded,
    ):
        if found:
            return max(found, key=_distinct_share)
    return None


def _holds_codes(layout: Layout, column: Column) -> bool:
    is_unknown = column.heads in ("", "herb") and layout.labels.field_of(column.head) in (None, "composition")
    return is_unknown and all(_CODE.fullmatch(text) for text in column.sample)


def _opens_rows(layout: Layout, column: Column) -> bool:
    return column is next(other for other in layout.columns if any(other.texts)) and _distinct_share(column) == 1


def _distinct_share(column: Column) -> float:
    filled = list(filter(None, column.texts))
    return len(set(filled)) / len(filled)


def unique_ids(groups: Sequence[Sequence[FileRow]], label: str, visit_label: str, is_typed_once: bool) -> list[str]:
    """The table's own, or else the first row's number. Prescriptions that share one get their visit, or a count."""

    def first(group: Sequence[FileRow], column: str) -> str:
        return next(filter(None, (row.cells.get(column) for row in group)), "").removesuffix(" 00:00:00")

    if not label:
        return [str(group[0].number) for group in groups]
    own: list[str] = []
    for group in groups:
        above = own[-1] if own and is_typed_once else ""
        own.append(first(group, label) or above or f"row {group[0].number}")
    counts = Counter(own)
    visits = [first(group, visit_label) if counts[text] > 1 else "" for text, group in zip(own, groups, strict=True)]
    seen: Counter[str] = Counter()
    ids = []
    for text, visit in zip(own, visits, strict=True):
        name = f"{text} {visit}".strip()
        seen[name] += 1
        ids.append(f"{name} #{seen[name]}" if seen[name] > 1 else name)
    return ids
