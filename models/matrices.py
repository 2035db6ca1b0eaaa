"""Rows of terms as sparse matrices, and the best columns of score matrices."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fangji.models.vocabulary import Vocabulary

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Arrays = dict[str, NDArray[Any]]  # what safetensors stores


def count_matrix(rows: Iterable[Iterable[str]], columns: Vocabulary) -> csr_array:
    """How often each row holds each term that has a column."""
    known = [columns.encode_known(row) for row in rows]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    indices = np.fromiter(chain.from_iterable(known), dtype=np.int32)
    counts = csr_array((np.ones(len(indices), np.float32), indices, starts), shape=(len(known), len(columns)))
    counts.sum_duplicates()
    return counts


def unit_rows(matrix: csr_array) -> csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    scaled = matrix.copy()
    scaled.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return scaled


def best_columns(scores: Floats, k: int) -> tuple[Indices, Floats]:
    """The columns of each row's `k` highest scores, best first, and those scores."""
    k = min(k, scores.shape[1])
    columns = np.sort(np.argpartition(-scores, k - 1, axis=1)[:, :k], axis=1)
    best = np.take_along_axis(scores, columns, axis=1)
    order = np.argsort(-best, axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1), np.take_along_axis(best, order, axis=1)


def pack(name: str, matrix: csr_array) -> Arrays:
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": np.array(matrix.shape)}
    return {f"{name}.{part}": array for part, array in parts.items()}


def unpack(name: str, arrays: Arrays) -> csr_array:
    data, indices, indptr, shape = (arrays[f"{name}.{part}"] for part in ("data", "indices", "indptr", "shape"))
    return csr_array((data, indices, indptr), shape=tuple(shape))


def blocks(rows: int, size: int = 256) -> Sequence[slice]:
    """Slices that keep a dense product over the whole corpus small."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def shuffled_batches(rows: Indices, size: int, generator: np.random.Generator) -> list[Indices]:
    """One epoch. A small corpus gets smaller batches, so that it still makes some twenty updates."""
    return np.array_split(generator.permutation(rows), min(max(len(rows) // size, 20), len(rows)))
