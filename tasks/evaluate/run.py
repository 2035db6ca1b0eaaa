"""Score stored models, and outside ones, on a version's dev, test and textbook rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from fangji.clinic.guards import Safety, load_safety
from fangji.plumbing.errors import UserError
from fangji.tasks.evaluate.guards import Guards
from fangji.tasks.evaluate.outputs import Outputs, stored_outputs
from fangji.tasks.evaluate.outside import Outside, read_outside
from fangji.tasks.evaluate.practice import formula_outputs
from fangji.tasks.evaluate.references import References, read_references
from fangji.tasks.evaluate.scoring import score_split
from fangji.warehouse.metrics import Metric, append_metrics
from fangji.warehouse.runs import latest_models, read_model
from fangji.warehouse.versions import open_version
from fangji.warehouse.workspace import Workspace


def evaluate_models(workspace: Workspace, version_id: str, run_id: str, folders: Sequence[Path]) -> list[Metric]:
    """Score these models' stored predictions, and append the scores to the metrics table."""
    version = open_version(workspace, version_id)
    if not folders:
        raise UserError(f"Version {version.id} has no trained model to score: run `fangji train`.")
    models = [read_model(folder) for folder in folders]
    for model in models:
        if model.record.version_id != version.id:
            raise UserError(f"{model.folder} belongs to another version than {version.id}: run `fangji train`.")
    references = read_references(version)
    outputs = [output for model in models for output in stored_outputs(model, references)]
    best = max((model for model in models if model.record.may_serve), key=lambda one: one.record.merit, default=None)
    if best and best.weights.is_dir():
        outputs += formula_outputs(best, version, workspace.rules, references)
    metrics = score_outputs(load_safety(workspace.rules), version.id, run_id, references, outputs)
    append_metrics(workspace, metrics)
    return metrics


def evaluate_outside(
    workspace: Workspace, version_id: str, run_id: str, path: Path, name: str
) -> tuple[Outside, list[Metric]]:
    """Score a file of predictions beside the version's latest models. Only its own scores are appended."""
    version = open_version(workspace, version_id)
    references = read_references(version)
    safety = load_safety(workspace.rules)
    models = latest_models(workspace, version.id)
    if any(model.record.name == name and not model.record.may_serve for model in models):
        raise UserError(f"{name} is a model that was trained here: give the outside one another --name.")
    outside = read_outside(path, name, version.id, references, safety.rules)
    ours = [output for model in models for output in stored_outputs(model, references)]
    answered = {output.split: references[output.split] for output in outside.outputs}
    metrics = score_outputs(safety, version.id, run_id, answered, ours + outside.outputs)
    append_metrics(workspace, [metric for metric in metrics if metric.model == name])
    return outside, metrics


def score_outputs(
    safety: Safety, version_id: str, run_id: str, references: Mapping[str, References], outputs: Sequence[Outputs]
) -> list[Metric]:
    guards = Guards(safety)
    metrics = []
    for split, rows in references.items():
        given = [output for output in outputs if output.split == split]
        metrics += score_split(rows, given + guards.guarded(given, rows), guards.clashes, version_id, run_id)
    return metrics
