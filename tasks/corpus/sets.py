"""Texts and herb lists as sets, held as the rows of sparse 0/1 matrices."""

import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from fangji.normalization_rules.script import wording

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PAIRS_AT_ONCE = 200_000

Hashes = NDArray[np.uint64]
Indices = NDArray[np.int64]


def mix(values: Hashes, salt: Hashes | int) -> Hashes:
    mixed = (values ^ (np.asarray(salt, np.uint64).reshape(-1) + _MIXER)) * _MIXER
    mixed = (mixed ^ (mixed >> np.uint64(31))) * _MIXER
    return mixed ^ (mixed >> np.uint64(29))


def hash_texts(texts: Sequence[str]) -> Hashes:
    return np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint64, len(texts))


class Sets:
    """One non-empty set for each row. Members hash by value, so other rows never change a row's hashes."""

    def __init__(self, members: Hashes, lengths: Sequence[int]) -> None:
        encoded = pa.array(members).dictionary_encode()  # it hashes, where np.unique would sort
        self._members, columns = encoded.dictionary.to_numpy(), encoded.indices.to_numpy().copy()
        starts = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        shape = len(lengths), len(self._members)
        self.matrix = sparse.csr_array((np.ones(len(columns), np.int32), columns, starts), shape)
        self.matrix.sum_duplicates()
        self.matrix.data[:] = 1
        self._columns, self._starts = self.matrix.indices.astype(np.intp), self.matrix.indptr[:-1].astype(np.intp)
        self.sizes: Indices = np.diff(self.matrix.indptr)

    def _per_row(self, reduction: np.ufunc, salt: int) -> Hashes:
        hashes: Hashes = reduction.reduceat(mix(self._members, salt).take(self._columns), self._starts)
        return hashes

    def minhash(self, salt: int) -> Hashes:
        """Two rows agree with a probability equal to their Jaccard similarity."""
        return self._per_row(np.minimum, salt)

    def identity(self) -> Hashes:
        """Two rows agree when their sets are equal."""
        return self._per_row(np.add, 0)

    def may_reach(self, jaccard: float, left: Indices, right: Indices) -> NDArray[np.bool_]:
        """A quick test that errs towards yes: each bit in which two sketches differ is a member of one row only."""
        apart = np.bitwise_count(self._sketches[left] ^ self._sketches[right])
        near: NDArray[np.bool_] = apart * (1 + jaccard) <= (self.sizes[left] + self.sizes[right]) * (1 - jaccard)
        return near

    @cached_property
    def _sketches(self) -> Hashes:
        bits = np.uint64(1) << mix(self._members, 0) % np.uint64(64)
        return np.bitwise_or.reduceat(bits.take(self._columns), self._starts)

    def shared(self, left: Indices, right: Indices) -> Indices:
        """How many members each pair of rows has in common."""
        counts = np.zeros(len(left), np.int64)
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            counts[part] = self.matrix[left[part]].multiply(self.matrix[right[part]]).sum(axis=1)
        return counts


def herb_sets(herbs: Sequence[Sequence[str]]) -> Sets:
    return Sets(hash_texts([herb for row in herbs for herb in row]), [len(row) for row in herbs])


def bigram_sets(texts: Sequence[str]) -> Sets:
    words = [wording(text).ljust(2) for text in texts]  # padding gives the shortest texts one bigram
    lengths = np.array([len(word) for word in words], np.int64)
    characters = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32).astype(np.uint64)
    bigrams = characters << np.uint64(32) | np.roll(characters, -1)
    return Sets(np.delete(bigrams, np.cumsum(lengths) - 1), (lengths - 1).tolist())
