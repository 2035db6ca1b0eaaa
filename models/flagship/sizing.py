"""How many herbs to give. Where the model is sure of a formula, a doubtful extra herb costs more than it brings."""

import numpy as np

from fangji.models.base import MAX_HERBS
from fangji.models.matrices import Floats, Indices, best_columns

STRICTNESS = 2.0  # chosen on dev; stored models rely on it


def cutoff_scores(probabilities: Floats) -> tuple[Indices, Floats]:
    """Each row's likeliest herbs, with scores for one cut-off to judge: lower where the row can expect a high F1."""
    columns, best = best_columns(probabilities, MAX_HERBS)
    sizes = np.arange(1, best.shape[1] + 1) + probabilities.sum(axis=1, keepdims=True)
    expected_f1 = (2 * best.cumsum(axis=1) / sizes).max(axis=1, keepdims=True)
    return columns, best / (1 + STRICTNESS * expected_f1)
