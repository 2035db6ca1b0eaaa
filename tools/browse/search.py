"""Searching a version's prescriptions and its rejects."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict, Field

from fangji.normalization_rules.records.rules import RecordRules
from fangji.warehouse.schemas import TEXT_FIELDS
from fangji.warehouse.versions import Version, read_version

PAGE = 25
MAX_QUERY = 100

Row = TypeVar("Row")


class Query(BaseModel):
    """Every word of every field must match. `fate` is a split, or the reason for a reject."""

    model_config = ConfigDict(frozen=True)

    name: str = Field("", max_length=MAX_QUERY)
    herb: str = Field("", max_length=MAX_QUERY)
    book: str = Field("", max_length=MAX_QUERY)
    symptom: str = Field("", max_length=MAX_QUERY)
    source: str = ""
    fate: str = ""
    page: int = Field(1, ge=1)


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    total: int
    number: int
    last: int


@dataclass(frozen=True)
class Hit:
    id: str
    source: str
    name: str
    origin: str
    composition: str
    indication: str
    fate: str


@dataclass(frozen=True)
class RejectRow:
    source: str
    url: str
    stage: str
    reason: str
    raw: str
    id: str  # "" where no record came of the page or row
    name: str


@dataclass(frozen=True)
class Catalogue:
    """A version's tables, held in memory."""

    records: pa.Table
    prescriptions: pa.Table  # with each one's fate
    ingredients: pa.Table
    rejects: pa.Table  # with each one's name


@lru_cache(maxsize=1)
def open_catalogue(folder: Path) -> Catalogue:
    version = read_version(folder)
    prescriptions, rejects = version.table("prescriptions"), version.table("rejects")
    fates = dict(zip(rejects["id"].to_pylist(), rejects["reason"].to_pylist(), strict=True))
    fates |= {key: split for split in version.manifest.splits for key in version.table(split, ["id"])["id"].to_pylist()}
    column = pa.array([fates.get(key, "") for key in prescriptions["id"].to_pylist()], pa.string())
    names = prescriptions["name"].take(pc.index_in(rejects["id"], prescriptions["id"])).fill_null("")
    return Catalogue(
        version.table("records", ["id", "source", "url", *TEXT_FIELDS]),
        prescriptions.append_column("fate", column),
        version.table("ingredients"),
        rejects.append_column("name", names),
    )


def search_corpus(version: Version, rules: RecordRules, query: Query) -> Page[Hit]:
    """In either script. An herb is found under all of its names, and a book by its abbreviation too."""
    catalogue = open_catalogue(version.folder)
    name, herbs, books, symptoms = (
        re.findall(r"[^\s,，、;；。《》]+", rules.names.simplify(text))
        for text in (query.name, query.herb, query.book, query.symptom)
    )
    tests = [_holds("name", word) for word in name]
    tests += [_holds("origin", word) | _holds("origin", rules.books.title(word) or word) for word in books]
    tests += [_holds("indication", word) | _holds("effect", word) for word in symptoms]
    tests += [pc.field(column) == value for column, value in (("source", query.source), ("fate", query.fate)) if value]
    for word in dict.fromkeys(herbs):
        found = rules.names.resolve(word)
        # A name that the rules have learnt since the build is still unresolved in this version.
        written = pc.field("herb").is_null() & (pc.field("name") == word) if found else _holds("name", word)
        for test in [(pc.field("herb") == herb) | written for herb in found.herbs] if found else [written]:
            mentions = catalogue.ingredients.select(["prescription_id", "name", "herb"]).filter(test)
            tests.append(pc.field("id").isin(pc.unique(mentions["prescription_id"])))
    table = catalogue.prescriptions
    for test in tests:
        table = table.filter(test)
    # 桂枝汤 before 柴胡桂枝汤, and a row that was kept before its duplicates.
    keys = {"length": pc.utf8_length(table["name"])} if name else {}
    keys["rejected"] = pc.invert(pc.is_in(table["fate"], pa.array(version.manifest.splits)))
    order = pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys])
    return _page(table.select(list(Hit.__annotations__)).take(order), query.page, Hit)


def list_rejects(version: Version, reason: str = "", page: int = 1) -> Page[RejectRow]:
    table = open_catalogue(version.folder).rejects
    return _page(table.filter(pc.field("reason") == reason) if reason else table, page, RejectRow)


def _holds(column: str, word: str) -> pc.Expression:
    return pc.match_substring(pc.field(column), word, ignore_case=word.lower() != word.upper())


def _page(table: pa.Table, number: int, row: type[Row]) -> Page[Row]:
    last = max(1, -(-table.num_rows // PAGE))
    number = min(max(number, 1), last)
    rows = table.slice((number - 1) * PAGE, PAGE).to_pylist()
    return Page([row(**cells) for cells in rows], table.num_rows, number, last)
