"""The data and models of a companion tool, in `warehouse/<task>/`: versions/, current, models/ and serving/."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import pyarrow as pa
from pydantic import BaseModel

from fangji.plumbing.atomic import PARTIAL_PREFIX, creating_folder, switch_link
from fangji.plumbing.digest import digest
from fangji.plumbing.formats import read_stored, write_stored
from fangji.warehouse.parquet import read_parquet, write_rows
from fangji.warehouse.workspace import Workspace

FORMAT = 1
MANIFEST = "manifest.json"

Task = Literal["hypertension", "triage"]

_NAMED_NUMBERS = pa.map_(pa.string(), pa.float64())
_PLACE = [("file", pa.string()), ("row", pa.int64())]
SCHEMAS: dict[Task, pa.Schema] = {
    "hypertension": pa.schema(
        [*_PLACE, ("state", pa.string()), ("severities", _NAMED_NUMBERS), ("grams", _NAMED_NUMBERS)]
    ),
    "triage": pa.schema([*_PLACE, ("text", pa.string()), ("label", pa.string())]),
}
REJECTS = pa.schema([*_PLACE, ("reason", pa.string()), ("detail", pa.string())])


class Reject(NamedTuple):
    file: str
    row: int
    reason: str
    detail: str


class DatasetManifest(BaseModel):
    format: int = FORMAT
    id: str
    created_at: datetime
    synthetic: bool  # generated or model-written
    rows: int
    rejects: dict[str, int]  # rows by reason


@dataclass(frozen=True)
class Dataset:
    folder: Path
    manifest: DatasetManifest

    def table(self, name: Literal["rows", "rejects"] = "rows") -> pa.Table:
        return read_parquet(self.folder / f"{name}.parquet")


def publish_dataset(
    workspace: Workspace, task: Task, rows: Sequence[Mapping[str, object]], rejects: Sequence[Reject], synthetic: bool
) -> Dataset:
    """Store these rows under a hash of their content, and make them current."""
    manifest = DatasetManifest(
        id=digest(rows, rejects, synthetic)[:12],
        created_at=datetime.now(UTC),
        synthetic=synthetic,
        rows=len(rows),
        rejects=Counter(reject.reason for reject in rejects),
    )
    folder = workspace.warehouse / task / "versions" / manifest.id
    if not folder.is_dir():
        with creating_folder(folder) as partial:
            write_rows(partial / "rows.parquet", SCHEMAS[task], rows)
            write_rows(partial / "rejects.parquet", REJECTS, (reject._asdict() for reject in rejects))
            write_stored(partial / MANIFEST, manifest)
    folder.touch()  # pruning goes by the last use
    switch_link(workspace.warehouse / task / "current", folder)
    return read_dataset(folder)


def read_dataset(folder: Path) -> Dataset:
    return Dataset(folder, read_stored(folder / MANIFEST, DatasetManifest, FORMAT))


def current_dataset(workspace: Workspace, task: Task) -> Dataset | None:
    link = workspace.warehouse / task / "current"
    return read_dataset(link.resolve()) if link.exists() else None


def trained(workspace: Workspace, task: Task, name: str, fingerprint: str, train: Callable[[Path], object]) -> Path:
    """A model's folder, which `train` fills unless it is there. It becomes the serving model of that name."""
    folder = workspace.warehouse / task / "models" / fingerprint
    if not folder.is_dir():
        with creating_folder(folder) as partial:
            train(partial)
    if (link := workspace.warehouse / task / "serving" / name).resolve() != folder.resolve():
        switch_link(link, folder)
    return folder


def superseded(workspace: Workspace, keep: int) -> list[Path]:
    """Models that no longer serve, and all but each task's current and last `keep` versions."""
    found = []
    for home in (workspace.warehouse / task for task in get_args(Task)):
        versions = sorted(home.glob("versions/[!.]*"), key=lambda folder: -folder.stat().st_mtime_ns)
        linked = {link.resolve() for link in (home / "current", *home.glob("serving/[!.]*"))}
        found += home.glob(f"*/{PARTIAL_PREFIX}*")  # what killed runs had half written
        found += [folder for folder in (*versions[keep:], *home.glob("models/[!.]*")) if folder.resolve() not in linked]
    return found
