"""A workspace, as a Python caller names it."""

from pathlib import Path

from fangji.plumbing.errors import UserError
from fangji.warehouse.workspace import Workspace


def as_workspace(given: Workspace | Path | str) -> Workspace:
    workspace = given if isinstance(given, Workspace) else Workspace(Path(given).resolve())
    if not workspace.settings.exists():
        raise UserError(f"{workspace.root} has no fangji.toml: name another workspace, or run `fangji init DIR`.")
    return workspace
