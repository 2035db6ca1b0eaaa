"""A fingerprint of code that is not ours, such as a user's model."""

import ast
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

from fangji.plumbing.digest import code_digest, digest, file_digest

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def locations(spec: ModuleSpec) -> list[Path]:
    """A package's folders, or a module's file."""
    found = spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else [])
    return [Path(path).resolve() for path in found]


def foreign_code_digest(module: str) -> str:
    """A hash of the module's whole package and of all that this imports.

    Installed libraries count by their version. Any other code, which its owner may edit, counts by its source.
    """
    from importlib.metadata import packages_distributions, version  # slow to import

    distributions, own = packages_distributions(), module.partition(".")[0]
    identities: dict[str, list[str]] = {}
    waiting = {own}
    while waiting := waiting - identities.keys() - sys.stdlib_module_names:
        name = waiting.pop()
        if name.partition(".")[0] == "fangji":
            identities[name] = [code_digest(name)] if _is_importable(name) else []
            continue
        spec = importlib.util.find_spec(name)
        paths = locations(spec) if spec else []
        if name != own and all(_LIBRARY_FOLDERS.intersection(path.parts) for path in paths):
            identities[name] = [version(library) for library in sorted(distributions.get(name, ()))]
            continue
        files = [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
        identities[name] = [file_digest(file) for file in files]
        waiting.update(*(_imported_by(file) for file in files if file.suffix == ".py"))
    return digest(identities)


def _is_importable(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ModuleNotFoundError:
        return False


def _imported_by(file: Path) -> set[str]:
    """Our modules by their full names, and others by their package's. Relative imports stay within the package."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # a draft beside the model, which nothing can import
        return set()
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name if name.startswith("fangji.") else name.partition(".")[0] for name in names}
