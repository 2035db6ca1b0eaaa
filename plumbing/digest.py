"""Hashes of values, files and code: the stuff of ids and fingerprints."""

import hashlib
import importlib.util
import json
import re
import sys
from functools import cache
from pathlib import Path

# A syntax tree would take twenty times as long. The formatter gives every import this shape.
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|[\w, ]+))", re.MULTILINE)
_DISTRIBUTIONS = {"bs4": ("beautifulsoup4", "lxml", "soupsieve"), "sklearn": ("scikit-learn",), "yaml": ("pyyaml",)}
# These shape no result, and an upgrade of one must not cost hours of training.
_IGNORED = {"fangji", "filelock", "joblib", "pydantic", "rich"} | {
    f"fangji.plumbing.{name}" for name in ("atomic", "errors", "progress", "terminal")
}


def digest(*parts: object) -> str:
    """16 hex digits for JSON-like values. Pass a pydantic model as `model_dump(mode="json")`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, its SHA-256. Of a folder, that of `sha256sum`'s lines for its files, in the order of their paths."""
    if not path.is_dir():
        return file_digest(path)
    names = sorted(file.relative_to(path).as_posix() for file in path.rglob("[!.]*") if file.is_file())
    return hashlib.sha256("".join(f"{file_digest(path / name)}  {name}\n" for name in names).encode()).hexdigest()


@cache
def code_digest(module: str) -> str:
    """A hash of a module or package and of all that it imports: our own source, and each library's version."""
    return digest([_identity(name) for name in sorted(dependencies(module))])


def dependencies(module: str) -> set[str]:
    """Our modules and the libraries that this one imports, however indirectly, and also inside functions."""
    if (source := _source(module)) is None:
        raise ModuleNotFoundError(module)
    inside = source.parent.rglob("[!_]*.py") if source.stem == "__init__" else ()
    waiting = {module, *(".".join([module, *path.relative_to(source.parent).with_suffix("").parts]) for path in inside)}
    found: set[str] = set()
    while waiting := waiting - found - _IGNORED - sys.stdlib_module_names:
        found |= waiting
        waiting = {name for importer in waiting for name in _imports(importer)}
    return found


@cache
def _source(module: str) -> Path | None:
    """The file of one of our modules, found without running it."""
    package = module.rpartition(".")[0]
    findable = module == "fangji" or (package and (parent := _source(package)) and parent.stem == "__init__")
    spec = importlib.util.find_spec(module) if findable else None
    return Path(spec.origin) if spec and spec.origin else None


@cache
def _imports(module: str) -> set[str]:
    names = set()
    for plain, package, members in _IMPORT.findall(source.read_text("utf-8")) if (source := _source(module)) else ():
        names |= {plain or package, *(f"{package}.{member}" for member in re.findall(r"\w+", members))}
    return {name if _source(name) else name.partition(".")[0] for name in names}


@cache
def _identity(name: str) -> list[str]:
    from importlib.metadata import distributions  # slow to import, and most commands hash no code

    if source := _source(name):
        return [file_digest(source)]
    return [found.version for known in _DISTRIBUTIONS.get(name, (name,)) for found in distributions(name=known)]
