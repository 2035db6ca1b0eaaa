"""Immutable versions in `versions/<id>/`, for the corpus and each companion."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, TypeVar

import pyarrow as pa
from pydantic import BaseModel, Field

from fangji.plumbing.atomic import switch_link
from fangji.plumbing.formats import read_all_stored, read_stored, write_stored
from fangji.warehouse.parquet import read_parquet
from fangji.warehouse.stages import make_once

FORMAT = 4
MANIFEST = "manifest.json"


class BaseManifest(BaseModel):
    format: int = FORMAT
    id: str  # a hash of the rows
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def tables(self) -> list[str]:
        """Those that it has files for."""
        return []

    def schema_of(self, table: str) -> pa.Schema | None:
        """Today's columns, to which a table of an earlier format is brought when it is read."""
        return None


AnyManifest = TypeVar("AnyManifest", bound=BaseManifest)


@dataclass(frozen=True)
class StoredVersion(Generic[AnyManifest]):
    folder: Path
    manifest: AnyManifest

    @property
    def id(self) -> str:
        return self.manifest.id

    def path(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        schema = self.manifest.schema_of(name)
        if schema is not None and name not in self.manifest.tables:
            return schema.empty_table().select(columns or schema.names)
        return read_parquet(self.path(name), columns, schema)


@dataclass(frozen=True)
class VersionStore(Generic[AnyManifest]):
    home: Path
    manifest_type: type[AnyManifest]

    def add(self, manifest: AnyManifest, write_tables: Callable[[Path], object]) -> StoredVersion[AnyManifest]:
        """Store a version, unless one with the same id is stored already, and whole."""

        def produce(folder: Path) -> None:
            write_tables(folder)
            write_manifest(folder, manifest.model_copy(update={"created_at": datetime.now(UTC)}))

        return read_folder(make_once(self.home / "versions" / manifest.id, produce), self.manifest_type)

    def versions(self) -> list[StoredVersion[AnyManifest]]:
        """Oldest first."""
        found = read_all_stored(self.home.glob(f"versions/[!.]*/{MANIFEST}"), self.manifest_type, FORMAT)
        return [StoredVersion(path.parent, found[path]) for path in sorted(found, key=lambda at: found[at].created_at)]

    def current(self) -> StoredVersion[AnyManifest] | None:
        """By the link, which is all that a companion has: its next run makes its data again."""
        link = self.home / "current"
        return read_folder(link.resolve(), self.manifest_type) if link.is_dir() else None

    def make_current(self, version: StoredVersion[AnyManifest]) -> None:
        switch_link(self.home / "current", version.folder)


def write_manifest(folder: Path, manifest: BaseManifest) -> None:
    write_stored(folder / MANIFEST, manifest)


def read_folder(folder: Path, manifest_type: type[AnyManifest]) -> StoredVersion[AnyManifest]:
    return StoredVersion(folder, read_stored(folder / MANIFEST, manifest_type, FORMAT))
