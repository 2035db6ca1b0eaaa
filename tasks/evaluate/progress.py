"""Whether a model has become better or worse from one run to the next.

Two versions' test sets differ, and so would their scores with no change to the model. The test therefore uses only
the rows that both scored, with the same symptoms and herbs. Neither model has trained on those.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import false_discovery_control

from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.ratios import Ratio, f1_ratio
from fangji.tasks.evaluate.references import References
from fangji.tasks.evaluate.resampling import FEWEST_GROUPS, Estimate, Resampler, combine
from fangji.warehouse.runs import StoredModel
from fangji.warehouse.versions import Version

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class ScoreChange:
    split: str
    model: str
    before: float  # F1, each on its own version's rows
    now: float
    shared: int  # rows
    difference: Estimate  # on the shared rows
    p: float | None  # None if those are too few

    @property
    def verdict(self) -> str:
        if self.p is None:
            return "too few rows"
        if self.p >= SIGNIFICANCE:
            return "within chance"
        return "better" if self.difference.value > 0 else "worse"


def compare_scores(
    earlier: Version, models: Sequence[StoredModel], splits: Mapping[str, References], outputs: Sequence[Outputs]
) -> list[ScoreChange]:
    """`models` are those of the earlier version, and `outputs` are today's on `splits`."""
    changes = []
    old_outputs = _raw_outputs(models)
    for split, rows in splits.items():
        if split not in earlier.manifest.scored:
            continue
        old = earlier.table(split, ["id", "symptoms", "herbs"]).to_pydict()
        places = {
            content: place
            for place, content in enumerate(zip(old["symptoms"], map(frozenset, old["herbs"]), strict=True))
        }
        then = np.array([places.get(row, -1) for row in zip(rows.symptoms, map(frozenset, rows.herbs), strict=True)])
        shared = np.flatnonzero(then >= 0)
        resampler = Resampler(np.unique(rows.groups[shared], return_inverse=True)[1]) if len(shared) else None
        today = [output for output in outputs if (output.split, output.variant) == (split, "raw")]
        for name in dict.fromkeys(output.model for output in today if (output.model, split) in old_outputs):
            before = [f1_ratio([seed[key] for key in old["id"]], old["herbs"]) for seed in old_outputs[name, split]]
            now = [f1_ratio(output.herbs, rows.herbs) for output in today if output.model == name]
            difference, p = Estimate(0, None), None
            if resampler:
                theirs, ours = _on_rows(before, then[shared]), _on_rows(now, shared)
                weights = [1 / len(ours)] * len(ours) + [-1 / len(theirs)] * len(theirs)
                difference = combine(resampler.estimate([*ours, *theirs]), weights)
                p = resampler.p_value(ours, theirs) if len(set(rows.groups[shared])) >= FEWEST_GROUPS else None
            changes.append(ScoreChange(split, name, _mean(before), _mean(now), len(shared), difference, p))
    return _corrected(changes)


def _raw_outputs(models: Iterable[StoredModel]) -> dict[tuple[str, str], list[dict[str, list[str]]]]:
    """By model and split: for each seed, the herbs by the row's id."""
    found = defaultdict(list)
    for model in models:
        by_split: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for row in model.predictions():
            if row.variant == "raw":
                by_split[row.split][row.id] = row.herbs
        for split, herbs in by_split.items():
            found[model.record.name, split].append(herbs)
    return dict(found)


def _on_rows(seeds: Sequence[Ratio], rows: NDArray[np.intp]) -> list[Ratio]:
    return [Ratio(seed.numerator[rows], seed.denominator[rows], len(rows)) for seed in seeds]


def _mean(seeds: Sequence[Ratio]) -> float:
    return float(np.mean([seed.numerator.sum() / max(seed.denominator.sum(), 1) for seed in seeds]))


def _corrected(changes: Sequence[ScoreChange]) -> list[ScoreChange]:
    """By Benjamini and Hochberg: with eight models on four sets, one test would pass by chance nearly every week."""
    tested = [change.p for change in changes if change.p is not None]
    corrected = iter(false_discovery_control(tested).tolist() if len(tested) > 1 else tested)
    return [change if change.p is None else replace(change, p=next(corrected)) for change in changes]
