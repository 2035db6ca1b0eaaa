"""The public benchmarks from symptom sets to herbs, on their own fixed splits."""

import random
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from fangji.models.base import Example, FitContext, Ranking
from fangji.models.registry import build_model
from fangji.plumbing.documents import read_text
from fangji.plumbing.errors import UserError
from fangji.plumbing.progress import progress_bar
from fangji.tasks.evaluate.ratios import CUTOFFS, ranking_ratios

Benchmark = Literal["ptm", "smgcn"]
DEV_SHARE = 0.05


class Published(NamedTuple):
    model: str
    precision: tuple[float | None, ...]  # at each of CUTOFFS


PUBLISHED: dict[Benchmark, Published] = {
    "ptm": Published("PTM(b), Yao et al. 2018, from their result files", (0.2533, None, None)),
    "smgcn": Published("MSyn-GCN, from its 2026 manuscript", (0.3148, 0.2464, 0.1773)),
}


@dataclass(frozen=True)
class RankScores:
    """Means over test rows, at each of CUTOFFS."""

    precision: tuple[float, ...]
    recall: tuple[float, ...]


def read_split(benchmark: Benchmark, folder: Path, split: Literal["train", "test"]) -> list[Example]:
    """Each row is its own group, since the benchmarks split by row. Ids are sorted, since a row is a set."""
    if benchmark == "ptm":
        symptom_file, herb_file = folder / f"pre_symptoms_{split}.txt", folder / f"pre_herbs_{split}.txt"
        symptoms, herbs = _lines(symptom_file), _lines(herb_file)
        if len(symptoms) != len(herbs):
            raise UserError(
                f"{symptom_file} has {len(symptoms)} lines but {herb_file} has {len(herbs)}: download both again."
            )
    else:
        symptom_file = herb_file = folder / f"{split}.txt"
        cells = [line.partition("\t") for line in _lines(symptom_file)]
        symptoms, herbs = [row[0] for row in cells], [row[2] for row in cells]
    return [
        Example(
            sorted(_ids(left, symptom_file, number, "symptom")), _ids(right, herb_file, number, "herb"), str(number)
        )
        for number, (left, right) in enumerate(zip(symptoms, herbs, strict=True), 1)
        if left.strip() or right.strip()
    ]


def run_benchmark(
    name: str, train: Sequence[Example], test: Sequence[Example], seed: int, data: Path | None = None
) -> RankScores:
    """Train one model, which makes its choices on a random part of `train`, and score it on `test`."""
    shuffled = random.Random(seed).sample(train, len(train))
    dev_rows = int(len(train) * DEV_SHARE)
    model = build_model(name, asked_in=data)
    with tempfile.TemporaryDirectory() as folder, progress_bar(name) as bar:
        context = FitContext(
            Path(folder), seed, on_progress=lambda step, done, total: bar.update(done, total, f"{name}: {step}")
        )
        model.fit(shuffled[dev_rows:], shuffled[:dev_rows] or shuffled, context)
    return score_rankings(model.rank([example.tokens for example in test], max(CUTOFFS)), test)


def score_rankings(rankings: Sequence[Ranking], examples: Sequence[Example]) -> RankScores:
    ratios = ranking_ratios([row.herbs for row in examples], [[herb for herb, _ in ranking] for ranking in rankings])
    means = {metric: float(ratio.numerator.mean()) for (_, metric), ratio in ratios.items()}
    return RankScores(*(tuple(means[f"{metric}@{k}"] for k in CUTOFFS) for metric in ("precision", "recall")))


def _lines(path: Path) -> list[str]:
    lines = read_text(path).rstrip().splitlines()
    if not lines:
        raise UserError(f"{path} is empty: download it again.")
    return lines


def _ids(cell: str, path: Path, line: int, kind: str) -> tuple[str, ...]:
    ids = cell.split()
    if not ids or not all(map(str.isdecimal, ids)):
        raise UserError(f"{path}, line {line}, has no list of {kind} ids: use the benchmark's file as published.")
    return tuple(dict.fromkeys(ids))
