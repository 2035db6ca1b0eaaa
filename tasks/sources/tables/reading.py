"""Prescriptions from a table of any shape, with an account of how it was read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fangji.normalization_rules.records.cells import Cells, load_cells
from fangji.normalization_rules.rulebook import RuleSource
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import header_key, overlong_row
from fangji.tasks.sources.labels import Entry, Labels
from fangji.tasks.sources.options import FieldName, SourceOptions
from fangji.tasks.sources.tables.fields import LEADING_LABEL, found_fields, id_column, labelled_fields, unique_ids
from fangji.tasks.sources.tables.files import JSON_SUFFIXES, parts_of
from fangji.tasks.sources.tables.grouping import EACH_ROW, gather
from fangji.tasks.sources.tables.herb_columns import herb_columns, holds_herbs, is_single
from fangji.tasks.sources.tables.lists import read_lists
from fangji.tasks.sources.tables.matrices import matrix_columns, read_matrix
from fangji.tasks.sources.tables.mending import mend
from fangji.tasks.sources.tables.notes import notes_on_the_file, notes_on_the_rest
from fangji.tasks.sources.tables.shape import Layout, Shape
from fangji.tasks.sources.tables.sheet_choice import read_likeliest
from fangji.tasks.sources.tables.table import (
    USUAL,
    Column,
    FileRow,
    FileTable,
    NoPrescriptionsError,
)
from fangji.tasks.sources.tables.turning import is_on_its_side, turned
from fangji.tasks.sources.tables.written import TableReading, Written


def read_prescriptions(file: Path, source: SourceOptions, rules: RuleSource = None) -> TableReading:
    cells = load_cells(rules)
    parts = parts_of(file, source, cells)
    if len(parts) > 1:
        return read_likeliest(file, parts, partial(_read, source=source, cells=cells), Labels(source.labels), cells)
    return _read(parts[0].open(), source, cells) if parts else TableReading(FileTable(file, {}, []))


def _read(table: FileTable, source: SourceOptions, cells: Cells) -> TableReading:
    if not table.rows:
        return TableReading(table)
    chosen, by = _chosen_roles(table, source)
    emptied = mend(table, source.corrections.shift, cells)
    layout = Layout(table, Labels(source.labels), chosen, cells)
    matrix = matrix_columns(layout)
    other_herbs: list[Column] = []
    if matrix and not _has_a_list(layout, len(matrix)):
        shape = read_matrix(layout, matrix)
        layout = Layout(table, layout.labels, chosen, cells)  # without a row of totals that only its sums gave away
    else:
        if not source.by and is_on_its_side(layout):
            return _read(turned(layout, source), source, cells)
        herbs, other_herbs = herb_columns(layout)
        if not herbs:
            raise _no_herbs(table)
        shape = read_lists(layout, herbs)
    _refuse_overlong_rows(table, shape)
    reading = _prescriptions(layout, shape, by, source.by == EACH_ROW)
    unread = [column for column in other_herbs if column.label not in reading.columns]
    left_out = notes_on_the_rest(layout, unread, sum(emptied[label] for label in reading.columns))
    return replace(reading, notes=[*notes_on_the_file(table), *reading.notes, *left_out])


def _has_a_list(layout: Layout, in_matrix: int) -> bool:
    """A matrix is often made from a list beside it, and may then have only some of its herbs."""
    for column in () if layout.named("composition") else layout.free:
        if holds_herbs(column) and not is_single(column):
            listed_herbs = {herb for text in column.sample for herb in column.cell(text).herbs}
            if USUAL.field_of(column.head) == "composition" or len(listed_herbs) > in_matrix:
                return True
    return False


def _prescriptions(layout: Layout, shape: Shape, by: str, each_row: bool) -> TableReading:
    labelled = labelled_fields(layout, shape.roles)
    by_column = next((column for column in layout.columns if column.label == by), None)
    grouping = gather(layout, shape, by_column, each_row)
    found = found_fields(layout, {*shape.roles, *labelled, by}, {*labelled.values(), *shape.roles.values()})
    texts = {label for label, field in (labelled | found).items() if field != "patient"}
    ids = by_column or id_column(layout, {*shape.roles, *texts}, grouping.keys)
    id_label = ids.label if ids else ""
    visit_label = next((label for label, field in labelled.items() if field == "visit"), "")
    prescriptions = []
    names = unique_ids(grouping.groups, id_label, visit_label, is_typed_once=grouping.keys is not None)
    for name, group in zip(names, grouping.groups, strict=True):
        entry = layout.labels.entry((label, row.cells.get(label, "")) for label in labelled for row in group)
        entry |= _found_texts(group, found)
        parts = [shape.parts[row.number] for row in group]
        if composition := "\n".join(filter(None, parts)):
            entry["composition"] = composition
        if signs := shape.signs.get(group[0].number):
            entry["indication"] = "\n".join(filter(None, [entry.get("indication"), signs]))
        if heading := shape.headings.get(group[0].number):
            entry.setdefault("name", heading)
        prescriptions.append(Written(name, group, parts, entry))
    prescriptions += [Written(f"row {row.number}", [row], [""], {}) for row in layout.table.rows if row.fault]
    prescriptions.sort(key=lambda written: written.rows[0].number)
    keys = {column.label: "key" for column in grouping.keys or ()} | ({id_label: "id"} if ids else {})
    roles = {**keys, **labelled, **found, **shape.roles}
    return TableReading(layout.table, roles, prescriptions, [*grouping.notes, *shape.notes], id_label)


def _found_texts(group: Sequence[FileRow], found: dict[str, FieldName]) -> Entry:
    texts: dict[FieldName, list[str]] = {}
    for label, role in found.items():
        texts.setdefault(role, []).extend(LEADING_LABEL.sub("", row.cells.get(label, "")) for row in group)
    return {role: "\n".join(dict.fromkeys(filter(None, own))) for role, own in texts.items() if any(own)}


def _chosen_roles(table: FileTable, source: SourceOptions) -> tuple[dict[str, str], str]:
    """The role of each column that the user has named, and the column of `by`."""
    spellings = {header_key(label): label for label in reversed(table.header)}

    def label_of(name: str, role: str) -> str:
        label = name if name in table.heads else spellings.get(header_key(name), "")
        # JSON leaves out the keys of empty values, so one file of many may lack a minor one.
        is_minor = role not in ("composition", "indication", "id") and table.file.suffix.lower() in JSON_SUFFIXES
        if not (label or is_minor or (source.is_headerless and role == "composition" and int(name) > 1)):
            raise NoPrescriptionsError(
                Message(
                    "{file} has no column {column} (it has {columns}): correct `columns` or `by`.",
                    file=table.file,
                    column=name,
                    columns=table.name(table.header),
                ),
                table,
            )
        return label

    chosen = {label_of(name, role): str(role) for role, names in source.roles.items() for name in names}
    chosen.pop("", None)
    if "composition" in source.roles and "composition" not in chosen.values():
        raise _no_herbs(table)
    return chosen, label_of(source.by, "id") if source.by and source.by != EACH_ROW else ""


def _no_herbs(table: FileTable) -> UserError:
    return NoPrescriptionsError(
        Message(
            "No column of {file} holds known herbs (it has {columns}). Name the right one with `columns.composition` "
            "(--column); or, if its text looks garbled, its `encoding` (--encoding).",
            file=table.file,
            columns=table.name(table.header),
        ),
        table,
    )


def _refuse_overlong_rows(table: FileTable, shape: Shape) -> None:
    """Herbs may run on past the header's end. Anything else there has slipped, and so has the rest of its row."""
    if not table.header_width:
        return
    last, *beyond = table.header[table.header_width - 1 :]
    stray = [label for label in beyond if last not in shape.roles or label not in shape.roles]
    for row in table.sound_rows if stray else ():
        if any(row.cells[label] for label in stray):
            raise overlong_row(table.file, row.number)
