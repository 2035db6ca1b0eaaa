"""Mean ratings by model and rater, and the agreement of each pair of raters. A rater's latest score counts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from scipy import stats

from fangji.tasks.evaluate.rating_keys import output_key, rater_key
from fangji.warehouse.ratings import Rating

MIN_SHARED = 3  # two points always lie on a line


@dataclass(frozen=True)
class Mean:
    value: float
    n: int


@dataclass(frozen=True)
class ModelMeans:
    model: str
    trained_in: str  # a retrained model is another model
    by_rater: dict[str, Mean]

    @property
    def overall(self) -> float:
        """Each rater weighs the same."""
        return fmean(mean.value for mean in self.by_rater.values())


@dataclass(frozen=True)
class Agreement:
    raters: tuple[str, str]
    n: int  # distinct outputs that both rated
    pearson: float | None  # None with too few, or if either gave them all one score
    spearman: float | None


@dataclass(frozen=True)
class RatingSummary:
    raters: list[str]
    models: list[ModelMeans]  # best first
    agreements: list[Agreement]


def summarize_ratings(ratings: Sequence[Rating]) -> RatingSummary:
    names: dict[str, str] = {}
    scores: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by rater and output
    outputs: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # by rater and the model's fingerprint
    for rating in ratings:
        key = output_key(rating.symptoms, rating.reference, rating.herbs)
        rater = names.setdefault(rater_key(rating.rater), rating.rater)
        scores[rater][key] = rating.score
        outputs[rater, rating.fingerprint].add(key)
    raters, models = sorted(scores), []
    for fingerprint, rating in {rating.fingerprint: rating for rating in ratings}.items():
        given = {rater: [scores[rater][key] for key in outputs[rater, fingerprint]] for rater in raters}
        means = {rater: Mean(fmean(values), len(values)) for rater, values in given.items() if values}
        models.append(ModelMeans(rating.model, rating.trained_in, means))
    return RatingSummary(
        raters,
        sorted(models, key=lambda means: -means.overall),
        [_agreement((a, b), scores[a], scores[b]) for a, b in combinations(raters, 2)],
    )


def _agreement(raters: tuple[str, str], first: dict[str, int], second: dict[str, int]) -> Agreement:
    shared = sorted(first.keys() & second.keys())
    x, y = [first[key] for key in shared], [second[key] for key in shared]
    if len(shared) < MIN_SHARED or len(set(x)) == 1 or len(set(y)) == 1:
        return Agreement(raters, len(shared), None, None)
    return Agreement(raters, len(shared), float(stats.pearsonr(x, y).statistic), float(stats.spearmanr(x, y).statistic))
