"""Changing what is current: forwards to a version that passed its gates or was accepted, and back again."""

import shutil
from functools import partial

from fangji.plumbing.atomic import discard, replacing
from fangji.plumbing.errors import UserError
from fangji.warehouse.checksums import require_whole
from fangji.warehouse.contents import distinct_pairs, source_digests
from fangji.warehouse.history import History, read_history, write_history
from fangji.warehouse.runs import latest_models, model_name, serving_record
from fangji.warehouse.store import VersionStore, write_manifest
from fangji.warehouse.versions import (
    INPUTS,
    Manifest,
    Version,
    corpus_store,
    held_store,
    is_sound,
    last_good_version,
    list_versions,
    read_version,
)
from fangji.warehouse.workspace import Workspace


def hold(workspace: Workspace, candidate: Version) -> Version:
    return _store(held_store(workspace), candidate)


def publish(workspace: Workspace, candidate: Version, accepted: bool = False) -> Version:
    """Make the candidate current. Losses are measured from one that a person `accepted`, however small it is."""
    require_whole(candidate.folder)
    history, before = read_history(workspace), last_good_version(workspace)
    version = _store(corpus_store(workspace), candidate)
    marks = distinct_pairs(version)
    if accepted:
        history = _trusting(history, version)
    elif not (before and before.manifest.starter):
        earlier = history.most_pairs or (distinct_pairs(before) if before else {})
        marks = {name: max(count, earlier.get(name, 0)) for name, count in marks.items()}
    write_history(workspace, _with_current(history, version, marks))
    discard(workspace.held / "versions" / version.id)
    return version


def roll_back(workspace: Workspace, target: Version | None = None) -> Version:
    """Withdraw the current version in favour of `target`, or of the one that was current before it.

    A serving model that learned from a withdrawn version gives way to the target's best, if it has any.
    """
    history = read_history(workspace)
    stored = {version.id: version for version in list_versions(workspace)}
    if target is None:
        earlier = (stored[name] for name in reversed(history.published) if name in stored)
        left = [history.current, *history.withdrawn]
        if not (target := next((found for found in earlier if found.id not in left and is_sound(found)), None)):
            raise UserError(f"{workspace.root} has no earlier version to go back to: `fangji status` lists them all.")
    elif target.id not in stored:
        raise UserError(f"Version {target.id} was held, and never current: `fangji accept {target.id}` publishes it.")
    require_whole(target.folder)
    if history.current and history.current != target.id:
        history.withdrawn = sorted({*history.withdrawn, history.current})
        if (leaving := stored.get(history.current)) and is_sound(leaving):
            for source, said in source_digests(leaving).items():
                history.distrusted[source] = [*history.distrusted.get(source, []), said]
    history = _with_current(_trusting(history, target), target, distinct_pairs(target))
    serving, models = serving_record(workspace), latest_models(workspace, target.id)
    if models and (serving is None or serving.version_id in history.withdrawn):
        history.serving = model_name(workspace, max(models, key=lambda model: model.record.dev_f1))
    write_history(workspace, history)
    return target


def _store(store: VersionStore[Manifest], candidate: Version) -> Version:
    """The same rows may come with other terms, rules or pages, and those replace the stored ones."""
    stored = store.add(candidate.manifest, partial(shutil.copytree, candidate.folder, dirs_exist_ok=True))
    for fresh in (candidate.folder / "rules.json", candidate.folder / INPUTS):
        if fresh.exists() and not (
            (old := stored.folder / fresh.name).exists() and old.read_bytes() == fresh.read_bytes()
        ):
            with replacing(stored.folder / fresh.name) as copy:
                shutil.copyfile(fresh, copy)
    manifest = candidate.manifest.model_copy(update={"created_at": stored.manifest.created_at})
    if manifest != stored.manifest:
        write_manifest(stored.folder, manifest)
    return read_version(stored.folder)


def _trusting(history: History, version: Version) -> History:
    said = source_digests(version)
    others = {name: sorted(set(known) - set(said.values())) for name, known in history.distrusted.items()}
    return history.model_copy(update={"distrusted": {name: known for name, known in others.items() if known}})


def _with_current(history: History, version: Version, marks: dict[str, int]) -> History:
    return history.model_copy(
        update={
            "current": version.id,
            "published": [*(name for name in history.published if name != version.id), version.id],
            "withdrawn": [name for name in history.withdrawn if name != version.id],
            "most_pairs": marks,
        }
    )
