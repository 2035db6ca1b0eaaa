"""The one way in which work is skipped: its output is a folder, which is made only if it is not there."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, ParamSpec, TypeVar

from fangji.plumbing.atomic import creating_folder
from fangji.warehouse.workspace import Workspace

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_reuses: ContextVar[list[bool]] = ContextVar("reuses")


@dataclass(frozen=True)
class Tracked(Generic[Value]):
    value: Value
    reused: bool  # it asked for at least one folder, and all were there


def track_reuse(
    work: Callable[Arguments, Value], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Tracked[Value]:
    """Call `work`, and say whether it found its output ready. Call this in the thread that does the work."""
    reuses: list[bool] = []
    token = _reuses.set(reuses)
    try:
        return Tracked(work(*args, **kwargs), bool(reuses) and all(reuses))
    finally:
        _reuses.reset(token)


def make_once(folder: Path, produce: Callable[[Path], object]) -> Path:
    """The folder, which `produce` fills unless it is there."""
    _reuses.get([]).append(found := folder.is_dir())
    if found:
        folder.touch()  # pruning goes by the last use
    else:
        with creating_folder(folder) as partial:
            produce(partial)
    return folder


def cached_stage(workspace: Workspace, stage: str, fingerprint: str, produce: Callable[[Path], object]) -> Path:
    """The stage's folder in the cache. Later stages fingerprint it by its name."""
    return make_once(workspace.cache / stage / fingerprint, produce)
