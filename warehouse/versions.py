"""The corpus's versions: their manifest, their id, and finding one by name."""

import hashlib
import io
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from fangji.plumbing.errors import UserError
from fangji.warehouse.schemas import VERSION_TABLES
from fangji.warehouse.store import BaseManifest, StoredVersion, VersionStore, read_folder
from fangji.warehouse.workspace import Workspace


class SourceCounts(BaseModel):
    records: int
    kept: int  # rows of this source in the four splits
    usable: int  # kept, or merged into a duplicate
    terms: str = ""


class Manifest(BaseManifest):
    starter: bool = False  # made of the model-written starter data
    split: str = "grouped"
    fingerprints: dict[str, str] = Field(default_factory=dict)
    counts: dict[str, int] = Field(default_factory=dict)  # rows of each table
    sources: dict[str, SourceCounts] = Field(default_factory=dict)
    rejects: dict[str, int] = Field(default_factory=dict)  # rows by reason
    figures: dict[str, float] = Field(default_factory=dict)  # rule coverage, group sizes
    disagreement: dict[str, float] = Field(default_factory=dict)  # by source


Version = StoredVersion[Manifest]


def corpus_store(workspace: Workspace) -> VersionStore[Manifest]:
    return VersionStore(workspace.warehouse, Manifest)


def content_id(folder: Path) -> str:
    """A hash of every table's rows. URLs are left out, since they hold a host, a port or a folder."""
    hashed = hashlib.sha256()
    for table, schema in VERSION_TABLES.items():
        hashed.update(table.encode())
        with pq.ParquetFile(folder / f"{table}.parquet") as file:
            for batch in file.iter_batches(columns=[name for name in schema.names if name != "url"]):
                flat = [pc.binary_join(c, "\n") if pa.types.is_list(c.type) else c for c in batch.columns]
                text = io.BytesIO()
                rows = pa.record_batch(flat, names=batch.schema.names)
                pyarrow.csv.write_csv(rows, text, pyarrow.csv.WriteOptions(include_header=False))
                hashed.update(text.getbuffer())
    return hashed.hexdigest()[:12]


def read_version(folder: Path) -> Version:
    return read_folder(folder, Manifest)


def list_versions(workspace: Workspace) -> list[Version]:
    return corpus_store(workspace).versions()


def open_version(workspace: Workspace, name: str) -> Version:
    """A version by its id, the start of its id, or the word `current`."""
    if name == "current":
        return current_version(workspace)
    matches = [folder for folder in workspace.versions.glob("[!.]*") if folder.name.startswith(name)]
    if len(matches) != 1:
        how_many = "more than one version" if matches else "no version"
        raise UserError(f"{workspace.root} has {how_many} called {name}: `fangji status` lists the ids.")
    return read_version(matches[0])


def has_current(workspace: Workspace) -> bool:
    return corpus_store(workspace).current() is not None


def current_version(workspace: Workspace) -> Version:
    if (version := corpus_store(workspace).current()) is None:
        raise UserError(f"{workspace.root} has no corpus yet: run `fangji run`, or `fangji crawl` and `fangji build`.")
    return version
