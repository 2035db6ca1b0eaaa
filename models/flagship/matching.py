"""How a query's terms match those of each of its neighbours, kind by kind. The re-ranker learns which kinds count."""

from operator import itemgetter

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from fangji.models.flagship.terms import KINDS
from fangji.models.matrices import Floats, Indices
from fangji.models.ngrams import TfIdf

RARITIES = (4.0, 6.0, 8.0)  # idf: in one text of 20, of 150 and of 1,100
MATCH_FEATURES = 3 + len(KINDS) + len(RARITIES) + 1
_KIND_NUMBERS = bytes.maketrans(KINDS.encode(), bytes(range(len(KINDS))))


class Matcher:
    def __init__(self, tfidf: TfIdf, texts: csr_array) -> None:
        self._texts = texts
        initials = "".join(map(itemgetter(0), tfidf.terms.entries)).encode("ascii")
        self._kinds = np.frombuffer(initials.translate(_KIND_NUMBERS), np.uint8)
        self._rarities = np.searchsorted(RARITIES, tfidf.idf).astype(np.uint8)
        self._lengths = np.full((texts.shape[0], len(KINDS)), np.nan, np.float32)  # filled as rows are met

    def features(self, queries: csr_array, rows: Indices) -> Tensor:
        """B × K × MATCH_FEATURES: the cosine; the shares of the query and of the neighbour that their common terms
        make up; the cosine within each kind of term; and the part of the cosine that each rarity gives."""
        theirs = self._texts[rows.ravel()]
        ours = self._weights_in_query(queries, theirs)
        common = np.flatnonzero(ours)
        places = theirs.indices[common], np.searchsorted(common, theirs.indptr)
        ours, weights = ours[common], theirs.data[common]
        products, *squares = (
            csr_array((values, *places), shape=theirs.shape) for values in (ours * weights, ours**2, weights**2)
        )
        if len(unmet := np.unique(rows[np.isnan(self._lengths[rows]).any(axis=-1)])):
            self._lengths[unmet] = self._lengths_by_kind(self._texts[unmet])
        lengths = (self._lengths_by_kind(queries)[:, None] * self._lengths[rows]).reshape(rows.size, -1)
        features = [
            *(part.sum(axis=1)[:, None] for part in (products, *squares)),
            _sums_by(self._kinds, len(KINDS), products) / lengths.clip(min=1e-6),
            _sums_by(self._rarities, len(RARITIES) + 1, products),
        ]
        return torch.from_numpy(np.hstack(features)).view(*rows.shape, -1)

    def _lengths_by_kind(self, texts: csr_array) -> Floats:
        lengths: Floats = np.sqrt(_sums_by(self._kinds, len(KINDS), texts.power(2)))
        return lengths

    @staticmethod
    def _weights_in_query(queries: csr_array, theirs: csr_array) -> Floats:
        """For each stored term of each neighbour, its weight in that neighbour's query."""
        count, used = queries.shape[0], np.unique(queries.indices)
        columns = np.full(queries.shape[1], len(used), dtype=np.int32)  # other terms fall into a spare column
        columns[used] = np.arange(len(used))
        dense = csr_array((queries.data, columns[queries.indices], queries.indptr), shape=(count, len(used) + 1))
        parts = np.split(columns.take(theirs.indices), theirs.indptr[:: theirs.shape[0] // count][1:-1])
        return np.concatenate([row.take(part) for row, part in zip(dense.toarray(), parts, strict=True)])


def _sums_by(classes: NDArray[np.uint8], count: int, texts: csr_array) -> Floats:
    """rows × count: each row's values, added up by the class of their term."""
    sums: Floats = csr_array((texts.data, classes[texts.indices], texts.indptr), (texts.shape[0], count)).toarray()
    return sums
