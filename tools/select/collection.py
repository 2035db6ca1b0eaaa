"""The prescriptions that a selection is made from: a version, or a researcher's own table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from fangji.normalization_rules.symptoms.findings import Findings
from fangji.tools.loaded import LoadedVersion, load_version, witnesses_of
from fangji.warehouse.schemas import FAMILIES, NEAR_TEST
from fangji.warehouse.versions import Version

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Given = ParamSpec("Given")
Made = TypeVar("Made")

MENTION_COLUMNS = ["name", "herb", "role", "grams", "share", "convention"]
READINGS = pa.schema([("row", pa.int32()), ("words", pa.string()), ("finding", pa.string()), ("denied", pa.bool_())])


@dataclass(eq=False)
class Collection:
    name: str  # a version's id, or a file's name
    rows: pa.Table  # the columns of `prescriptions`, and each one's `fate`
    mentions: pa.Table  # `row` and MENTION_COLUMNS
    usable: Mask
    loaded: LoadedVersion | None = None  # none for one's own table
    account: Sequence[str] = ()  # how one's own table was read
    _remembering: dict[object, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.usable)

    @property
    def version(self) -> Version | None:
        return self.loaded.version if self.loaded else None

    def remembering(self, work: Callable[Concatenate["Collection", Given], Made], last: int) -> Callable[Given, Made]:
        """The function for this collection, with its last answers kept. They go when the collection does."""
        if work not in self._remembering:
            self._remembering[work] = lru_cache(last)(partial(work, self))
        return cast(Callable[Given, Made], self._remembering[work])

    def mask(self, rows: Rows | pa.ChunkedArray) -> Mask:
        found = np.zeros(len(self), bool)
        found[np.asarray(rows, np.intp)] = True
        return found

    def rows_of(self, ids: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.index_in(ids, self.rows["id"])

    @cached_property
    def clinical(self) -> Mask:
        """A case book has patients too, but has published them."""
        return np.asarray(pc.and_(pc.not_equal(self.rows["patient"], ""), pc.equal(self.rows["book"], "")))

    @cached_property
    def herb_mentions(self) -> pa.Table:
        """Without vehicles, foods and unresolved names."""
        return self.mentions.drop_columns("name").filter(pc.field("role") == "herb")

    @cached_property
    def herbs(self) -> list[str]:
        return sorted(pc.unique(self.herb_mentions["herb"]).to_pylist())

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """Whether each row holds each of `herbs`."""
        columns = np.asarray(pc.index_in(self.herb_mentions["herb"], pa.array(self.herbs, pa.string())))
        places = np.asarray(self.herb_mentions["row"]), columns
        return sparse.csr_array((np.ones(len(columns), bool), places), (len(self), len(self.herbs)))

    @cached_property
    def witnesses(self) -> pa.Table:
        """The `families` table of the version; empty for one's own table."""
        return self.loaded.derived(witnesses_of) if self.loaded else FAMILIES.empty_table()

    @cached_property
    def by_age(self) -> Rows:
        """The witnesses of each family from the earliest on, and then the other rows."""
        ordered = np.asarray(self.rows_of(self.witnesses["id"]), np.intp)
        return np.concatenate([ordered, np.flatnonzero(~self.mask(ordered))])

    @cached_property
    def family_dynasty(self) -> pa.ChunkedArray:
        """For each row, that of its family's earliest witness."""
        return self.rows["dynasty"].take(self.identity).fill_null("")

    @cached_property
    def dynasties(self) -> list[str]:
        """Oldest first."""
        dated = self.rows.select(["dynasty", "year"]).filter(pc.field("dynasty") != "")
        years = dated.group_by("dynasty").aggregate([("year", "min")]).sort_by("year_min")
        return list(years["dynasty"].to_pylist())

    @cached_property
    def outcomes(self) -> list[str]:
        """The splits that have rows, and then the reasons for rejects."""
        splits = self.version.manifest.splits if self.version else ()
        found = set(pc.unique(self.rows["fate"]).to_pylist()) - {""}
        return [*(split for split in splits if split in found), *sorted(found.difference(splits))]

    @cached_property
    def kept_as(self) -> Rows:
        """For a duplicate, the row that the build kept in its place; for any other row, itself."""
        rows = np.arange(len(self))
        if self.loaded:
            merged = self.loaded.table("duplicates")
            rows[np.asarray(self.rows_of(merged["id"]))] = np.asarray(self.rows_of(merged["kept_id"]))
        return rows

    @cached_property
    def identity(self) -> Rows:
        """For each row, its family's earliest witness. In a clinic's or one's own table, each row stands alone."""
        rows = np.arange(len(self))
        earliest = rows.copy()
        earliest[np.asarray(self.rows_of(self.witnesses["id"]), np.intp)] = self.rows_of(self.witnesses["family_id"])
        return np.where(self.clinical | self.clinical[earliest], rows, earliest)

    def once_each(self, mask: Mask) -> Rows:
        """Of these rows, the earliest witness of each prescription."""
        rows = self.by_age[mask[self.by_age]]
        return np.sort(rows[np.unique(self.identity[rows], return_index=True)[1]])

    def readings(self, findings: Findings) -> pa.Table:
        """The findings in each row's indication and disease."""
        return self.remembering(Collection._read_both, 1)(findings)

    def _read_both(self, findings: Findings) -> pa.Table:
        if self.loaded and (stored := self.loaded.table("symptoms")).num_rows:
            stored = stored.filter(pc.field("finding").is_valid())
            stored = stored.set_column(0, "row", self.rows_of(stored["prescription_id"]))
        else:  # a version of the first format, or one's own table
            stored = self._read("indication", findings)
        return pa.concat_tables([stored, self._read("disease", findings)])

    def _read(self, column: str, findings: Findings) -> pa.Table:
        rows = np.flatnonzero(pc.not_equal(self.rows[column], ""))
        texts = zip(rows.tolist(), self.rows[column].take(rows).to_pylist(), strict=True)
        found = [{"row": row, **finding.stored()} for row, text in texts for finding in findings.read(text)]
        return pa.Table.from_pylist(found, READINGS)


def open_collection(version: Version) -> Collection:
    return load_version(version).derived(_collect)


def _collect(loaded: LoadedVersion) -> Collection:
    """A row is usable if it gave a pair, wherever the draw of the splits put it, or was merged into one."""
    rows, splits = loaded.table("prescriptions"), loaded.version.manifest.pair_tables
    fates = [loaded.table("rejects").select(["id", "reason"]).rename_columns(["id", "fate"])]
    for split in splits:
        ids = loaded.table(split).select(["id"])
        fates.insert(0, ids.append_column("fate", pa.repeat(split, ids.num_rows)))
    known = pa.concat_tables(fates)
    rows = rows.append_column("fate", known["fate"].take(pc.index_in(rows["id"], known["id"])).fill_null(""))
    mentions = loaded.table("ingredients").select(["prescription_id", *MENTION_COLUMNS])
    mentions = mentions.set_column(0, "row", pc.index_in(mentions["prescription_id"], rows["id"]))
    usable = np.asarray(pc.is_in(rows["fate"], pa.array([*splits, "duplicate"])))
    if NEAR_TEST not in loaded.version.manifest.tables:  # before format 4, the labels of those rows were not kept
        usable = usable & np.asarray(pc.not_equal(rows["fate"], NEAR_TEST))
    return Collection(loaded.version.id, rows, mentions, usable, loaded)
