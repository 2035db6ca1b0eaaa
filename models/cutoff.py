"""From ranked herbs to a set: one cut-off on the score, which is the best rule for micro F1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fangji.models.base import MAX_HERBS, Ranking
from fangji.models.matrices import Floats, Indices


class Cutoff(NamedTuple):
    f1: float
    score: float


def best_cutoff(scores: Floats, hits: NDArray[np.bool_], reference_herbs: int) -> Cutoff:
    """The cut-off under which `above_cutoff` has the best micro F1. Both arrays are rows × ranks, best first."""
    scores, hits = scores[:, :MAX_HERBS], hits[:, :MAX_HERBS]
    first, rest = scores[:, 0] > 0, scores[:, 1:] > 0
    order = np.argsort(-scores[:, 1:][rest])
    levels = np.concatenate([[1.0], scores[:, 1:][rest][order], [0.0]])
    correct = hits[first, 0].sum() + np.concatenate([[0], hits[:, 1:][rest][order].cumsum()])
    f1 = 2 * correct / np.maximum(first.sum() + np.arange(len(correct)) + reference_herbs, 1)
    # No cut-off falls between two scores that are equal but for rounding.
    f1[levels[:-1] - levels[1:] < 1e-6] = -1
    best = f1.argmax()
    return Cutoff(float(f1[best]), float(levels[best] + levels[best + 1]) / 2)


def above_cutoff(ranking: Ranking, cutoff: float) -> list[str]:
    """The best herb, and the others that reach the cut-off."""
    return [herb for rank, (herb, score) in enumerate(ranking[:MAX_HERBS]) if score >= cutoff or (not rank and score)]


def rankings(herbs: Sequence[str], columns: Indices, scores: Floats) -> list[Ranking]:
    return [
        [(herbs[column], score) for column, score in zip(*row, strict=True)]
        for row in zip(columns.tolist(), scores.tolist(), strict=True)
    ]
