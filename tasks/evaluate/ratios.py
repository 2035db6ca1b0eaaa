"""Every metric is a ratio of two sums over rows, so that one resampling serves them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fangji.tasks.evaluate.references import FREQUENCIES, References

CUTOFFS = (5, 10, 20)

Column = NDArray[np.float64]
HerbLists = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Ratio:
    numerator: Column  # one number for each row
    denominator: Column
    n: int  # rows; in a slice of herbs, reference herbs


Ratios = dict[tuple[str, str], Ratio]  # by slice and metric


def overall_ratios(references: References, outputs: HerbLists) -> Ratios:
    hits, given, wanted = _counts(outputs, references.herbs)
    union = given + wanted - hits
    return {
        **_micro("all", hits, given, wanted, len(hits)),
        ("all", "jaccard"): mean(hits / union),
        ("all", "exact_match"): mean(hits == union),
        ("all", "mean_length"): mean(given),
        ("all", "mean_repeats"): mean(_lengths(outputs) - given),
    }


def f1_ratio(outputs: HerbLists, references: HerbLists) -> Ratio:
    return _micro("all", *_counts(outputs, references), len(outputs))["all", "f1"]


def ranking_ratios(references: HerbLists, rankings: HerbLists) -> Ratios:
    """A ranking shorter than k is still divided by k."""
    distinct = [list(dict.fromkeys(ranking)) for ranking in rankings]
    ratios: Ratios = {}
    for k in CUTOFFS:
        hits, _, wanted = _counts([ranking[:k] for ranking in distinct], references)
        ratios["all", f"precision@{k}"] = mean(hits / k)
        ratios["all", f"recall@{k}"] = mean(hits / wanted)
    return ratios


def slice_ratios(references: References, outputs: HerbLists) -> Ratios:
    hits, given, wanted = _counts(outputs, references.herbs)
    ratios: Ratios = {}
    for name, rows in references.slices.items():
        ratios |= _micro(name, hits * rows, given * rows, wanted * rows, int(rows.sum()))
    for band in FREQUENCIES:
        within = _within(band, references)
        hits, given, wanted = _counts(within(outputs), within(references.herbs))
        if wanted.any():
            ratios |= _micro(f"herbs:{band}", hits, given, wanted, int(wanted.sum()))
    return ratios


def mean(values: Column | NDArray[np.bool_] | Sequence[float]) -> Ratio:
    return Ratio(np.asarray(values, float), np.ones(len(values)), len(values))


def _within(band: str, references: References) -> Callable[[HerbLists], HerbLists]:
    return lambda rows: [[herb for herb in row if references.frequency.get(herb, "rare") == band] for row in rows]


def _micro(name: str, hits: Column, given: Column, wanted: Column, n: int) -> Ratios:
    return {
        (name, "precision"): Ratio(hits, given, n),
        (name, "recall"): Ratio(hits, wanted, n),
        (name, "f1"): Ratio(2 * hits, given + wanted, n),
    }


def _counts(outputs: HerbLists, references: HerbLists) -> tuple[Column, Column, Column]:
    """For each row: how many herbs are right, given and wanted."""
    given = [set(herbs) for herbs in outputs]
    hits = [herbs.intersection(wanted) for herbs, wanted in zip(given, references, strict=True)]
    return _lengths(hits), _lengths(given), _lengths(references)


def _lengths(rows: Sequence[Sequence[str] | set[str]]) -> Column:
    return np.fromiter(map(len, rows), float, len(rows))
