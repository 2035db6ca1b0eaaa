"""Scores as people read them: percentages, and the mean where a model has several seeds."""

from collections.abc import Iterable

from fangji.models.registry import MODELS
from fangji.warehouse.metrics import Metric
from fangji.warehouse.schemas import SPLITS

HEADER = ["Split", "Model", "P", "R", "F1", "F1 95% CI", "Unmasked", "Guarded"]


class Scores:
    """One evaluation's metrics, for looking up."""

    def __init__(self, metrics: Iterable[Metric]) -> None:
        means_last = sorted(metrics, key=lambda metric: metric.seed is None)
        self._found = {(m.model, m.split, m.metric, m.slice, m.variant): m for m in means_last}
        names = {metric.model for metric in means_last}
        splits = {metric.split for metric in means_last}
        self.models = [name for name in MODELS if name in names] + sorted(names - set(MODELS))
        self.splits = [split for split in SPLITS if split in splits] + sorted(splits - set(SPLITS))

    def get(self, model: str, split: str, metric: str, slice: str = "all", variant: str = "raw") -> Metric | None:
        return self._found.get((model, split, metric, slice, variant))

    def slices(self, split: str) -> list[str]:
        return list(dict.fromkeys(metric.slice for metric in self._found.values() if metric.split == split))

    def percent(self, model: str, split: str, metric: str, slice: str = "all", variant: str = "raw") -> str:
        found = self.get(model, split, metric, slice, variant)
        return f"{100 * found.value:.1f}" if found else ""

    def f1_with_spread(self, model: str, split: str) -> str:
        spread = self.percent(model, split, "f1_spread")
        return self.percent(model, split, "f1") + (spread and f" ±{spread}")


def interval(metric: Metric | None, between: str = "–") -> str:
    if metric is None or metric.low is None or metric.high is None:
        return ""
    return f"{100 * metric.low:.1f}{between}{100 * metric.high:.1f}"


def headline(metrics: Iterable[Metric]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the table that the terminal, the Prefect artifact and the report show."""
    scores = Scores(metrics)
    rows = [
        [
            split,
            model,
            scores.percent(model, split, "precision"),
            scores.percent(model, split, "recall"),
            scores.f1_with_spread(model, split),
            interval(scores.get(model, split, "f1")),
            scores.percent(model, split, "f1", variant="unmasked"),
            scores.percent(model, split, "f1", variant="guarded"),
        ]
        for split in scores.splits
        for model in scores.models
        if scores.get(model, split, "f1")
    ]
    formulas = [scores.percent(row[1], row[0], "f1", variant="with-patterns") for row in rows]
    if any(formulas):
        return [*HEADER, "Formula (outside knowledge)"], [[*row, f1] for row, f1 in zip(rows, formulas, strict=True)]
    return HEADER, rows
