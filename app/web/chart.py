"""A trend as coordinates, in percent of the drawing, so that its text keeps its size at any width."""

from dataclasses import dataclass
from typing import NamedTuple

from fangji.tools.browse.history import Trend

GRID = 4
_STEPS = [digits * 10.0**power for power in range(-2, 4) for digits in (1, 1.5, 2, 2.5, 5)]


class Point(NamedTuple):
    x: float
    y: float
    value: float


@dataclass(frozen=True)
class Chart:
    grid: list[Point]
    places: list[float]  # of the evaluations
    lines: dict[str, dict[int, Point]]  # by model, and the evaluation's index


def draw(trend: Trend) -> Chart:
    scale, evaluations = 100 if trend.measure.is_share else 1, trend.evaluations
    highest = scale * max(score for evaluation in evaluations for score in evaluation.scores.values())
    step = next((step for step in _STEPS if GRID * step >= highest), highest / GRID)

    def point(x: float, value: float) -> Point:
        return Point(x, round(100 - 100 * value / (GRID * step), 2), value)

    places = [round(100 * (index + 0.5) / len(evaluations), 2) for index in range(len(evaluations))]
    lines = {
        model: {
            index: point(places[index], scale * evaluation.scores[model])
            for index, evaluation in enumerate(evaluations)
            if model in evaluation.scores
        }
        for model in trend.models
    }
    return Chart([point(0, step * line) for line in range(GRID + 1)], places, lines)
