"""A companion's held-out rows and scores."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from fangji.plumbing.digest import digest
from fangji.warehouse.companions import Dataset, Task
from fangji.warehouse.metrics import Metric, append_metrics
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.workspace import Workspace

SYNTHETIC = "synthetic-"  # starts the name of every split of generated or model-written data


class HeldOutScore(NamedTuple):
    model: str
    split: str
    metric: str
    value: float
    n: int
    variant: str = "raw"
    slice: str = "all"
    seed: int | None = None  # None for the mean over seeds
    low: float | None = None
    high: float | None = None


def held_out(keys: Iterable[str], share: float, seed: int) -> set[str]:
    """This share of the distinct keys, whatever their order."""
    shuffled = sorted(set(keys), key=lambda key: digest(seed, key))
    return set(shuffled[: round(share * len(shuffled))])


def record_scores(
    workspace: Workspace,
    task: Task,
    dataset: Dataset,
    run_id: str,
    recipe: str,
    score: Callable[[], list[HeldOutScore]],
) -> list[Metric]:
    """Append the scores to the metrics table. `score` runs only for a new data version or recipe."""

    def produce(folder: Path) -> None:
        (folder / "scores.json").write_text(json.dumps(score()), encoding="utf-8")

    folder = cached_stage(workspace, f"{task}-scores", digest(dataset.id, recipe), produce)
    stored = [HeldOutScore(*row) for row in json.loads((folder / "scores.json").read_bytes())]
    named = [found._replace(split=SYNTHETIC * dataset.manifest.synthetic + found.split) for found in stored]
    metrics = [Metric(run_id=run_id, task=task, dataset_version=dataset.id, **found._asdict()) for found in named]
    append_metrics(workspace, metrics)
    return metrics
