"""Near-duplicates: one prescription seen through several books or sites.

Hashing proposes likely pairs, an exact test decides on each, and a group is all that accepted pairs connect.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from fangji.tasks.corpus.sets import Hashes, Indices, bigram_sets, hash_texts, herb_sets, mix

DISTINCTIVE_HERBS = 3  # fewer herbs than this meet by chance
LONG_LIST, LONG_LIST_JACCARD = 8, 0.8
ALIKE_HERBS_JACCARD = 0.5
ALIKE_TEXT_OVERLAP = 0.5
SHORT_TEXT = 8  # bigrams
MOST_ABRIDGED = 6  # times shorter
BUCKET_WINDOW = 3  # each row meets this many neighbours in a bucket, which keeps the work linear


class NearDuplicates:
    def __init__(self, names: Sequence[str], symptoms: Sequence[str], herbs: Sequence[Sequence[str]]) -> None:
        self._names = hash_texts(names)
        self._named = np.array([bool(name) for name in names])
        self._texts = bigram_sets(symptoms)
        self._herbs = herb_sets(herbs)

    def alike(self, left: Indices, right: Indices) -> NDArray[np.bool_]:
        """Whether each pair of rows is one prescription."""
        alike = self._herbs.may_reach(ALIKE_HERBS_JACCARD, left, right)
        alike[alike] = self._alike(left[alike], right[alike])
        return alike

    def _alike(self, left: Indices, right: Indices) -> NDArray[np.bool_]:
        shared = self._herbs.shared(left, right)
        jaccard = shared / (self._herbs.sizes[left] + self._herbs.sizes[right] - shared)
        alike: NDArray[np.bool_] = (jaccard == 1) & (shared >= DISTINCTIVE_HERBS)
        alike |= (jaccard >= LONG_LIST_JACCARD) & (shared >= LONG_LIST)
        close = np.flatnonzero(~alike & (jaccard >= ALIKE_HERBS_JACCARD))
        alike[close] = self._same_name_or_text(left[close], right[close])
        return alike

    def _same_name_or_text(self, left: Indices, right: Indices) -> NDArray[np.bool_]:
        same_name: NDArray[np.bool_] = (self._names[left] == self._names[right]) & self._named[left]
        shorter = np.minimum(self._texts.sizes[left], self._texts.sizes[right])
        longer = np.maximum(self._texts.sizes[left], self._texts.sizes[right])
        # One source often abridges another. But a two-word indication is inside thousands of longer ones,
        # and a famous formula's page of indications holds thousands of shorter ones.
        yardstick = np.maximum.reduce([shorter, np.minimum(longer, SHORT_TEXT), longer / MOST_ABRIDGED])
        overlap: NDArray[np.float64] = self._texts.shared(left, right) / yardstick
        return same_name | (overlap >= ALIKE_TEXT_OVERLAP)

    def groups(self) -> Indices:
        """A group number for each row."""
        rows = len(self._names)
        identity = self._herbs.identity()
        by_content = np.argsort(mix(identity, self._texts.identity()))  # so that the order of the rows means nothing
        labels = np.arange(rows)
        for buckets in self._bucketings(identity):
            left, right = (by_content[places] for places in _neighbours(buckets[by_content]))
            undecided = labels[left] != labels[right]
            left, right = left[undecided], right[undecided]
            alike = self.alike(left, right)
            links = np.ones(alike.sum()), (labels[left[alike]], labels[right[alike]])
            labels = connected_components(sparse.coo_array(links, (rows, rows)), directed=False)[1][labels]
        return labels

    def _bucketings(self, identity: Hashes) -> Iterator[Hashes]:
        """Keys on which near-duplicates tend to agree, a family for each way of being alike."""
        yield identity
        yield mix(identity, self._texts.identity())
        yield self._texts.identity()
        salts = count()

        def herbs(hashes: int) -> Hashes:
            return reduce(mix, (self._herbs.minhash(next(salts)) for _ in range(hashes)))

        for _ in range(10):
            yield mix(self._names, herbs(1))
        for _ in range(16):
            yield herbs(5)
        for _ in range(20):
            yield mix(self._names, herbs(2))  # a name such as 人参散 has hundreds of rows
        for _ in range(48):
            yield mix(herbs(1), self._texts.minhash(next(salts)))
        for _ in range(48):
            yield herbs(3)  # an abridged text shares too few bigrams for the keys above


def _neighbours(buckets: Hashes) -> tuple[Indices, Indices]:
    """Each place, with the next few that are in its bucket."""
    # Sorting numbers is several times as quick as a stable argsort, so each key carries its place in its last bits.
    last_bits = np.uint64(2 ** len(buckets).bit_length() - 1)
    order = (np.sort(buckets & ~last_bits | np.arange(len(buckets), dtype=np.uint64)) & last_bits).astype(np.int64)
    ordered = buckets[order]
    starts = {step: np.flatnonzero(ordered[:-step] == ordered[step:]) for step in range(1, BUCKET_WINDOW + 1)}
    left = np.concatenate([*starts.values()])
    return order[left], order[np.concatenate([found + step for step, found in starts.items()])]


def joined_by(labels: Indices, keys: Sequence[str]) -> Indices:
    """Groups merge where their rows share a key that is not empty."""
    first: dict[str, int] = {}
    partners = [first.setdefault(key, row) if key else row for row, key in enumerate(keys)]
    links = sparse.coo_array((np.ones(len(keys)), (labels, labels[partners])), (len(keys), len(keys)))
    joined: Indices = connected_components(links, directed=False)[1][labels]
    return joined
