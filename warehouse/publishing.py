"""Moving the `current` link: forwards to a version that passed its gates, and back again."""

import shutil
from functools import partial

from pydantic import BaseModel

from fangji.plumbing.errors import UserError
from fangji.plumbing.formats import read_stored, write_stored
from fangji.warehouse.runs import latest_models, serve, serving_model
from fangji.warehouse.versions import Version, corpus_store, current_version, has_current, read_version
from fangji.warehouse.workspace import Workspace

FORMAT = 1


class History(BaseModel):
    format: int = FORMAT
    published: list[str] = []  # in the order in which they last became current
    withdrawn: list[str] = []  # rolled back, so no rebuild may bring them back


def read_history(workspace: Workspace) -> History:
    path = workspace.history
    return read_stored(path, History, FORMAT) if path.exists() else History()


def publish(workspace: Workspace, candidate: Version) -> Version:
    """Store the candidate, unless the same rows are stored already, and make it current."""
    copy = partial(shutil.copytree, candidate.folder, dirs_exist_ok=True)
    version = corpus_store(workspace).add(candidate.manifest, copy)
    _switch(workspace, version, read_history(workspace).withdrawn)
    return version


def roll_back(workspace: Workspace, target: Version | None = None) -> Version:
    """Withdraw the current version in favour of `target`, or of the one that was current before it.

    A serving model that learned from a withdrawn version gives way to the target's best, if it has any.
    """
    history = read_history(workspace)
    withdrawn = [*history.withdrawn, current_version(workspace).id] if has_current(workspace) else history.withdrawn
    if target is None:
        earlier = [name for name in history.published if name not in withdrawn and (workspace.versions / name).is_dir()]
        if not earlier:
            raise UserError(f"{workspace.root} has no earlier version to go back to: `fangji status` lists them all.")
        target = read_version(workspace.versions / earlier[-1])
    _switch(workspace, target, withdrawn)
    serving, models = serving_model(workspace), latest_models(workspace, target.id)
    if serving and serving.record.version_id in withdrawn and models:
        serve(workspace, max(models, key=lambda model: model.record.dev_f1))
    return target


def _switch(workspace: Workspace, version: Version, withdrawn: list[str]) -> None:
    history = History(
        published=[*(name for name in read_history(workspace).published if name != version.id), version.id],
        withdrawn=sorted(set(withdrawn) - {version.id}),
    )
    write_stored(workspace.history, history)
    corpus_store(workspace).make_current(version)
