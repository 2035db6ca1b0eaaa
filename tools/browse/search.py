"""Searching a version's prescriptions and its rejects."""

from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ConfigDict, Field

from fangji.normalization_rules.rulebook import Rulebook
from fangji.tools.loaded import LoadedVersion, load_version
from fangji.tools.select.collection import Collection, Rows, open_collection
from fangji.tools.select.matching import Matcher, Wording
from fangji.tools.select.selection import Selection
from fangji.warehouse.versions import Version

PAGE = 25
MAX_QUERY = 100

Row = TypeVar("Row")


class Query(Selection):
    """A selection that finds rejected rows too. `fate` is a split, or the reason for a reject."""

    model_config = ConfigDict(frozen=True, extra="ignore")

    name: str = Field("", max_length=MAX_QUERY)  # as `formula`
    fate: str = ""
    page: int = Field(1, ge=1)

    def selection(self) -> Selection:
        fields = {name: getattr(self, name) for name in Selection.model_fields}
        return Selection.model_validate(fields | {"formula": (*self.formula, self.name)})

    def without_symptoms(self) -> Self:
        """For a query from an address, which ends up in histories and proxies' logs."""
        return self.model_copy(update={"symptom": (), "where": "", "synonym": (), "not_synonym": ()})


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


def search_corpus(version: Version, rulebook: Rulebook, query: Query) -> tuple[Page[Hit], list[Wording]]:
    """Every witness is a hit. With them come the wordings that the symptoms were found by."""
    collection = open_collection(version)
    matcher, table = Matcher(collection, query.selection(), rulebook), collection.rows
    everything = np.ones(len(collection), bool)
    found = np.asarray(pc.equal(table["fate"], query.fate)) if query.fate else everything
    for condition in matcher.conditions:
        found = found & matcher.test(condition)
    rows = np.flatnonzero(found)
    # 桂枝汤 before 柴胡桂枝汤, and a row that was kept before its duplicates.
    keys = [~np.asarray(pc.is_in(table["fate"], pa.array(version.manifest.splits)))[rows]]
    if query.name or query.formula:
        keys.append(np.asarray(pc.utf8_length(table["name"]).fill_null(0))[rows])
    return list_rows(collection, rows[np.lexsort(keys)], query.page), matcher.wordings(everything)


def list_rows(collection: Collection, rows: Rows, page: int = 1) -> Page[Hit]:
    number, last = _place(len(rows), page)
    shown = collection.rows.select(list(Hit.__annotations__))
    hits = [Hit(**shown.slice(row, 1).to_pylist()[0]) for row in rows[(number - 1) * PAGE : number * PAGE]]
    return Page(hits, len(rows), number, last)


def list_rejects(version: Version, reason: str = "", page: int = 1) -> Page[RejectRow]:
    table = load_version(version).derived(_named_rejects)
    table = table.filter(pc.field("reason") == reason) if reason else table
    number, last = _place(table.num_rows, page)
    rows = table.slice((number - 1) * PAGE, PAGE).to_pylist()
    return Page([RejectRow(**cells) for cells in rows], table.num_rows, number, last)


def _named_rejects(loaded: LoadedVersion) -> pa.Table:
    rejects, prescriptions = loaded.table("rejects"), loaded.table("prescriptions")
    names = prescriptions["name"].take(pc.index_in(rejects["id"], prescriptions["id"]))
    return rejects.append_column("name", names.fill_null(""))


def _place(total: int, number: int) -> tuple[int, int]:
    """The nearest page that exists, and the last."""
    last = max(1, -(-total // PAGE))
    return min(max(number, 1), last), last
