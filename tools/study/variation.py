"""Whether an herb's frequency, or its dose, differs among groups of prescriptions: periods, or two selections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from fangji.tasks.audit.shares import FEWEST
from fangji.tools.select.collection import Rows
from fangji.tools.study.estimates import Estimate, strength
from fangji.tools.study.sample import Measured, Sample

SIMULATED_TABLES = 9_999


@dataclass(frozen=True)
class Outcome:
    """Of one herb's test."""

    rows: Rows  # all that were compared
    statistic: float
    freedom: int
    p: float
    simulated: bool = False

    @property
    def strength(self) -> Estimate:
        return strength(self.statistic, self.freedom, len(self.rows))


@dataclass(frozen=True)
class Variation:
    herb: str
    outcome: Outcome
    q: float


def vary_in_frequency(groups: Sequence[Sample], herbs: Sequence[str]) -> list[Variation]:
    """Pearson's χ² test of each herb, among the groups that are large enough."""
    groups = [group for group in groups if len(group) >= FEWEST]
    if len(groups) < 2:
        return []
    rows, sizes = np.sort(np.concatenate([group.rows for group in groups])), np.array(list(map(len, groups)))
    outcomes = {}
    for herb in herbs:
        held = np.array([group.counts.get(herb, 0) for group in groups])
        if 0 < held.sum() < sizes.sum():
            outcomes[herb] = _chi_square(np.array([held, sizes - held]), rows)
    return _corrected(outcomes)


def vary_in_dose(doses: Mapping[str, Sequence[Measured]]) -> list[Variation]:
    """Kruskal and Wallis's test of each herb, among its groups that are large enough."""
    outcomes = {}
    for herb, groups in doses.items():
        enough = [group for group in groups if len(group.rows) >= FEWEST]
        if len(enough) < 2 or not np.ptp(np.concatenate([group.values for group in enough])):
            continue
        found = stats.kruskal(*(group.values for group in enough))
        rows = np.sort(np.concatenate([group.rows for group in enough]))
        outcomes[herb] = Outcome(rows, float(found.statistic), len(enough) - 1, float(found.pvalue))
    return _corrected(outcomes)


def _chi_square(counts: NDArray[np.int64], rows: Rows) -> Outcome:
    found = stats.chi2_contingency(counts, correction=False)
    p = found.pvalue
    # Cochran's rule for when the χ² distribution is too rough a guide.
    sparse = bool(found.expected_freq.min() < 1 or np.mean(found.expected_freq < 5) > 0.2)
    if sparse:
        method = stats.MonteCarloMethod(n_resamples=SIMULATED_TABLES, rng=np.random.default_rng(0))
        p = stats.chi2_contingency(counts, correction=False, method=method).pvalue
    return Outcome(rows, float(found.statistic), int(found.dof), float(p), sparse)


def _corrected(outcomes: Mapping[str, Outcome]) -> list[Variation]:
    """For the number of herbs, by Benjamini and Hochberg's method. The surest first."""
    qs = stats.false_discovery_control([outcome.p for outcome in outcomes.values()]) if outcomes else []
    found = [Variation(herb, outcome, float(q)) for (herb, outcome), q in zip(outcomes.items(), qs, strict=True)]
    return sorted(found, key=lambda one: (one.outcome.p, -one.outcome.statistic))
