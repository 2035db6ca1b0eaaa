"""Platt scaling, so that of the herbs given 0.3, three in ten are in the prescription."""

from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from fangji.models.matrices import Floats

PULL = 10.0  # toward no change, which a tiny dev split cannot overcome


class PlattScaling(BaseModel):
    slope: float
    shift: float

    @classmethod
    def fit(cls, scores: Floats, hits: Floats) -> Self:
        from scipy.optimize import minimize  # slow to import, and no suggestion needs it

        logits = logit(scores.astype(np.float64).clip(1e-6, 1 - 1e-6))

        def loss(point: Floats) -> float:
            moved = point[0] * logits + point[1]
            return float((np.logaddexp(0, moved) - hits * moved).sum() + PULL * ((point[0] - 1) ** 2 + point[1] ** 2))

        slope, shift = minimize(loss, [1.0, 0.0], bounds=[(0.1, None), (None, None)]).x
        return cls(slope=slope, shift=shift)

    def apply(self, scores: Floats) -> Floats:
        calibrated: Floats = expit(self.slope * logit(scores.clip(1e-6, 1 - 1e-6)) + self.shift)
        return calibrated
