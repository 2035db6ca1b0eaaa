"""Which model `suggest` uses. A retrained one takes over only when it has shown itself no worse."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fangji.models.base import Device, Example
from fangji.models.overlap import micro_f1
from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.plumbing.errors import UserError
from fangji.tasks.corpus.likeness import Likeness
from fangji.tasks.train.run import load_model, read_examples
from fangji.warehouse.history import read_history
from fangji.warehouse.problems import set_problem
from fangji.warehouse.runs import StoredModel, is_sound, read_model, serve, serving_model, serving_record
from fangji.warehouse.versions import Version, open_version
from fangji.warehouse.workspace import Workspace

LEAST_DEV_ROWS = 20
MOST_AT_HOME = 1000  # rows
LEAST_AT_HOME = 0.8  # of the serving model's F1 on its own dev rows


@dataclass(frozen=True)
class Promotion:
    serving: StoredModel
    changed: bool
    reason: str


def promote(workspace: Workspace, version_id: str, folders: Sequence[Path], device: Device = "auto") -> Promotion:
    """Offer the best of these models, by dev F1, as the serving model."""
    models = [model for model in map(read_model, folders) if model.record.may_serve]
    if not models:
        raise UserError(f"{workspace.root} has no trained model to serve: run `fangji train`.")
    candidate = max(models, key=lambda model: model.record.merit)
    serving = serving_model(workspace) if serving_record(workspace) else None
    if serving is None or not is_sound(serving) or not serving.record.may_serve:
        wins, reason = True, "it has the best dev F1"
    else:
        wins, reason = _contest(workspace, open_version(workspace, version_id), candidate, serving, device)
        if not wins:
            kept = Promotion(serving, False, f"{serving.record.name} still serves: {reason}.")
            is_refused = candidate.folder != serving.folder and not _is_outdone(candidate, serving)
            set_problem(
                workspace, "model", f"The new {candidate.record.name} did not take over. {kept.reason}" * is_refused
            )
            return kept
    serve(workspace, candidate)
    return Promotion(candidate, True, f"{candidate.record.name} now serves: {reason}.")


def _is_outdone(candidate: StoredModel, serving: StoredModel) -> bool:
    """Whether it has merely lost to another model of its own version, which leaves nothing stale."""
    return candidate.record.version_id == serving.record.version_id and candidate.record.merit <= serving.record.merit


def _contest(
    workspace: Workspace, version: Version, candidate: StoredModel, serving: StoredModel, device: Device
) -> tuple[bool, str]:
    new, old = candidate.record, serving.record
    if new.fingerprint == old.fingerprint:
        return candidate.folder != serving.folder, "it is unchanged"
    least = 1 if version.manifest.starter else LEAST_DEV_ROWS
    if old.version_id == version.id:
        return _verdict(candidate, serving, new.merit, old.merit, version.manifest.counts["dev"], least)
    if old.version_id in read_history(workspace).withdrawn:
        return True, f"{old.name} learned from version {old.version_id}, which was rolled back"
    old_version = open_version(workspace, old.version_id)
    if old_version.manifest.starter and not version.manifest.starter:
        return True, f"{old.name} knew only the starter data"

    fair = unlearned_rows(version, old_version)
    if not fair:
        return False, f"it has learned every dev row of version {version.id}, so no fair comparison is possible"
    dev = [Example("", tuple(herbs), "") for herbs in version.table("dev", ["herbs"])["herbs"].to_pylist()]
    outputs = [row.herbs for row in candidate.predictions() if (row.split, row.variant) == ("dev", "raw")]
    new_f1 = micro_f1([outputs[index] for index in fair], [dev[index] for index in fair])
    wins, reason = _verdict(
        candidate, serving, new_f1, _f1_under_current_rules(workspace, serving, version, fair, device), len(fair), least
    )
    if wins and (own_dev := range(min(old_version.manifest.counts["dev"], MOST_AT_HOME))):
        at_home, was = (
            _f1_under_current_rules(workspace, model, old_version, own_dev, device) for model in (candidate, serving)
        )
        if at_home < LEAST_AT_HOME * was:
            return (
                False,
                f"on its own {len(own_dev)} dev rows it has F1 {was:.1%}, and the new {new.name} only {at_home:.1%}",
            )
    return wins, reason


def _verdict(
    candidate: StoredModel, serving: StoredModel, new_f1: float, old_f1: float, rows: int, least: int
) -> tuple[bool, str]:
    if rows < least:
        return (
            False,
            f"{rows} dev rows are too few to tell (`fangji accept --model {candidate.record.name}` overrules this)",
        )
    return new_f1 >= old_f1, (
        f"on {rows} dev rows that neither trained on, F1 is {new_f1:.1%} for the new {candidate.record.name} "
        f"and {old_f1:.1%} for the earlier {serving.record.name}"
    )


def unlearned_rows(version: Version, earlier: Version) -> list[int]:
    """The dev rows with no near-duplicate in an earlier train. Ids will not do: an inserted row shifts them."""
    columns = ["name", "symptoms", "herbs"]
    dev, learned = version.table("dev", columns).to_pydict(), earlier.table("train", columns).to_pydict()
    likeness = Likeness(*(dev[column] + learned[column] for column in columns))
    is_dev = np.arange(len(dev["herbs"]) + len(learned["herbs"])) < len(dev["herbs"])
    return [int(index) for index in np.flatnonzero(is_dev & ~likeness.near(is_dev, ~is_dev))]


def _f1_under_current_rules(
    workspace: Workspace, stored: StoredModel, version: Version, chosen: Sequence[int], device: Device
) -> float:
    """An herb that was renamed since the model learned it is no mistake."""
    rules = load_rules(workspace.rules)

    def renamed(herb: str) -> Sequence[str]:
        resolution = None if herb in rules.herbs else rules.resolve(herb)
        return resolution.herbs if resolution else [herb]

    model = load_model(stored, device)
    dev = read_examples(model, version, "dev", load_findings(workspace.rules))
    rows = [dev[index] for index in chosen]
    outputs = model.predict([row.tokens for row in rows])
    return micro_f1(([name for herb in herbs for name in renamed(herb)] for herbs in outputs), rows)
