"""Hashes of values, files and code: the stuff of ids and fingerprints."""

import hashlib
import importlib.util
import json
from functools import cache
from pathlib import Path


def digest(*parts: object) -> str:
    """16 hex digits for JSON-like values. Pass a pydantic model as `model_dump(mode="json")`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*names: str) -> str:
    """A hash of the Python source of these modules, and of every module under these packages."""
    sources: list[Path] = []
    for name in names:
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(name)
        origin = Path(spec.origin)
        sources += sorted(origin.parent.rglob("*.py")) if spec.submodule_search_locations else [origin]
    return digest([file_digest(source) for source in sources])
