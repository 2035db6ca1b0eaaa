"""A hash of the code that one model runs, so that an edit to another model does not retrain it."""

import ast
from collections.abc import Iterator
from pathlib import Path

from fangji import models
from fangji.plumbing.digest import code_digest, digest, file_digest

PACKAGE = models.__name__
ROOT = Path(models.__file__).parent
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".toml")


def model_digest(module: str) -> str:
    """Covers the module, what it imports from the models package, and the tables in its own folder."""
    folder = _source(module).parent
    tables = [] if folder == ROOT else sorted(path for path in folder.rglob("*") if path.suffix in TABLE_SUFFIXES)
    return digest(code_digest(*own_modules(module)), [file_digest(table) for table in tables])


def own_modules(module: str) -> list[str]:
    found, waiting = {module}, [module]
    while waiting:
        new = {name for name in _imports(waiting.pop()) if name.startswith(f"{PACKAGE}.") and _source(name).is_file()}
        waiting += new - found
        found |= new
    return sorted(found)


def _source(module: str) -> Path:
    return ROOT.joinpath(*module.removeprefix(f"{PACKAGE}.").split(".")).with_suffix(".py")


def _imports(module: str) -> Iterator[str]:
    source = _source(module)
    for node in ast.walk(ast.parse(source.read_bytes())) if source.is_file() else ():
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
