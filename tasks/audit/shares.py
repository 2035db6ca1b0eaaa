"""Shares with 95% intervals, from evidence that is clustered or drawn by source.

Each interval is Wilson's, at the number of independent observations that would be as sure as the evidence is (Kish's
effective size). Unlike a bootstrap, it stays honest at the edge: 5 right of 5 gives 57% to 100%.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

FEWEST = 10  # observations, for a share or a median to be shown
_Z = NormalDist().inv_cdf(0.975)


class Count(NamedTuple):
    """`hits` of `total` things were right, or agreed."""

    hits: int
    total: int


class Share(BaseModel):
    """With nothing to count, it has no value and no interval."""

    model_config = ConfigDict(frozen=True)

    hits: int = 0
    total: int = 0
    value: float | None = None  # hits / total, unless the sources of a sample were weighted
    low: float | None = None
    high: float | None = None

    def complement(self) -> "Share":
        """The share that was not right."""
        if self.value is None or self.low is None or self.high is None:
            return self
        misses = self.total - self.hits
        return Share(hits=misses, total=self.total, value=1 - self.value, low=1 - self.high, high=1 - self.low)


def plain_share(hits: int, total: int) -> Share:
    """Of independent observations."""
    return _wilson(Count(hits, total), hits / total, total) if total else Share()


def clustered_share(clusters: Sequence[Count] | NDArray[np.int64]) -> Share:
    """The share over all clusters, such as the weights of each prescription, which go wrong together.

    Ten prescriptions of eight weights, nine wholly right and one wholly wrong, are as sure as nine weights, not eighty.
    """
    hits, totals = np.reshape(clusters, (-1, 2)).T
    if not (count := int(np.count_nonzero(totals))):
        return Share()
    whole = Count(int(hits.sum()), int(totals.sum()))
    value = whole.hits / whole.total
    spread = float(((hits - value * totals) ** 2).sum())
    if count == 1 or whole.hits in (0, whole.total):
        return _wilson(whole, value, count)  # nothing shows how alike a cluster's members are, so each counts once
    variance = count / (count - 1) * spread / whole.total**2
    size = value * (1 - value) / variance if variance else whole.total
    return _wilson(whole, value, min(size, whole.total))


def weighted_share(strata: Sequence[tuple[Count, float]]) -> Share:
    """The share in a whole, from a sample of each of its parts and that part's size.

    9 of 10 from a source of 900 rows, and 1 of 10 from one of 100, give 82%, not 50%.
    """
    strata = [(count, size) for count, size in strata if count.total]
    if not strata:
        return Share()
    population = sum(size for _, size in strata)
    value = sum(size / population * count.hits / count.total for count, size in strata)
    effective = 1 / sum((size / population) ** 2 / count.total for count, size in strata)
    return _wilson(_added([count for count, _ in strata]), min(value, 1.0), effective)


def _added(counts: Sequence[Count]) -> Count:
    return Count(sum(count.hits for count in counts), sum(count.total for count in counts))


def _wilson(count: Count, value: float, size: float) -> Share:
    pull = _Z**2 / size
    middle = (value + pull / 2) / (1 + pull)
    half = _Z * sqrt(value * (1 - value) / size + pull / (4 * size)) / (1 + pull)
    low, high = max(middle - half, 0.0), min(middle + half, 1.0)
    return Share(hits=count.hits, total=count.total, value=value, low=low, high=high)
