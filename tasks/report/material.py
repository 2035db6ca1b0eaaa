"""All that the sections draw on, read once."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fangji.clinic.guards import load_safety
from fangji.models.registry import MODELS
from fangji.normalization_rules.compositions.rules import Rules
from fangji.tasks.evaluate.headline import Scores
from fangji.tasks.evaluate.outputs import Outputs, stored_outputs
from fangji.tasks.evaluate.practice import OUTSIDE_KNOWLEDGE
from fangji.tasks.evaluate.references import References, read_references
from fangji.tasks.evaluate.run import score_outputs
from fangji.tasks.sources.privacy import ids_of, private_sources
from fangji.warehouse.metrics import Metric, read_metrics
from fangji.warehouse.runs import StoredModel, latest_models
from fangji.warehouse.versions import Version
from fangji.warehouse.workspace import Workspace


@dataclass(frozen=True)
class Material:
    workspace: Workspace
    version: Version
    run_id: str
    rules: Rules
    references: dict[str, References]
    models: list[StoredModel]
    outputs: list[Outputs]
    metrics: list[Metric]
    scores: Scores
    history: pa.Table  # the whole metrics table, of every task
    private: set[str]  # the sources of which a report gives counts, and no text
    private_ids: set[str]  # of their records

    @property
    def leader(self) -> str | None:
        """The best of our models by dev F1."""
        return max(self.models, key=lambda model: model.record.dev_f1).record.name if self.models else None

    @property
    def test_splits(self) -> list[str]:
        return [split for split in self.scores.splits if "dev" not in (split, self.version.manifest.sets.get(split))]

    @property
    def unrecorded(self) -> list[str]:
        """Our models whose F1, as this report works it out, is not in the metrics table."""
        columns = ["model", "seed", "split", "value"]
        is_f1 = (pc.field("metric") == "f1") & (pc.field("variant") == "raw") & (pc.field("slice") == "all")
        stored = self.history.filter(is_f1 & (pc.field("dataset_version") == self.version.id)).select(columns)
        recorded = {tuple(row.values()) for row in stored.to_pylist()}
        ours = {(model.record.name, model.record.seed) for model in self.models}
        shown = (one for one in self.metrics if (one.metric, one.variant, one.slice) == ("f1", "raw", "all"))
        missing = (one for one in shown if (one.model, one.seed, one.split, one.value) not in recorded)
        return sorted({one.model for one in missing if (one.model, one.seed) in ours})


def gather(workspace: Workspace, version: Version, run_id: str) -> Material:
    """Our models are scored afresh, so that the tables always describe the same weights as the examples."""
    references = read_references(version)
    order = {name: place for place, name in enumerate(MODELS)}
    models = latest_models(workspace, version.id)
    models.sort(key=lambda model: (order.get(model.record.name, len(order)), model.record.seed))
    outputs = [output for model in models for output in stored_outputs(model, references)]
    history, safety = read_metrics(workspace), load_safety(workspace.rules)
    metrics = score_outputs(safety, version.id, run_id, references, outputs)
    metrics += _outside_scores(history, version, models)
    formulas = history.filter((pc.field("dataset_version") == version.id) & (pc.field("variant") == OUTSIDE_KNOWLEDGE))
    metrics += [Metric(**row) for row in formulas.to_pylist() if row["run_id"] == formulas["run_id"][-1].as_py()]
    private = private_sources(workspace, version)
    scored = models, outputs, metrics, Scores(metrics), history
    return Material(workspace, version, run_id, safety.rules, references, *scored, private, ids_of(version, private))


def _outside_scores(history: pa.Table, version: Version, models: list[StoredModel]) -> list[Metric]:
    """Each outside model's last recorded scores on each split."""
    ours = pc.field("model").isin([*MODELS, *(model.record.name for model in models)])
    rows = history.filter((pc.field("task") == "prescription") & (pc.field("dataset_version") == version.id) & ~ours)
    metrics = [Metric(**row) for row in rows.to_pylist()]
    last_run = {(metric.model, metric.split): metric.run_id for metric in metrics}
    return [metric for metric in metrics if metric.run_id == last_run[metric.model, metric.split]]
