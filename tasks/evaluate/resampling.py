"""Intervals and paired tests. Near-duplicates are no independent evidence, so whole groups are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fangji.tasks.evaluate.ratios import Column, Ratio

DRAWS = 2000
FEWEST_GROUPS = 5  # an interval from fewer would look far surer than it is


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: Column | None  # the value in each resample

    def interval(self) -> tuple[float | None, float | None]:
        if self.draws is None:
            return None, None
        low, high = np.quantile(self.draws[~np.isnan(self.draws)], [0.025, 0.975])
        return float(low), float(high)


def combine(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """A weighted sum of estimates from the same resamples: a mean over seeds, or a paired difference."""
    draws = [estimate.draws for estimate in estimates if estimate.draws is not None]
    value = float(np.dot(weights, [estimate.value for estimate in estimates]))
    return Estimate(value, np.dot(weights, draws) if len(draws) == len(estimates) else None)


class Resampler:
    """The same seeded draws for every model, so that scores repeat and differences are paired."""

    def __init__(self, groups: NDArray[np.int64]) -> None:
        count, rows = int(groups.max()) + 1, len(groups)
        self._sum_groups = sparse.csr_array((np.ones(rows), (groups, np.arange(rows))), (count, rows))
        generator = np.random.default_rng(0)
        self._times_drawn = np.empty((DRAWS, count), np.float32)
        for draw in self._times_drawn:
            draw[:] = np.bincount(generator.integers(count, size=count), minlength=count)
        self._swapped = generator.integers(2, size=(DRAWS, count), dtype=np.uint8).astype(np.float32)

    def estimate(self, ratios: Sequence[Ratio]) -> list[Estimate]:
        above = self._sum_groups @ np.stack([ratio.numerator for ratio in ratios], axis=1)  # groups × ratios
        below = self._sum_groups @ np.stack([ratio.denominator for ratio in ratios], axis=1)
        values = _divide(above.sum(axis=0), below.sum(axis=0), 0.0)
        # A resample that misses a slice says nothing about it.
        draws = _divide(self._times_drawn @ above.astype(np.float32), self._times_drawn @ below.astype(np.float32))
        enough = np.count_nonzero(below, axis=0) >= FEWEST_GROUPS
        return [Estimate(float(value), draws[:, at] if enough[at] else None) for at, value in enumerate(values)]

    def p_value(self, ours: Sequence[Ratio], theirs: Sequence[Ratio]) -> float:
        """How often swapping two models' outputs, group by group at random, leaves them as far apart as they are.

        Each model comes as one ratio for each seed, whose counts are averaged.
        """
        first, second = (
            self._sum_groups
            @ np.mean([(ratio.numerator, ratio.denominator) for ratio in seeds], axis=0).T  # groups × 2
            for seeds in (ours, theirs)
        )
        moved = np.vstack([(0, 0), self._swapped @ (second - first).astype(np.float32)])  # first, no swap at all
        left, right = first.sum(axis=0) + moved, second.sum(axis=0) - moved
        gaps = np.abs(left[:, 0] / left[:, 1] - right[:, 0] / right[:, 1])
        return float(np.mean(gaps >= gaps[0] - 1e-7))


def _divide(above: NDArray[np.floating], below: NDArray[np.floating], empty: float = np.nan) -> Column:
    quotient: Column = np.divide(above, below, out=np.full(above.shape, empty), where=below > 0)
    return quotient
