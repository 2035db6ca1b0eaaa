"""The records and rejects of a source of tables, without what would identify a patient."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePath

from fangji.normalization_rules.records.persons import Persons, load_persons
from fangji.normalization_rules.rulebook import RuleSource
from fangji.plumbing.digest import digest
from fangji.plumbing.discretion import discretion, quoted
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import header_key
from fangji.tasks.sources.identifiers import IdentifyingColumns, identifying_columns, mostly
from fangji.tasks.sources.labels import Entry, Labels
from fangji.tasks.sources.locations import SourceFile
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.patients import deidentify
from fangji.tasks.sources.privacy import is_private
from fangji.tasks.sources.records import Outcome, Record, Reject
from fangji.tasks.sources.tables.reading import read_prescriptions
from fangji.tasks.sources.tables.table import as_json
from fangji.tasks.sources.tables.written import TableReading
from fangji.warehouse.workspace import Workspace

_URL_HEADERS = ("url", "网址", "網址", "链接", "連結")
DESCRIBED = 3  # ways in which a source's files were read
MOST_NAMES = 2  # beside one number, with a misspelling. A number that more people have identifies no one


@dataclass(frozen=True)
class TableOutcomes:
    outcomes: Sequence[Outcome]
    description: str  # which column became which field, and what was taken out of the text


def read_tables(
    workspace: Workspace, source: SourceOptions, files: Sequence[SourceFile], rules: RuleSource
) -> TableOutcomes:
    outcomes: list[Outcome] = []
    names: list[str] = []
    described: dict[str, None] = {}
    private = needs_care = is_private(workspace, source)
    with discretion(private):
        for number, found in enumerate(files, 1):
            reading = _read(source, found, number, rules)
            if private or "patient" in reading.columns.values():
                persons = load_persons(rules)
                cells = _cells_by_column(reading, persons)
                columns = identifying_columns(cells, reading.columns, Labels(source.labels), persons)
                names += [persons.name_in(found.file.stem), *(cell for label in columns.names for cell in cells[label])]
                reading, needs_care = _with_roles(reading, columns), True
                place = found.url if _is_in_the_settings(source, found) else f"file {number}"
                outcomes += _identified(
                    reading, found, place, _identifiers(cells, columns, persons, len(reading.prescriptions))
                )
            else:
                outcomes += outcomes_in(reading, found)
            if reading.columns:
                described[reading.describe().removeprefix("Columns: ")] = None
        lines = list(described)[:DESCRIBED]
        if not needs_care:
            return TableOutcomes(outcomes, "\n".join(lines))
        done = deidentify(workspace, source.name, outcomes, load_persons(rules), names)
    if done.removed.total():
        lines.append(f"Taken out of its text: {done.removed['names']} names and {done.removed['numbers']} numbers.")
    return TableOutcomes(done.outcomes, "\n".join(lines))


def outcomes_in(reading: TableReading, found: SourceFile) -> Iterator[Record | Reject]:
    """One record or one reject for each prescription, and for each other row that is not blank."""
    url_header = next((label for label in reading.header if header_key(label) in _URL_HEADERS), "")
    for position, written in enumerate(reading.prescriptions):
        row = written.rows[0]
        url = row.cells.get(url_header, "")
        if not url.startswith(("http://", "https://")):
            url = f"{found.url}#row={row.number}"
        if written.entry and not row.fault:
            yield Record(url, found.path, position, written.entry)
        else:
            yield Reject(url, row.fault or "no_prescription", row.raw or as_json(row.cells))


def _is_in_the_settings(source: SourceOptions, found: SourceFile) -> bool:
    """Any other file's name is the clinic's own text: a folder may have a file for each patient."""
    return source.path is None or PurePath(source.path).name == found.file.name


def _read(source: SourceOptions, found: SourceFile, number: int, rules: RuleSource) -> TableReading:
    try:
        reading = read_prescriptions(found.file, source, rules)
        if reading.prescriptions and not {"indication", "effect"} & set(reading.columns.values()):
            raise UserError(
                f"{found.file} has no indication column (it has {reading.table.name(reading.header)}): call it 主治, "
                f'or name it in source {source.name} with columns = {{ indication = "its header, or its number" }}.'
            )
        return reading
    except UserError as error:
        shown = str(found.file)
        if not _is_in_the_settings(source, found):
            shown = quoted(shown, f"File {number} (in the order of names) of source {source.name}")
        # A new error, since the reader's own carries the table's rows.
        raise UserError(str(error).replace(str(found.file), shown)) from None


def _cells_by_column(reading: TableReading, persons: Persons) -> dict[str, list[str]]:
    """A cell for each prescription, from the first of its rows that has one. Surnames get their given names."""
    cells = {
        label: [
            next(filter(None, (row.cells.get(label) for row in written.rows)), "") for written in reading.prescriptions
        ]
        for label in reading.header
    }
    for label, after in pairwise(reading.header):
        if reading.columns.keys().isdisjoint([label, after]) and mostly(cells[label], persons.is_surname):
            cells[label] = [surname + given for surname, given in zip(cells[label], cells[after], strict=True)]
    return cells


def _with_roles(reading: TableReading, columns: IdentifyingColumns) -> TableReading:
    """A column of people gives no formula its name, whatever its header says."""
    prescriptions = reading.prescriptions
    if any(reading.columns.get(label) == "name" for label in columns.names):
        prescriptions = [replace(written, entry=_without(written.entry, "name")) for written in prescriptions]
    roles = reading.columns | dict.fromkeys(columns.names, "names") | dict.fromkeys(columns.own, "patient")
    return replace(reading, columns=roles, prescriptions=prescriptions)


def _without(entry: Entry, unwanted: str) -> Entry:
    return {field: text for field, text in entry.items() if field != unwanted}


def _identifiers(
    cells: Mapping[str, Sequence[str]], columns: IdentifyingColumns, persons: Persons, count: int
) -> Iterator[tuple[str, ...]]:
    """Those of each prescription's patient. A row that has none is a later visit of the patient above it."""
    rows = [[cells[label][place] for label in columns.own] for place in range(count)]
    bare = next(
        ([persons.name_in(cell) for cell in cells[label]] for label in columns.own if label in columns.names),
        [""] * count,
    )
    people: defaultdict[str, set[str]] = defaultdict(set)
    for row, name in zip(rows, bare, strict=True):
        for cell in row:
            people[cell].update(filter(None, [name]))
    identifiers: tuple[str, ...] = ()
    for row, name in zip(rows, bare, strict=True):
        own = [cell for cell in row if not persons.is_no_one(cell) and len(people[cell]) <= MOST_NAMES]
        if name and not any(re.match(rf"{re.escape(name)}\d", cell) for cell in row):  # 李秀英2 is another 李秀英
            own.append(name)
        if not set(own) <= set(identifiers):
            identifiers = tuple(dict.fromkeys(own))
        yield identifiers


def _identified(
    reading: TableReading, found: SourceFile, place: str, identifiers: Iterable[tuple[str, ...]]
) -> Iterator[Record | Reject]:
    """Each record with its patient's identifiers, and with `place` for its file."""
    stored_path = "" if place == found.url else digest(found.path)
    for written, outcome, own in zip(reading.prescriptions, outcomes_in(reading, found), identifiers, strict=True):
        url = f"{place}#row={written.rows[0].number}"  # never a cell of the table
        if isinstance(outcome, Reject):
            yield replace(outcome, url=url)
        else:
            entry = _without(outcome.entry, "patient")
            yield replace(outcome, url=url, entry=entry, identifiers=own, stored_path=stored_path)
