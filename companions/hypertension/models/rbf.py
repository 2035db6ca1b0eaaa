"""A radial basis function network from severities to grams, and the paper's way of fitting it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from fangji.models.storage import WEIGHTS, SavedModel, load_record, save_record

Matrix = NDArray[np.float64]

MAX_CENTRES = 200


class SavedNetwork(SavedModel):
    width: float
    largest: float


@dataclass(frozen=True)
class Network:
    centres: Matrix  # [units, symptoms]
    width: float  # the paper's sigma
    weights: Matrix  # [units, herbs]
    bias: Matrix  # [herbs]
    largest: float  # W*, in grams

    def coefficients(self, severities: Matrix) -> Matrix:
        return np.clip(units(squared_distances(severities, self.centres), self.width) @ self.weights + self.bias, 0, 1)

    def grams(self, severities: Matrix) -> Matrix:
        return self.coefficients(severities) * self.largest

    def save(self, folder: Path) -> None:
        save_record(folder, SavedNetwork(width=self.width, largest=self.largest))
        arrays = {"centres": self.centres, "weights": self.weights, "bias": self.bias}
        (folder / WEIGHTS).write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

    @classmethod
    def load(cls, folder: Path) -> "Network":
        record, arrays = load_record(folder, SavedNetwork), load((folder / WEIGHTS).read_bytes())
        return cls(arrays["centres"], record.width, arrays["weights"], arrays["bias"], record.largest)


def squared_distances(points: Matrix, centres: Matrix) -> Matrix:
    squares: Matrix = (points**2).sum(1)[:, None] + (centres**2).sum(1) - 2 * points @ centres.T
    return np.maximum(squares, 0)


def units(distances: Matrix, width: float) -> Matrix:
    return np.exp(-distances / width)


def with_bias(columns: Matrix) -> Matrix:
    return np.column_stack([columns, np.ones(len(columns))])


def largest_amount(grams: Matrix) -> float:
    return float(grams.max(initial=0)) or 1.0


def fit_paper(severities: Matrix, grams: Matrix, seed: int = 0) -> Network:
    """Random cases as centres, their mean distance as the width, and least squares.

    The paper gives no number of centres. Half of the cases served its recipe best on development cases.
    """
    count = min(max(len(severities) // 2, 2), MAX_CENTRES)
    centres = np.random.default_rng(seed).permutation(severities)[:count]
    between = np.sqrt(squared_distances(centres, centres)[np.triu_indices(len(centres), 1)])
    width, largest = float(between.mean()) or 1.0, largest_amount(grams)
    hidden = with_bias(units(squared_distances(severities, centres), width))
    solution = np.linalg.lstsq(hidden, grams / largest)[0].astype(np.float64)
    return Network(centres, width, solution[:-1], solution[-1], largest)
