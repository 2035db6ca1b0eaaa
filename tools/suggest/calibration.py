"""Turns any model's scores into probabilities, by a logistic regression on dev rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, log
from typing import Self

import numpy as np
from pydantic import BaseModel

from fangji.models.base import Model, Tokens
from fangji.tasks.evaluate.practice import RANKED

_EDGE = 1e-3


@dataclass(frozen=True)
class Proposal:
    label: str
    score: float  # the model's own
    position: int  # in the model's output, from 0; the herbs that it only ranks come after those
    size: int  # of that output
    characters: int  # of the text

    @property
    def is_listed(self) -> bool:
        return self.position < self.size


def propose(model: Model, inputs: Sequence[Tokens]) -> list[list[Proposal]]:
    """For each input, the model's own list, and then the other herbs that it ranks highest."""
    return [
        [
            Proposal(label, scores.get(label, 0.0), at, len(labels), len(text))
            for at, label in enumerate(dict.fromkeys([*labels, *scores]))
        ]
        for text, labels, scores in zip(
            inputs, model.predict(inputs), map(dict, model.rank(inputs, RANKED)), strict=True
        )
    ]


class Calibration(BaseModel):
    shares: dict[str, float]  # of training prescriptions that hold each label
    weights: list[float] = []
    intercept: float = 0.0

    @classmethod
    def fit(cls, train: Sequence[Iterable[str]], proposals: Sequence[Proposal], hits: Sequence[bool]) -> Self:
        from sklearn.linear_model import LogisticRegression

        counts = Counter(label for labels in train for label in labels)
        shares = {label: count / len(train) for label, count in counts.items()}
        # One hit and one miss are imagined, as in Laplace's rule, so that even a tiny dev set has both.
        imagined = [Proposal("", 0.5, 0, 1, 10)] * 2
        features = np.array([_features(proposal, shares) for proposal in [*proposals, *imagined]])
        fitted = LogisticRegression(max_iter=1000).fit(features, [*hits, True, False])
        return cls(shares=shares, weights=fitted.coef_[0].tolist(), intercept=float(fitted.intercept_[0]))

    def probability(self, proposal: Proposal) -> float:
        return 1 / (1 + exp(-self.intercept - float(np.dot(self.weights, _features(proposal, self.shares)))))


def _features(proposal: Proposal, shares: dict[str, float]) -> list[float]:
    score = min(max(proposal.score, _EDGE), 1 - _EDGE)
    share = shares.get(proposal.label, 0.0) + _EDGE
    counts = (1 + proposal.position, proposal.size, 1 + proposal.characters)
    return [log(score), -log(1 - score), log(share), *map(log, counts)]


def expected_calibration_error(probabilities: Sequence[float], hits: Sequence[bool], bins: int = 10) -> float:
    """The gap between probability and hit rate in bins of equal width, weighted by each bin's share of the herbs."""
    stated = np.asarray(probabilities, dtype=float)
    gaps = np.bincount(np.minimum((stated * bins).astype(int), bins - 1), weights=stated - np.asarray(hits))
    return float(np.abs(gaps).sum() / max(len(stated), 1))
