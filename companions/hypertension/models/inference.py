"""Gaussian rule inference: how near a patient's symptoms come to a state's rule."""

import math
from collections.abc import Mapping

VARIANCE = 0.05


def effect(severity: float, importance: float) -> float:
    return severity * importance


def degree(severities: Mapping[str, float], importances: Mapping[str, float]) -> float:
    """exp(-|s*w - w|^2 / variance). A symptom that is not given is absent."""
    gaps = (effect(severities.get(name, 0), weight) - weight for name, weight in importances.items())
    return math.exp(-sum(gap**2 for gap in gaps) / VARIANCE)
