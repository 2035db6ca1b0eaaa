"""The network with its centres, width and regularization found by differential evolution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag, cholesky, solve_triangular
from scipy.optimize import differential_evolution

from fangji.companions.hypertension.models.rbf import (
    MAX_CENTRES,
    Matrix,
    Network,
    largest_amount,
    squared_distances,
    units,
    with_bias,
)

SEARCH_CASES = 400
MIN_CENTRES = 30  # among fewer, the search fits the luck of its few cases
LOG_WIDTH = (-0.5, 2.0)
LOG_PENALTY = (-5.0, 1.0)
DOUBT_FROM = 2.0  # times the median case's error
_JITTER = 1e-9  # wide units are nearly alike


@dataclass(frozen=True)
class _Problem:
    between: Matrix  # [candidate centres, candidate centres], squared distances
    distances: Matrix  # [cases, candidate centres], likewise
    targets: Matrix  # [cases, herbs]
    groups: NDArray[np.intp]  # [cases]; those with the same severities share a number

    def solve(self, genes: Matrix, trust: Matrix) -> tuple[Matrix, Matrix]:
        """The weights, and each case's mean error when its group is left out of the fit.

        The penalty is on the roughness of the fitted function, so that few cases give a nearly linear one.
        """
        count, width, penalty = round(genes[0]), 10 ** genes[1], 10 ** genes[2]
        hidden, roots = with_bias(units(self.distances[:, :count], width)), np.sqrt(trust)[:, None]
        weighted = hidden * roots
        roughness = penalty * units(self.between[:count, :count], width) + _JITTER * len(hidden) * np.eye(count)
        lower = cholesky(weighted.T @ weighted + block_diag(roughness, 0), lower=True, check_finite=False)
        half = solve_triangular(lower, weighted.T, lower=True, check_finite=False)  # [units + 1, cases]
        solution = solve_triangular(lower.T, half @ (self.targets * roots), check_finite=False)
        leverage = (half**2).sum(0)[:, None]
        others = hidden @ solution - self._group_sums(leverage * self.targets)
        unseen = others / np.maximum(1 - self._group_sums(leverage), 1e-9)
        return solution, np.abs(self.targets - unseen).mean(1)

    def search(self, trust: Matrix, seed: int) -> Matrix:
        found = differential_evolution(
            lambda genes: self.solve(genes, trust)[1] @ trust,
            [(min(MIN_CENTRES, len(self.between)), len(self.between)), LOG_WIDTH, LOG_PENALTY],
            popsize=4,
            maxiter=8,
            polish=False,
            rng=seed,
        )
        return np.asarray(found.x)

    def trust(self, genes: Matrix) -> Matrix:
        """A case that the others contradict counts for less."""
        trust = np.ones(len(self.targets))
        for _ in range(4):
            errors = self.solve(genes, trust)[1] + 1e-6
            trust = np.minimum(DOUBT_FROM * np.median(errors) / errors, 1) ** 4
        return trust

    def first(self, cases: int) -> "_Problem":
        return _Problem(self.between, self.distances[:cases], self.targets[:cases], self.groups[:cases])

    def _group_sums(self, values: Matrix) -> Matrix:
        sums = np.zeros((self.groups.max() + 1, values.shape[1]))
        np.add.at(sums, self.groups, values)
        return sums[self.groups]


def fit_tuned(severities: Matrix, grams: Matrix, seed: int = 0) -> Network:
    """The search goes by leave-one-out error, so that it sets no case aside.

    Cases with the same severities are left out together: a repeat visit would otherwise reward learning by heart.
    """
    order = np.random.default_rng(seed).permutation(len(severities))
    severities, largest = severities[order], largest_amount(grams)
    groups = np.unique(with_bias(severities), axis=0, return_inverse=True)[1].ravel()
    centres = _spread_out(severities)
    between, distances = squared_distances(centres, centres), squared_distances(severities, centres)
    whole = _Problem(between, distances, grams[order] / largest, groups)
    sample = whole.first(SEARCH_CASES)
    genes = sample.search(np.ones(len(sample.targets)), seed)
    if (trust := sample.trust(genes)).min() < 0.1:
        genes = sample.search(trust, seed)
    solution, _ = whole.solve(genes, whole.trust(genes))
    return Network(centres[: round(genes[0])], float(10 ** genes[1]), solution[:-1], solution[-1], largest)


def _spread_out(cases: Matrix) -> Matrix:
    """Candidate centres, each the case farthest from those before it, so that any first few cover the rest."""
    chosen: list[Matrix] = []
    nearest = np.full(len(cases), np.inf)
    while len(chosen) < MAX_CENTRES and nearest.max() > 1e-9:
        chosen.append(cases[nearest.argmax()])
        nearest = np.minimum(nearest, ((cases - chosen[-1]) ** 2).sum(1))
    return np.array(chosen)
