"""Searching a version's prescriptions and its rejects."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.rulebook import Rulebook
from fangji.tools.loaded import LoadedVersion, load_version
from fangji.tools.select.collection import Collection, Rows
from fangji.tools.select.matching import Selected, select
from fangji.tools.select.selection import Selection
from fangji.warehouse.versions import Version

PAGE = 25
MAX_QUERY = 100

Row = TypeVar("Row")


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
class Found:
    hits: Page[Hit]  # every record that meets the conditions, with the duplicates and the rejects
    selected: Selected  # what a study or a download takes of them


def search_corpus(collection: Collection, rulebook: Rulebook, selection: Selection, page: int = 1) -> Found:
    selected = select(collection, selection, rulebook)
    rows = np.flatnonzero(selected.meets)
    # 桂枝汤 before 柴胡桂枝汤, and a row that was kept before its duplicates.
    is_kept = collection.usable & np.asarray(pc.not_equal(collection.rows["fate"], "duplicate"))
    keys = [~is_kept[rows]]
    if selection.formula:
        keys.append(np.asarray(pc.utf8_length(collection.rows["name"]).fill_null(0))[rows])
    return Found(list_rows(collection, rows[np.lexsort(keys)], page), selected)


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
