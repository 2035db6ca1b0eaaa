"""An export as one workbook. In English, its sheets and columns have the data set's own names, which programs read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from fangji.plumbing.messages import Message, translate
from fangji.plumbing.workbooks import Formatted, write_workbook
from fangji.tools.export.rows import Export
from fangji.tools.export.terms import NONE_STATED, read_terms
from fangji.tools.study.glosses import locator_in

WORKBOOK = "prescriptions.xlsx"
SHEET_ROWS = 1_048_575  # Excel's limit, less the header

_SHEETS = {
    "prescriptions": Message("Exported prescriptions"),
    "ingredients": Message("Their ingredients"),
    "sources": Message("Their sources"),
    "about": Message("About this export"),
}
_COLUMNS = {
    "id": Message("ID"),
    "source": Message("Source"),
    "terms": Message("Terms of use"),
    "split": Message("Part of the corpus"),
    "route": Message("Route"),
    "pattern": Message("Pattern"),
    "disease": Message("Disease"),
    "principle": Message("Principle of treatment"),
    "patient": Message("Patient's code"),
    "visit": Message("Which visit"),
    "book": Message("Book that it was read from"),
    "locator": Message("Place in the source"),
    "dynasty": Message("Dynasty"),
    "year": Message("Year of the book"),
    "symptoms": Message("Symptoms, cleaned"),
    "herbs": Message("Standard herbs"),
    "group_id": Message("Group's ID"),
    "complete": Message("All names known"),
    "rows": Message("Prescription count"),
    "licence": Message("Licence"),
    "duties": Message("Duties"),
}
_INGREDIENT_COLUMNS = _COLUMNS | {
    "prescription_id": Message("Prescription's ID"),
    "position": Message("Place in the list"),
    "raw": Message("Entry as written"),
    "name": Message("Name as written"),
    "herb": Message("Standard name"),
    "role": Message("Kind of ingredient"),
    "processing": Message("Its processing"),
    "dose": Message("Dose as written"),
    "amount": Message("Amount as a number"),
    "amount_max": Message("Top of its range"),
    "unit": Message("Its unit"),
    "via_formula": Message("By way of the formula"),
    "grams": Message("Weight (g)"),
    "share": Message("Share of the weight"),
    "convention": Message("Weights used"),
}
_OUR_WORDS = ("split", "route", "role", "convention")  # the columns whose cells are English
_FORMATS = {"amount": "General", "amount_max": "General", "grams": "0.00", "share": "0.0%"}


def write_rows_workbook(export: Export, folder: Path, language: str = "en") -> None:
    say = partial(translate, language)
    rows = export.rows
    rows = rows.set_column(rows.column_names.index("herbs"), "herbs", pc.binary_join(rows["herbs"], "、"))
    ingredients = export.ingredients.drop_columns("row")
    for name in ("source", "terms"):
        ingredients = ingredients.append_column(name, rows[name].take(export.ingredients["row"]))
    sheets: dict[str, Iterable[Sequence[object]]] = {}
    for name, table, titles in (("prescriptions", rows, _COLUMNS), ("ingredients", ingredients, _INGREDIENT_COLUMNS)):
        title = _titled(name, _SHEETS, language)
        for number, start in enumerate(range(0, table.num_rows, SHEET_ROWS), 1):
            sheets[f"{title} {number}" if start else title] = _lines(table.slice(start, SHEET_ROWS), titles, language)
    sheets[_titled("sources", _SHEETS, language)] = _sources(export, language)
    about = export.scope, *export.warnings, *export.audit, Message("Cite: {citation}", citation=export.citation)
    sheets[_titled("about", _SHEETS, language)] = [[say(line)] for line in about]
    write_workbook(folder / WORKBOOK, sheets, fit=True)


def _titled(name: str, titles: Mapping[str, str], language: str) -> str:
    """A name that has no title, such as `indication`, is a term of the catalogue."""
    return name if language == "en" else translate(language, titles.get(name, name))


def _lines(table: pa.Table, titles: Mapping[str, str], language: str) -> Iterator[Sequence[object]]:
    yield [_titled(name, titles, language) for name in table.column_names]
    for batch in table.to_batches(10_000):
        columns = (_cells(name, values, language) for name, values in batch.to_pydict().items())
        yield from zip(*columns, strict=True)


def _cells(column: str, values: Sequence[object], language: str) -> Iterator[object]:
    for value in values:
        if value is None or value == "":
            yield None
        elif isinstance(value, float):
            yield Formatted(float(f"{value:.6g}"), _FORMATS.get(column, "General"))
        elif language == "en":
            yield value
        elif isinstance(value, bool):
            yield translate(language, Message("True") if value else Message("False"))
        elif column == "locator":
            yield locator_in(language, str(value))
        elif column in _OUR_WORDS or (column == "terms" and value == NONE_STATED):
            yield translate(language, str(value).replace("near_test", "near test"))
        else:
            yield value


def _sources(export: Export, language: str) -> Iterator[Sequence[object]]:
    yield [_titled(name, _COLUMNS, language) for name in ("source", "rows", "terms", "licence", "duties")]
    for source in export.sources:
        duties = source.duties
        if language != "en":
            duties = "、".join(translate(language, duty) for duty in read_terms(source.terms).duties or ["no"])
        terms = next(_cells("terms", [source.terms], language))
        yield source.name, source.rows, terms, translate(language, source.licence), duties
