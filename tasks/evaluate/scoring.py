"""Outputs become rows of the metrics table: by seed, over seeds, and against the best other model."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.ratios import Ratio, Ratios, mean, overall_ratios, ranking_ratios, slice_ratios
from fangji.tasks.evaluate.references import References
from fangji.tasks.evaluate.resampling import Estimate, Resampler, combine
from fangji.warehouse.metrics import Metric

F1 = ("all", "f1")
AGAINST = "against:"  # starts the slice of a paired test, and the rival's name follows

Clashes = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Score:
    model: str
    variant: str
    seed: int | None
    slice: str
    metric: str
    estimate: Estimate
    n: int


def score_split(
    references: References, outputs: Sequence[Outputs], clashes: Clashes, version_id: str, run_id: str
) -> list[Metric]:
    """`clashes` tells whether a list of herbs holds an incompatible pair."""
    now = datetime.now(UTC)
    metrics = []
    for score in _scores(references, outputs, clashes):
        low, high = score.estimate.interval()
        metrics.append(
            Metric(
                run_id=run_id,
                created_at=now,
                dataset_version=version_id,
                model=score.model,
                variant=score.variant,
                seed=score.seed,
                split=references.split,
                slice=score.slice,
                metric=score.metric,
                value=score.estimate.value,
                low=low,
                high=high,
                n=score.n,
            )
        )
    return metrics


def _scores(references: References, outputs: Sequence[Outputs], clashes: Clashes) -> Iterator[Score]:
    resampler = Resampler(references.groups)
    by_seed: dict[tuple[str, str, str, str], list[Score]] = defaultdict(list)
    f1_ratios: dict[str, list[Ratio]] = defaultdict(list)
    for output in outputs:
        ratios = _ratios(references, output, clashes)
        for (name, metric), estimate in zip(ratios, resampler.estimate(list(ratios.values())), strict=True):
            score = Score(output.model, output.variant, output.seed, name, metric, estimate, ratios[name, metric].n)
            by_seed[output.model, output.variant, name, metric].append(score)
            yield score
        if output.variant == "raw":
            f1_ratios[output.model].append(ratios[F1])

    for (model, variant, name, metric), seeds in by_seed.items():
        if len(seeds) > 1:
            spread = statistics.stdev(seed.estimate.value for seed in seeds)
            yield Score(model, variant, None, name, metric, _over_seeds(seeds), seeds[0].n)
            yield Score(model, variant, None, name, f"{metric}_spread", Estimate(spread, None), len(seeds))

    f1 = {model: _over_seeds(by_seed[model, "raw", *F1]) for model in f1_ratios}
    for model in f1 if len(f1) > 1 else ():
        rival = max((other for other in f1 if other != model), key=lambda other: f1[other].value)
        seeds = by_seed[model, "raw", *F1]
        tests = {
            "f1_difference": combine([f1[model], f1[rival]], [1, -1]),
            "p_value": Estimate(resampler.p_value(f1_ratios[model], f1_ratios[rival]), None),
        }
        seed = seeds[0].seed if len(seeds) == 1 else None
        for metric, estimate in tests.items():
            yield Score(model, "raw", seed, AGAINST + rival, metric, estimate, len(references.ids))


def _ratios(references: References, output: Outputs, clashes: Clashes) -> Ratios:
    ratios = overall_ratios(references, output.herbs)
    ratios["all", "incompatible"] = mean([clashes(herbs) for herbs in output.herbs])
    if output.answered is not None:
        ratios["all", "answered"] = mean(output.answered)
    if output.rankings is not None:
        ratios |= ranking_ratios(references.herbs, output.rankings)
    if output.variant == "raw":
        ratios |= slice_ratios(references, output.herbs)
    return ratios


def _over_seeds(seeds: Sequence[Score]) -> Estimate:
    return combine([seed.estimate for seed in seeds], [1 / len(seeds)] * len(seeds))
