"""The network with its centres, width and regularization found by differential evolution."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import differential_evolution

from fangji.models.hypertension.rbf import (
    MAX_CENTRES,
    Matrix,
    Network,
    largest_amount,
    squared_distances,
    units,
    with_bias,
)

SEARCH_CASES = 400
LOG_WIDTH = (-1.0, 2.0)
LOG_PENALTY = (-7.0, 1.0)
DOUBT_FROM = 2.0  # times the median case's error


@dataclass(frozen=True)
class _Problem:
    distances: Matrix  # [cases, candidate centres], squared
    targets: Matrix  # [cases, herbs]

    def solve(self, genes: Matrix, trust: Matrix) -> tuple[Matrix, Matrix]:
        """The ridge solution, and each case's mean error when it is left out of the fit."""
        count, width, penalty = round(genes[0]), 10 ** genes[1], 10 ** genes[2]
        hidden = with_bias(units(self.distances[:, :count], width))
        weighted = hidden * np.sqrt(trust)[:, None]
        lower = cholesky(weighted.T @ weighted + np.diag([penalty] * count + [0]), lower=True, check_finite=False)
        half = solve_triangular(lower, weighted.T, lower=True, check_finite=False)  # [units + 1, cases]
        solution = solve_triangular(lower.T, half @ (self.targets * np.sqrt(trust)[:, None]), check_finite=False)
        leverage = np.minimum((half**2).sum(0), 1 - 1e-9)
        return solution, np.abs(self.targets - hidden @ solution).mean(1) / (1 - leverage)

    def search(self, trust: Matrix, seed: int) -> Matrix:
        found = differential_evolution(
            lambda genes: self.solve(genes, trust)[1] @ trust,
            [(1, self.distances.shape[1]), LOG_WIDTH, LOG_PENALTY],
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


def fit_tuned(severities: Matrix, grams: Matrix, seed: int = 0) -> Network:
    """The search goes by leave-one-out error, so that it sets no case aside."""
    order = np.random.default_rng(seed).permutation(len(severities))
    severities, largest = severities[order], largest_amount(grams)
    centres = _spread_out(severities)
    whole = _Problem(squared_distances(severities, centres), grams[order] / largest)
    sample = _Problem(whole.distances[:SEARCH_CASES], whole.targets[:SEARCH_CASES])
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
