"""From a score for each label to probabilities, by a softmax over the sets of labels that occur together."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from fangji.companions.triage.models.base import Matrix

MAX_SETS = 1000
SMOOTHING = 0.05
PENALTY = 0.3
ITERATIONS = 40
# The slope on a score, on its root and on a set's log count; then each label's own slope, and its bias.
SHARED = (5.0, 0.0, 0.5)


@dataclass(frozen=True)
class LabelSets:
    sets: Matrix  # [sets, labels] of 0 and 1
    counts: Matrix
    parameters: Matrix

    def probabilities(self, scores: Matrix) -> Matrix:
        """That each label is one of the text's."""
        logits = _logits(self.parameters, scores, self.sets, np.log(self.counts + SMOOTHING))
        return np.asarray(softmax(logits, axis=1) @ self.sets)


def fit_label_sets(scores: Matrix, targets: Matrix) -> LabelSets:
    """`scores` come from a model that has not seen the row. Nor does a row count towards its own set's prior."""
    labels = targets.shape[1]
    sets, own = np.unique(np.vstack([targets, np.eye(labels)]), axis=0, return_inverse=True)
    own = own.ravel()[: len(targets)]
    counts = np.bincount(own, minlength=len(sets)).astype(np.float64)
    kept = np.sort(np.lexsort((-counts, sets.sum(1) > 1))[:MAX_SETS])  # each label alone, then the commonest
    usable = np.isin(own, kept)
    sets, counts, scores = sets[kept], counts[kept], scores[usable]
    chosen = np.arange(len(scores)), np.searchsorted(kept, own[usable])
    prior = np.tile(counts, (len(scores), 1))
    prior[chosen] -= 1
    prior = np.log(prior + SMOOTHING)
    start = np.concatenate([SHARED, np.zeros(2 * labels)])
    penalty = np.concatenate([np.full(len(SHARED), PENALTY / 10), np.full(2 * labels, PENALTY)])

    def loss(parameters: Matrix) -> tuple[float, Matrix]:
        excess = softmax(_logits(parameters, scores, sets, prior), axis=1)
        surprise = -np.log(excess[chosen] + 1e-300).sum()
        excess[chosen] -= 1
        by_label = excess @ sets
        slopes = (by_label * scores).sum(0)
        shared = [slopes.sum(), (by_label * _root(scores)).sum(), (excess * prior).sum()]
        pull = penalty * (parameters - start)
        return surprise + pull @ (parameters - start) / 2, np.concatenate([shared, slopes, by_label.sum(0)]) + pull

    return LabelSets(
        sets, counts, minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x
    )


def _logits(parameters: Matrix, scores: Matrix, sets: Matrix, prior: Matrix) -> Matrix:
    (slope, root_slope, trust), (slopes, biases) = parameters[: len(SHARED)], np.split(parameters[len(SHARED) :], 2)
    return np.asarray(((slope + slopes) * scores + root_slope * _root(scores) + biases) @ sets.T + trust * prior)


def _root(scores: Matrix) -> Matrix:
    return np.sqrt(np.maximum(scores, 0) + 0.01)
