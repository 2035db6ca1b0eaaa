"""The corpus's versions: their manifest, their id, and finding one by name."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from fangji.plumbing.errors import DamagedFileError, UserError
from fangji.warehouse.history import read_history
from fangji.warehouse.schemas import NEAR_TEST, SPLIT, SPLITS, VERSION_TABLES
from fangji.warehouse.stages import is_whole
from fangji.warehouse.store import BaseManifest, StoredVersion, VersionStore, read_folder
from fangji.warehouse.workspace import Workspace

RULES = "rules.json"  # in a version's folder: the workspace's rules, as it was built with them


class SourceCounts(BaseModel):
    records: int
    kept: int  # rows of this source in the splits
    usable: int  # kept, merged into a duplicate, or left out as near_test
    terms: str = ""
    inputs: str = ""  # a hash of its files or pages, and of how they are read
    role: str = "corpus"
    kind: str = ""  # site, table, formulary or case-book
    modern: bool = False  # in today's wording
    private: bool | None = None  # formats 1 and 2 do not say


class Manifest(BaseManifest):
    starter: bool = False  # made of the model-written starter data
    split: str = "grouped"
    erased: int = 0  # records that `forget` has taken out of it since it was built
    fingerprints: dict[str, str] = Field(default_factory=dict)
    counts: dict[str, int] = Field(default_factory=dict)  # rows of each table
    sources: dict[str, SourceCounts] = Field(default_factory=dict)
    rejects: dict[str, int] = Field(default_factory=dict)  # rows by reason
    figures: dict[str, float] = Field(default_factory=dict)  # rule coverage, group sizes
    disagreement: dict[str, float] = Field(default_factory=dict)  # by source
    sets: dict[str, str] = Field(default_factory=dict)  # the role of each source that has a table of its own

    @property
    def tables(self) -> list[str]:
        return [name for name in (*VERSION_TABLES, *self.sets) if name in self.counts]

    def schema_of(self, table: str) -> pa.Schema | None:
        return SPLIT if table in self.sets else VERSION_TABLES.get(table)

    @property
    def splits(self) -> tuple[str, ...]:
        return (*SPLITS, *self.sets)

    @property
    def pair_tables(self) -> tuple[str, ...]:
        """Every usable prescription is in one of these, or is merged into a row that is."""
        return tuple(dict.fromkeys((*self.splits, NEAR_TEST)))

    @property
    def scored(self) -> tuple[str, ...]:
        return self.splits[1:]


Version = StoredVersion[Manifest]


def corpus_store(workspace: Workspace) -> VersionStore[Manifest]:
    return VersionStore(workspace.warehouse, Manifest)


def held_store(workspace: Workspace) -> VersionStore[Manifest]:
    return VersionStore(workspace.held, Manifest)


def content_id(folder: Path, tables: Iterable[str] = VERSION_TABLES) -> str:
    """A hash of every table's rows. URLs are left out, since they hold a host, a port or a folder."""
    hashed = hashlib.sha256()
    for table in tables:
        hashed.update(table.encode())
        with pq.ParquetFile(folder / f"{table}.parquet") as file:
            for batch in file.iter_batches(columns=[name for name in file.schema_arrow.names if name != "url"]):
                flat = [pc.binary_join(c, "\n") if pa.types.is_list(c.type) else c for c in batch.columns]
                text = io.BytesIO()
                rows = pa.record_batch(flat, names=batch.schema.names)
                pyarrow.csv.write_csv(rows, text, pyarrow.csv.WriteOptions(include_header=False))
                hashed.update(text.getbuffer())
    return hashed.hexdigest()[:12]


def read_version(folder: Path) -> Version:
    return read_folder(folder, Manifest)


def list_versions(workspace: Workspace) -> list[Version]:
    """In the order in which they were published."""
    order = {name: place for place, name in enumerate(read_history(workspace).published)}
    return sorted(corpus_store(workspace).versions(), key=lambda version: order.get(version.id, -1))


def held_versions(workspace: Workspace) -> list[Version]:
    return held_store(workspace).versions()


def open_version(workspace: Workspace, name: str) -> Version:
    """A version by its id, the start of its id, or the word `current`."""
    if name == "current":
        return current_version(workspace)
    folders = {
        folder.name: folder for home in (workspace.held, workspace.warehouse) for folder in home.glob("versions/[!.]*")
    }
    matches = [folder for known, folder in folders.items() if known.startswith(name.strip().lower())]
    if len(matches) != 1:
        how_many = "more than one version" if matches else "no version"
        raise UserError(f"{workspace.root} has {how_many} called {name}: `fangji status` lists the ids.")
    return read_version(matches[0])


def has_current(workspace: Workspace) -> bool:
    return read_history(workspace).current is not None


def current_version(workspace: Workspace) -> Version:
    if (name := read_history(workspace).current) is None:
        raise UserError(f"{workspace.root} has no corpus yet: run `fangji run`, or `fangji crawl` and `fangji build`.")
    return read_version(workspace.versions / name)


def is_sound(version: Version) -> bool:
    return is_whole(version.folder, [version.path(table).name for table in version.manifest.tables])


def last_good_version(workspace: Workspace) -> Version | None:
    """The current one or, if that is damaged, the last before it that is whole."""
    history = read_history(workspace)
    for name in filter(None, [history.current, *reversed(history.published)]):
        with suppress(DamagedFileError):
            if name not in history.withdrawn and is_sound(version := read_version(workspace.versions / name)):
                return version
    return None
