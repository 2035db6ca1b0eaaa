"""Freeing disk space. Metrics, ratings, rules, run records, reports and archived pages always stay."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from fangji.plumbing.atomic import PARTIAL_PREFIX
from fangji.warehouse.builds import read_build
from fangji.warehouse.companions import Task
from fangji.warehouse.publishing import read_history
from fangji.warehouse.runs import latest_models, list_models, list_runs, serving_model
from fangji.warehouse.versions import current_version, has_current, list_versions
from fangji.warehouse.workspace import Workspace


def prunable(workspace: Workspace, keep: int) -> list[Path]:
    """All but the `keep` versions that were current last, their latest models, and what the serving model needs."""
    history = read_history(workspace)
    versions = set([name for name in history.published if name not in history.withdrawn][-keep:])
    if has_current(workspace):
        versions.add(current_version(workspace).id)
    models = {model.folder.resolve() for name in versions for model in latest_models(workspace, name)}
    if serving := serving_model(workspace):
        versions.add(serving.record.version_id)
        models.add(serving.folder.resolve())
    return [
        *(model.folder for model in list_models(workspace) if model.folder.resolve() not in models),
        *(version.folder for version in list_versions(workspace) if version.id not in versions),
        *(folder for task in get_args(Task) for folder in _superseded(workspace.warehouse / task, keep)),
        *_stale_stages(workspace),
        *_leftovers(workspace),
    ]


def remove(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.is_symlink() or path.is_file():
            path.unlink()
        elif path.exists():
            # Renamed first, so that a kill leaves no half of a version under its own name.
            shutil.rmtree(path.rename(path.with_name(PARTIAL_PREFIX + path.name)))


def _superseded(home: Path, keep: int) -> list[Path]:
    """A companion's models that do not serve, and all but its current and last `keep` versions."""
    versions = sorted(home.glob("versions/[!.]*"), key=lambda folder: -folder.stat().st_mtime_ns)
    linked = {link.resolve() for link in (home / "current", *home.glob("serving/[!.]*"))}
    return [folder for folder in (*versions[keep:], *home.glob("models/[!.]*")) if folder.resolve() not in linked]


def _stale_stages(workspace: Workspace) -> list[Path]:
    """Cached stages that the last build did not use."""
    for run in reversed(list_runs(workspace)):
        if (build := read_build(workspace, run.id)) and build.candidate:
            stages = workspace.cache.glob("*/" + "[0-9a-f]" * 16)
            return [folder for folder in stages if folder.stat().st_mtime < run.started_at.timestamp() - 1]
    return []


def _leftovers(workspace: Workspace) -> list[Path]:
    """What killed runs had half written."""
    homes = [workspace.warehouse / task for task in get_args(Task)]
    folders = workspace.cache, workspace.runs, workspace.versions, *homes
    return [path for folder in folders for depth in ("", "*/") for path in folder.glob(f"{depth}{PARTIAL_PREFIX}*")]
