"""Immutable versions of the corpus, and the link to the current one."""

import hashlib
import io
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from pydantic import BaseModel

from fangji.plumbing.errors import UserError
from fangji.plumbing.formats import read_stored, write_stored
from fangji.warehouse.parquet import read_parquet
from fangji.warehouse.schemas import VERSION_TABLES
from fangji.warehouse.workspace import Workspace

FORMAT = 1
MANIFEST = "manifest.json"


class SourceCounts(BaseModel):
    records: int
    kept: int  # rows of this source in the four splits
    usable: int  # kept, or merged into a duplicate
    terms: str = ""


class Manifest(BaseModel):
    format: int = FORMAT
    id: str
    created_at: datetime
    starter: bool = False  # made of the model-written starter data
    split: str = "grouped"
    fingerprints: dict[str, str] = {}
    counts: dict[str, int] = {}  # rows of each table
    sources: dict[str, SourceCounts] = {}
    rejects: dict[str, int] = {}  # rows by reason
    figures: dict[str, float] = {}  # rule coverage, group sizes
    disagreement: dict[str, float] = {}  # by source


@dataclass(frozen=True)
class Version:
    folder: Path
    manifest: Manifest

    @property
    def id(self) -> str:
        return self.manifest.id

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return read_parquet(self.path(name), columns)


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


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_stored(folder / MANIFEST, manifest)


def read_version(folder: Path) -> Version:
    return Version(folder, read_stored(folder / MANIFEST, Manifest, FORMAT))


def list_versions(workspace: Workspace) -> list[Version]:
    """Oldest first."""
    found = [read_version(path.parent) for path in workspace.versions.glob(f"[!.]*/{MANIFEST}")]
    return sorted(found, key=lambda version: version.manifest.created_at)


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
    return workspace.current.exists()


def current_version(workspace: Workspace) -> Version:
    if not has_current(workspace):
        raise UserError(f"{workspace.root} has no corpus yet: run `fangji run`, or `fangji crawl` and `fangji build`.")
    return read_version(workspace.current.resolve())
