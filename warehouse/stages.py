"""The one way in which work is skipped: a stage's output lives in a folder named for its fingerprint."""

from collections.abc import Callable
from pathlib import Path

from fangji.plumbing.atomic import creating_folder
from fangji.warehouse.workspace import Workspace


def cached_stage(workspace: Workspace, stage: str, fingerprint: str, produce: Callable[[Path], object]) -> Path:
    """The stage's folder, which `produce` fills unless it is there. Later stages fingerprint it by its name."""
    folder = workspace.cache / stage / fingerprint
    if folder.is_dir():
        folder.touch()  # pruning goes by the last use
    else:
        with creating_folder(folder) as partial:
            produce(partial)
    return folder
