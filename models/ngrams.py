"""Token n-grams and their TF-IDF weights."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from fangji.models.base import Tokens
from fangji.models.matrices import Floats, count_matrix, unit_rows
from fangji.models.vocabulary import Vocabulary


def ngrams(tokens: Tokens) -> list[str]:
    """Each token and each adjacent pair. The space keeps the ids 1, 23 apart from 12, 3."""
    return [*tokens, *map(" ".join, pairwise(tokens))]


class TfIdf:
    def __init__(self, terms: Vocabulary, idf: Floats) -> None:
        self.terms, self.idf = terms, idf

    @classmethod
    def fit(cls, rows: Sequence[Sequence[str]], min_rows: int = 1) -> Self:
        terms = Vocabulary.counted(map(set, rows), min_rows)
        frequency = np.bincount(count_matrix(rows, terms).indices, minlength=len(terms))
        return cls(terms, (np.log((1 + len(rows)) / (1 + frequency)) + 1).astype(np.float32))

    def weights(self, rows: Iterable[Iterable[str]]) -> csr_array:
        """(1 + log count) · idf of each known term."""
        matrix = count_matrix(rows, self.terms)
        matrix.data = (1 + np.log(matrix.data)) * self.idf[matrix.indices]
        return matrix

    def vectors(self, rows: Iterable[Iterable[str]]) -> csr_array:
        """Rows of unit length, whose products are cosines."""
        return unit_rows(self.weights(rows))
