"""Immutable versions of the corpus, and the link to the current one."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel

from fangji.files.atomic import switch_link
from fangji.files.errors import UserError
from fangji.files.formats import check_format
from fangji.warehouse.parquet import read_parquet
from fangji.warehouse.workspace import Workspace

FORMAT = 1
MANIFEST = "manifest.json"


class SourceCounts(BaseModel):
    records: int
    kept: int  # rows of this source in the four splits
    usable: int  # kept, or merged into a duplicate
    terms: str = ""


class GateResult(BaseModel):
    gate: str
    passed: bool
    detail: str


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


def read_version(folder: Path) -> Version:
    stored = json.loads((folder / MANIFEST).read_bytes())
    check_format(stored["format"], FORMAT, folder / MANIFEST)
    return Version(folder, Manifest.model_validate(stored))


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


def make_current(workspace: Workspace, version: Version) -> None:
    switch_link(workspace.current, workspace.versions / version.id)
