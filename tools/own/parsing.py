"""One's own table as prescriptions with weighed ingredients, which `normalize` writes out and `study` counts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import get_args

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.ingredients import Composition, Ingredient
from fangji.normalization_rules.compositions.versions import split_versions
from fangji.normalization_rules.records.measures import Weight
from fangji.normalization_rules.records.rules import RecordRules
from fangji.normalization_rules.rulebook import RuleSource
from fangji.normalization_rules.script import without_debris
from fangji.plumbing.documents import validated
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.clean.fields import Prescription, clean_fields
from fangji.tasks.sources.options import ColumnRole, FieldName, SourceOptions
from fangji.tasks.sources.records import LONGEST_FIELD
from fangji.tasks.sources.tables.reading import read_prescriptions
from fangji.tasks.sources.tables.table import HEADER_ROW, TOTAL_ROW, UnclearTableError
from fangji.tasks.sources.tables.written import TableReading, Written
from fangji.warehouse.schemas import RECORD_FIELDS

MAX_HERBS_IN_A_PRESCRIPTION = 300
_ROLES = (*get_args(FieldName), *get_args(ColumnRole))
_NUMBERS = re.compile(r"([1-9]\d{0,3})(?:-([1-9]\d{0,3}))?")


@dataclass(frozen=True)
class OwnPrescription:
    fields: Prescription  # cleaned, with the table's own id
    ingredients: list[Ingredient]
    weights: list[Weight]
    rows: list[int]  # in which each ingredient stands


@dataclass(frozen=True)
class OwnTable:
    reading: TableReading
    prescriptions: list[OwnPrescription]  # one for each version in a cell
    by_row: dict[int, list[Composition]]  # the versions in each row


def table_options(
    path: Path,
    columns: Sequence[str] = (),
    by: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> SourceOptions:
    """Each of `columns` is a header, a number or a range such as 3-18. It has herbs, or a role as in dose=数量."""
    given = []
    for column in columns:
        role, _, name = column.partition("=")
        given.append((role, name) if name and role in _ROLES else ("composition", column))
    spans = [_NUMBERS.fullmatch(name) for _, name in given]
    roles: dict[str, list[str | int]] = {}
    for (role, name), span in zip(given, spans, strict=True):
        numbers = range(int(span[1]), int(span[2] or span[1]) + 1) if span and all(spans) else None
        roles.setdefault(role, []).extend(numbers or [name])
    options = {"name": "table", "path": str(path), "columns": roles, "by": by, "encoding": encoding, "sheet": sheet}
    return validated(SourceOptions, options, path)


def read_own_table(path: Path, options: SourceOptions, rules: RuleSource = None) -> TableReading:
    """A row that a source would reject stops the reading here, since nothing would count it."""
    reading = read_prescriptions(path, options, rules)
    if not reading.prescriptions:
        raise UserError(Message("{file} is empty: it needs a row of herbs.", file=path))
    for row in reading.table.rows:
        if row.fault not in ("", HEADER_ROW, TOTAL_ROW):
            raise UserError(f"{path}, row {row.number}, cannot be read ({row.fault.replace('_', ' ')}): correct it.")
        if any(len(row.cells.get(label, "")) > LONGEST_FIELD for label in reading.columns):
            raise UserError(f"{path}, row {row.number}, has a cell of over {LONGEST_FIELD:,} characters: split it.")
    return reading


def parse_table(reading: TableReading, rules: RecordRules, advance: Callable[[], object] = lambda: None) -> OwnTable:
    """`advance` is called after each of the reading's prescriptions."""
    path, table = reading.table.file, OwnTable(reading, [], {})

    @cache  # one herb a row repeats a few hundred texts
    def versions_in(text: str) -> list[Composition]:
        return [parse_composition(version, rules.names) for _, version in split_versions(without_debris(text))]

    for written in reading.prescriptions:
        if not written.rows[0].fault:
            for row, part in zip(written.rows, written.parts, strict=True):
                try:
                    table.by_row[row.number] = versions_in(part)
                except UserError as error:
                    raise UserError(f"{path}, row {row.number}: {error}") from None
            table.prescriptions.extend(_versions(path, written, table.by_row, rules))
        advance()
    if not any(item.role == "herb" for one in table.prescriptions for item in one.ingredients):
        raise UnclearTableError(
            Message(
                "{file} has no known herbs. {account} Name the right column with --column.",
                file=path,
                account=reading.account()[0],
            ),
            reading.table,
            reading.sheets,
        )
    return table


def _versions(
    path: Path, written: Written, by_row: dict[int, list[Composition]], rules: RecordRules
) -> list[OwnPrescription]:
    """The first versions of all its rows are one prescription, and each further version is another."""
    texts = {str(name): text for name, text in written.entry.items() if name in RECORD_FIELDS}
    texts["patient"] = "*" * bool(texts.get("patient"))  # a study never needs to know who
    fields = clean_fields(Prescription(written.id, path.stem, year=None, **texts), rules)
    dates = [(fields.dynasty, fields.year)] if fields.year is not None else []
    versions: list[list[tuple[int, Ingredient]]] = [[]]
    for row in written.rows:
        for place, version in enumerate(by_row[row.number]):
            listed = [(row.number, item) for item in version.ingredients]
            if not place:
                versions[0] += listed
            elif listed:
                versions.append(listed)
    found = []
    for place, listed in enumerate(versions, 1):
        items = [item for _, item in listed]
        if len({item.herb for item in items}) > MAX_HERBS_IN_A_PRESCRIPTION:
            raise UserError(
                Message(
                    "{file}, row {row}, has over {most} herbs, the limit for one prescription: split it.",
                    file=path,
                    row=written.rows[0].number,
                    most=MAX_HERBS_IN_A_PRESCRIPTION,
                )
            )
        weights = rules.measures.weigh(items if dates else _in_grams(items), dates)
        own = replace(fields, id=f"{written.id}.{place}") if place > 1 else fields
        found.append(OwnPrescription(own, items, weights, [number for number, _ in listed]))
    return found


def _in_grams(items: list[Ingredient]) -> list[Ingredient]:
    """A clinic writes 黄芪30 for 30 g."""
    if any(item.unit in ("两", "钱", "分") for item in items):
        return items
    return [item._replace(unit="g") if item.amount and not item.unit else item for item in items]
