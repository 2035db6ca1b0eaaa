"""A companion's main scores as a table."""

from collections.abc import Sequence

from fangji.warehouse.companions import Task
from fangji.warehouse.metrics import Metric

TITLES: dict[Task, str] = {
    "hypertension": "Hypertension amounts for held-out cases",
    "triage": "Triage of held-out rows, in percent",
}
COLUMNS: dict[Task, dict[str, str]] = {
    "hypertension": {"mean_error_g": "mean error, g", "within_tolerance": "within tolerance, %"},
    "triage": {"top1": "top-1", "top3": "top-3", "first_among_labels": "first among labels", "macro_f1": "macro F1"},
}


def headline(task: Task, metrics: Sequence[Metric], variant: str = "raw") -> tuple[list[str], list[list[str]]]:
    """A mean over seeds comes last in the metrics, and so stands for its seeds."""
    found: dict[tuple[str, str], dict[str, Metric]] = {}
    for metric in metrics:
        if metric.slice == "all" and metric.variant == variant:
            found.setdefault((metric.split, metric.model), {})[metric.metric] = metric
    rows = [[*key, *(figure(own[name]) for name in COLUMNS[task])] for key, own in found.items()]
    return ["split", "model", *COLUMNS[task].values()], rows


def figure(metric: Metric) -> str:
    return f"{metric.value:.2f}" if metric.metric == "mean_error_g" else f"{100 * metric.value:.1f}"
