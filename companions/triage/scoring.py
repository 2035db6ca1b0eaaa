"""Every model on the report's split by row, and on a split by description, which leaks nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean

import numpy as np
from sklearn.metrics import f1_score

from fangji.companions.scores import HeldOutScore, held_out
from fangji.companions.triage.descriptions import label_key
from fangji.companions.triage.models.base import LabelledText, Ranker, description_key
from fangji.companions.triage.models.registry import MODELS
from fangji.plumbing.progress import progress_bar

TEST_SHARE = 0.3
SEEDS = {"by-description": (0, 1, 2), "by-row": (0,)}  # the report fixes one split
MIN_DESCRIPTIONS = 10


def split_examples(
    examples: Sequence[LabelledText], split: str, seed: int
) -> tuple[list[LabelledText], list[LabelledText]]:
    keys = [str(row) if split == "by-row" else description_key(text) for row, (text, _) in enumerate(examples)]
    held = held_out(keys, TEST_SHARE, seed)
    sides = list(zip(examples, keys, strict=True))
    return [one for one, key in sides if key not in held], [one for one, key in sides if key in held]


def score_models(examples: Sequence[LabelledText], document_types: Collection[str]) -> list[HeldOutScore]:
    """The variant `raw` ranks every label. `specialties` ranks no document type, on the rows that have none."""
    filed: dict[str, set[str]] = defaultdict(set)
    for text, label in examples:
        filed[description_key(text)].add(label)
    if len(filed) < MIN_DESCRIPTIONS:
        return []
    documents = {label for label in {label for _, label in examples} if label_key(label) in document_types}
    scores: list[HeldOutScore] = []
    rounds = [(split, seed) for split, seeds in SEEDS.items() for seed in seeds]
    with progress_bar("Scoring triage", len(rounds)) as bar:
        for split, seed in rounds:
            train, test = split_examples(examples, split, seed)
            for name, kind in MODELS.items():
                for variant, rows, answers in _variants(test, rankings(kind.fit(train), test), documents):
                    scores += [
                        HeldOutScore(name, split, metric, value, n, variant, part, seed)
                        for part, metric, value, n in measure(rows, answers, filed)
                    ]
            bar.advance()
    return scores + _means(scores)


def rankings(model: Ranker, rows: Sequence[LabelledText]) -> list[list[str]]:
    labels, order = model.labels, np.argsort(-model.scores([text for text, _ in rows]), axis=1, kind="stable")
    return [[labels[column] for column in columns] for columns in order]


def measure(
    rows: Sequence[LabelledText], answers: Sequence[Sequence[str]], filed: Mapping[str, Collection[str]]
) -> Iterator[tuple[str, str, float, int]]:
    """Slice, metric, value and count. `filed` holds all the labels of each description."""
    labels, firsts = [label for _, label in rows], [next(iter(answer), "") for answer in answers]
    hits = {
        "top1": [label == first for label, first in zip(labels, firsts, strict=True)],
        "top3": [label in answer[:3] for label, answer in zip(labels, answers, strict=True)],
        "first_among_labels": [
            first in filed[description_key(row.text)] for row, first in zip(rows, firsts, strict=True)
        ],
    }
    for metric, found in hits.items():
        yield "all", metric, fmean(found), len(rows)
    classes = sorted(set(labels))
    yield "all", "macro_f1", float(f1_score(labels, firsts, labels=classes, average="macro")), len(rows)
    for name in classes:
        for metric in ("top1", "top3"):
            own = [hit for hit, label in zip(hits[metric], labels, strict=True) if label == name]
            yield f"class:{name}", metric, fmean(own), len(own)


def _variants(
    rows: list[LabelledText], answers: list[list[str]], documents: Collection[str]
) -> Iterator[tuple[str, list[LabelledText], list[list[str]]]]:
    yield "raw", rows, answers
    kept = [at for at, row in enumerate(rows) if row.label not in documents]
    if documents and kept:
        allowed = [[label for label in answers[at] if label not in documents] for at in kept]
        yield "specialties", [rows[at] for at in kept], allowed


def _means(scores: Sequence[HeldOutScore]) -> list[HeldOutScore]:
    """`low` and `high` are the worst and the best split's, and `n` counts the rows of all of them."""
    groups: dict[HeldOutScore, list[HeldOutScore]] = defaultdict(list)
    for score in scores:
        groups[score._replace(seed=None, value=0, n=0)].append(score)
    return [
        key._replace(value=fmean(values), low=min(values), high=max(values), n=sum(score.n for score in group))
        for key, group in groups.items()
        for values in [[score.value for score in group]]
    ]
