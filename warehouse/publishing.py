"""Changing what is current: forwards to a version that passed its gates or was accepted, and back again."""

import shutil
from functools import partial
from itertools import dropwhile, takewhile

from fangji.plumbing.atomic import discard, replacing
from fangji.plumbing.errors import UserError
from fangji.warehouse.checksums import require_whole, seal
from fangji.warehouse.contents import distinct_pairs, source_digests
from fangji.warehouse.history import History, read_history, write_history
from fangji.warehouse.inputs import INPUTS
from fangji.warehouse.problems import set_problem
from fangji.warehouse.runs import is_sound as is_sound_model
from fangji.warehouse.runs import latest_models, model_name, serving_record
from fangji.warehouse.store import VersionStore, write_manifest
from fangji.warehouse.versions import (
    RULES,
    Manifest,
    Version,
    corpus_store,
    held_store,
    is_sound,
    last_good_version,
    list_versions,
    read_version,
)
from fangji.warehouse.withdrawals import trust, withdraw
from fangji.warehouse.workspace import Workspace

_NO_MODEL = "No model serves, since each one learned from a version that was rolled back: run `fangji train`."


def hold(workspace: Workspace, candidate: Version) -> Version:
    return _store(held_store(workspace), candidate)


def publish(workspace: Workspace, candidate: Version, accepted: bool = False) -> Version:
    """Make the candidate current. Later changes are measured from one that a person `accepted`."""
    require_whole(candidate.folder)
    history, before = read_history(workspace), last_good_version(workspace)
    version = _store(corpus_store(workspace), candidate)
    marks = distinct_pairs(version)
    if not accepted and not (before and before.manifest.starter):
        earlier = history.most_pairs or (distinct_pairs(before) if before else {})
        marks = {name: max(count, earlier.get(name, 0)) for name, count in marks.items()}
    history.most_pairs = marks
    if version.id != history.current or version.id not in history.published:
        history.published = [*(name for name in history.published if name != version.id), version.id]
    _make_current(workspace, history, version, accepted)
    discard(workspace.held / "versions" / version.id)
    return version


def rollback_target(workspace: Workspace, named: Version | None = None) -> Version:
    """The named version, or else the last sound one before the current one."""
    history = read_history(workspace)
    stored = {version.id: version for version in list_versions(workspace)}
    if named and named.id not in stored:
        raise UserError(f"Version {named.id} was held, and never current: `fangji accept {named.id}` publishes it.")
    candidates = (stored[name] for name in _before_current(history) if name in stored and name not in history.withdrawn)
    if not (target := named or next(filter(is_sound, candidates), None)):
        raise UserError(f"{workspace.root} has no earlier version to go back to: `fangji status` lists them all.")
    return target


def roll_back(workspace: Workspace, target: Version | None = None) -> Version:
    """Make an earlier version current, and withdraw every one that was published after it."""
    target, history = rollback_target(workspace, target), read_history(workspace)
    require_whole(target.folder)
    after = list(dropwhile(lambda name: name != target.id, history.published))[1:]
    leaving = [name for name in after if name not in history.withdrawn]
    withdraw(
        workspace, target, [found for found in list_versions(workspace) if found.id in leaving and is_sound(found)]
    )
    history.withdrawn = sorted({*history.withdrawn, *leaving})
    history.most_pairs = distinct_pairs(target)
    _make_current(workspace, history, target, chosen=True)
    return target


def restore(damaged: Version, rebuilt: Version) -> None:
    """Put the tables of a rebuild with the same id in the place of a version's own."""
    for table in damaged.manifest.tables:
        with replacing(damaged.path(table)) as copy:
            shutil.copyfile(rebuilt.path(table), copy)
    seal(damaged.folder)


def best_model(workspace: Workspace, history: History) -> str | None:
    """The best of the current version's models, or else of the last version before it that has any."""
    for name in filter(None, [history.current, *_before_current(history)]):
        models = [model for model in latest_models(workspace, name) if model.record.may_serve and is_sound_model(model)]
        if models and name not in history.withdrawn:
            return model_name(workspace, max(models, key=lambda model: model.record.merit))
    return None


def _before_current(history: History) -> list[str]:
    """The versions that were published before the current one, the latest first."""
    return list(takewhile(lambda name: name != history.current, history.published))[::-1]


def _make_current(workspace: Workspace, history: History, version: Version, chosen: bool) -> None:
    """Moves `current`, and `serving` too if that learned from a withdrawn version. A person may have `chosen`."""
    is_restored = version.id in history.withdrawn and bool(latest_models(workspace, version.id))
    history.current = version.id
    history.withdrawn = [name for name in history.withdrawn if name != version.id]
    serving = serving_record(workspace)
    is_unfit = serving is not None and serving.version_id in history.withdrawn
    changes_model = is_unfit or is_restored or (chosen and serving is None and bool(best_model(workspace, history)))
    if changes_model:
        history.serving = best_model(workspace, history)
    if chosen:
        said = set(source_digests(version).values()) if history.distrusted else set()
        others = {name: sorted(set(known) - said) for name, known in history.distrusted.items()}
        history.distrusted = {name: known for name, known in others.items() if known}
    write_history(workspace, history)
    if changes_model:
        set_problem(workspace, "model", "" if history.serving else _NO_MODEL)
    if chosen:
        trust(workspace, version)
        discard(workspace.drift)


def _store(store: VersionStore[Manifest], candidate: Version) -> Version:
    """The same rows may come with other terms, rules or pages, and those replace the stored ones."""
    stored = store.add(candidate.manifest, partial(shutil.copytree, candidate.folder, dirs_exist_ok=True))
    for fresh in (candidate.folder / RULES, candidate.folder / INPUTS):
        if fresh.exists() and not (
            (old := stored.folder / fresh.name).exists() and old.read_bytes() == fresh.read_bytes()
        ):
            with replacing(stored.folder / fresh.name) as copy:
                shutil.copyfile(fresh, copy)
    manifest = candidate.manifest.model_copy(update={"created_at": stored.manifest.created_at})
    if manifest != stored.manifest:
        write_manifest(stored.folder, manifest)
    return read_version(stored.folder)
