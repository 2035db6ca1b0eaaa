"""A user's own model, named as package.module:Class.

A workspace may have come from someone else, so its files are never imported, even when it is on Python's path.
"""

import importlib
import importlib.util
import inspect
import re
import sys
from pathlib import Path

from fangji.models.base import Model
from fangji.plumbing.errors import UserError
from fangji.plumbing.foreign_code import locations

_NAME = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*:[^\W\d]\w*")


def is_own_model(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def import_own_model(name: str, workspace: Path) -> type[Model]:
    module, _, attribute = name.partition(":")
    parts = module.split(".")
    for depth in range(1, len(parts) + 1):  # finding a module runs its package, so each level is checked in turn
        _require_outside(".".join(parts[:depth]), name, workspace.resolve())
    try:
        found = getattr(importlib.import_module(module), attribute, None)
    except Exception as error:
        raise _unimportable(module, error) from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise UserError(f"{module} has no class {attribute} that is a subclass of fangji.models.base.Model.")
    if inspect.isabstract(found):
        raise UserError(f"{name} lacks {', '.join(sorted(found.__abstractmethods__))}: add these methods.")
    return found


def _require_outside(module: str, name: str, workspace: Path) -> None:
    try:
        spec = importlib.util.find_spec(module)
    except Exception as error:
        raise _unimportable(module, error) from error
    if spec is None:
        raise UserError(f"Python cannot find {module}, for the model {name}: install it, or add it to PYTHONPATH.")
    # The running interpreter's own libraries are trusted already, wherever its environment lies.
    environment = Path(sys.prefix).resolve()
    for path in locations(spec):
        if path.is_relative_to(workspace) and not (path.is_relative_to(environment) and environment != workspace):
            raise UserError(f"{path} is inside {workspace}, whose code is never run: move your model out of it.")


def _unimportable(module: str, error: Exception) -> UserError:
    return UserError(f"{module} cannot be imported ({type(error).__name__}: {error}): mend it.")
