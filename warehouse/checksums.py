"""The checksums in every folder that is written once: a cached stage, a version, a model."""

import json
from functools import lru_cache
from pathlib import Path

import pyarrow.parquet as pq

from fangji.plumbing.digest import file_digest
from fangji.plumbing.errors import DamagedFileError

CHECKSUMS = "checksums.json"
# These change after the folder is sealed, so they only have to be readable.
_REWRITTEN = ("manifest.json", "rules.json", "inputs.json", "readings.sqlite")


def seal(folder: Path) -> None:
    sums = {
        path.relative_to(folder).as_posix(): "" if path.name in _REWRITTEN else file_digest(path)
        for path in _files(folder)
    }
    (folder / CHECKSUMS).write_text(json.dumps(sums, indent=0), encoding="utf-8")


def damaged_files(folder: Path) -> list[Path]:
    """Format 1 has no checksums, and so its files only have to be readable."""
    try:
        sums = dict(json.loads((folder / CHECKSUMS).read_bytes()))
    except FileNotFoundError:
        sums = {path.relative_to(folder).as_posix(): "" for path in _files(folder)}
    except (ValueError, TypeError):
        return [folder / CHECKSUMS]
    return [folder / name for name, expected in sums.items() if not _is_whole(folder / name, expected)]


def require_whole(folder: Path) -> None:
    for path in damaged_files(folder):
        raise DamagedFileError.of(path)


def is_readable(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".parquet":
            pq.read_metadata(path)
        elif path.suffix == ".safetensors":
            from safetensors import SafetensorError, safe_open

            try:
                safe_open(path, "np")  # type: ignore[no-untyped-call, unused-ignore]
            except SafetensorError:
                return False
        return path.is_file()
    except (OSError, ValueError):
        return False


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file() and path != folder / CHECKSUMS)


def _is_whole(path: Path, expected: str) -> bool:
    if not expected or not path.is_file():
        return is_readable(path)
    found = path.stat()
    return _digest(path, found.st_ino, found.st_size, found.st_ctime_ns, found.st_mtime_ns) == expected


@lru_cache(maxsize=1024)
def _digest(path: Path, *_state: int) -> str:
    return file_digest(path)
