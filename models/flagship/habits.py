"""A clinic's habits: how many herbs its doctors write, and which ones they favour.

In a formulary the text tells how long the prescription is. In a clinic it tells almost nothing: a doctor writes about
as many herbs for a line of complaints as for a page. So a visit of today gets its length from the clinic's own visits,
or, until there are some, from the corpus's other visits and modern rows.
"""

from math import log
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.special import expit, logit

from fangji.models.base import MAX_HERBS
from fangji.models.flagship.sizing import cutoff_scores
from fangji.models.matrices import Floats

PULL = 20.0  # of the three overall settings toward their starting values, which a few visits outweigh
HERB_PULL = 2.0  # of each herb's bias toward none
FEW_VISITS = 30  # too few to choose `least_herbs` on
MOST_VISITS = 3000  # more would only take longer
LEAST_SHARE = 1.3  # herbs given for each one expected: at an F1 near a third, a longer list gains more than it loses


class Habits(BaseModel):
    """logit ← slope × logit + shift + by_length × log(herbs that the text suggests) + the herb's bias."""

    visits: int = 0  # that it has learned from
    slope: float = 1.0
    shift: float
    by_length: float = -1.0  # at -1, every visit has the same expected length
    biases: list[float] = []  # by herb
    least_herbs: int  # a clinic's wording may be strange, and doubt about which herbs is no reason to give fewer

    @classmethod
    def fit(cls, probabilities: Floats, labels: Floats, usual_length: float, cutoff: float) -> Self:
        """Both arrays are the clinic's visits × herbs. The probabilities come from networks that never saw them."""
        from scipy.optimize import minimize  # slow to import, and no suggestion needs it

        prior = cls(shift=log(usual_length), least_herbs=round(LEAST_SHARE * usual_length))
        if not len(labels):
            return prior
        logits, lengths = _logits(probabilities).astype(np.float64), _log_lengths(probabilities)
        start = np.array([prior.slope, prior.shift, prior.by_length, *[0.0] * labels.shape[1]])
        pulls = np.array([PULL] * 3 + [HERB_PULL] * labels.shape[1])

        def loss_and_gradient(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            moved = point[0] * logits + point[1] + point[2] * lengths + point[3:]
            errors = expit(moved) - labels
            gradient = np.array([(errors * logits).sum(), errors.sum(), (errors * lengths).sum(), *errors.sum(axis=0)])
            loss = (np.logaddexp(0, moved) - labels * moved).sum() + (pulls * (point - start) ** 2).sum() / 2
            return float(loss), gradient + pulls * (point - start)

        found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
        slope, shift, by_length, *biases = found.tolist()
        habits = cls(
            visits=len(labels),
            slope=slope,
            shift=shift,
            by_length=by_length,
            biases=biases,
            least_herbs=prior.least_herbs,
        )
        if habits.visits >= FEW_VISITS:
            habits.least_herbs = _best_least(habits.apply(probabilities), labels, cutoff)
        return habits

    def apply(self, probabilities: Floats) -> Floats:
        moved = self.slope * _logits(probabilities) + self.shift + self.by_length * _log_lengths(probabilities)
        adapted: Floats = expit(moved + np.array(self.biases or 0, np.float32))
        return adapted


def _best_least(probabilities: Floats, labels: Floats, cutoff: float) -> int:
    """The least number of herbs, beside those that reach the cut-off, that gives these visits the best F1."""
    columns, scores = cutoff_scores(probabilities)
    hits, ranks = np.take_along_axis(labels, columns, axis=1), np.arange(columns.shape[1])

    def f1(least: int) -> float:
        given = (scores >= cutoff) | (ranks < least)
        return float(2 * hits[given].sum() / (given.sum() + labels.sum()))

    return max(range(1, MAX_HERBS + 1), key=f1)


def _logits(probabilities: Floats) -> Floats:
    logits: Floats = logit(probabilities.clip(1e-6, 1 - 1e-6))
    return logits


def _log_lengths(probabilities: Floats) -> Floats:
    lengths: Floats = np.log(probabilities.sum(axis=1, keepdims=True))
    return lengths
