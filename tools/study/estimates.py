"""Shares, medians and effect sizes, each with its 95% interval.

Each function gives None where it would rest on fewer than FEWEST observations, so that no table, figure or sentence can
show a percentage of two prescriptions.
"""

from functools import lru_cache
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from fangji.tasks.audit.shares import FEWEST, Count, Share, clustered_share, plain_share

TAIL = 0.025  # on each side of an interval


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@lru_cache(maxsize=4096)  # thousands of herbs and rules have the same few counts
def share(hits: int, total: int) -> Estimate | None:
    """With Wilson's interval."""
    return _estimate(plain_share(hits, total)) if total >= FEWEST else None


def share_of_mentions(hits: NDArray[np.int64], mentions: NDArray[np.int64]) -> Estimate | None:
    """From each prescription's hits and mentions. Its herbs are chosen together, so it is one cluster."""
    if np.count_nonzero(mentions) < FEWEST:
        return None
    return _estimate(clustered_share(np.column_stack([hits, mentions])))


def median(values: NDArray[np.float64]) -> Estimate | None:
    """The interval is two of the values themselves, and so assumes nothing of their distribution."""
    if len(values) < FEWEST:
        return None
    ordered, rank = np.sort(values), _rank_of_bound(len(values))
    return Estimate(float(np.median(ordered)), float(ordered[rank - 1]), float(ordered[-rank]))


def difference(first: Count, second: Count) -> Estimate | None:
    """The first share less the second, with Newcombe's interval."""
    one, other = share(*first), share(*second)
    if not (one and other):
        return None
    value = one.value - other.value
    below = hypot(one.value - one.low, other.high - other.value)
    above = hypot(one.high - one.value, other.value - other.low)
    return Estimate(value, value - below, value + above)


def ratio(first: Count, second: Count) -> Estimate | None:
    """The first share over the second, with Katz's interval. There is none if either share is nought."""
    if min(first.total, second.total) < FEWEST or not (first.hits and second.hits):
        return None
    found = stats.contingency.relative_risk(*first, *second)
    return Estimate(float(found.relative_risk), *map(float, found.confidence_interval(1 - 2 * TAIL)))


def strength(statistic: float, freedom: int, total: int) -> Estimate:
    """From 0 to 1, for a statistic that is distributed as χ²: Cramér's V for Pearson's, and η for Kruskal and Wallis's.

    What chance alone adds to the statistic is taken off. The interval is that of the noncentrality.
    """

    def noncentrality(below: float) -> float:
        if stats.chi2.cdf(statistic, freedom) <= below:
            return 0
        return float(special.chndtrinc(statistic, freedom, below))

    excesses = max(statistic - freedom, 0), noncentrality(1 - TAIL), noncentrality(TAIL)
    return Estimate(*(min(sqrt(excess / total), 1) for excess in excesses))


@lru_cache(maxsize=1024)
def _rank_of_bound(size: int) -> int:
    return int(stats.binom.ppf(TAIL, size, 0.5))


def _estimate(found: Share) -> Estimate:
    assert found.value is not None and found.low is not None and found.high is not None
    return Estimate(found.value, found.low, found.high)
