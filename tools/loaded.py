"""The one place where a version is kept in memory: each table is read once, and shared by all who need it."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from fangji.tasks.corpus.witnesses import read_witnesses
from fangji.warehouse.versions import Version, read_version

Made = TypeVar("Made")


class LoadedVersion:
    """What is worked out from a version is kept here too, so that it all goes when the version does."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self._made: dict[Hashable, Any] = {}
        self._lock = RLock()

    def table(self, name: str) -> pa.Table:
        return self._once(name, lambda: self.version.table(name))

    def rows(self, name: str, column: str, values: Sequence[str]) -> pa.Table:
        """Those whose column holds one of the values."""
        table = self.table(name)
        return table.filter(pc.is_in(table[column], pa.array(values, pa.string())))

    def derived(self, make: Callable[["LoadedVersion"], Made]) -> Made:
        """What this function makes of the version. It runs once."""
        return self._once(make, lambda: make(self))

    def release(self) -> None:
        self._made = {}

    def _once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        kept = self._made
        if key not in kept:
            with self._lock:
                if key not in kept:
                    kept[key] = make()
        made: Made = kept[key]
        return made


def witnesses_of(loaded: LoadedVersion) -> pa.Table:
    """For `derived`: the `families` table, which a version of an earlier format has to work out."""
    return read_witnesses(loaded.version)


def load_version(version: Version) -> LoadedVersion:
    return _loaded(version.folder)


@lru_cache(maxsize=2)  # the one that answers, and the one that loads beside it
def _loaded(folder: Path) -> LoadedVersion:
    return LoadedVersion(read_version(folder))
