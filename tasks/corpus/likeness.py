"""How alike two rows are, in their herbs, names and texts.

Hashing proposes the pairs to compare, which keeps the work linear, and an exact test decides on each.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count

import numpy as np
from numpy.typing import NDArray

from fangji.tasks.corpus.sets import Hashes, Indices, bigram_sets, hash_texts, herb_sets, mix

DISTINCTIVE_HERBS = 3  # fewer herbs than this meet by chance
LONG_LIST, LONG_LIST_JACCARD = 8, 0.8
ALIKE_HERBS_JACCARD = 0.5
ALIKE_TEXT_OVERLAP = 0.5
SHORT_TEXT = 8  # bigrams
MOST_ABRIDGED = 6  # times shorter
BUCKET_WINDOW = 3  # each row meets this many others in a bucket

Mask = NDArray[np.bool_]


class Likeness:
    """Compares rows by their numbers. Methods that take `left` and `right` answer for each pair in turn."""

    def __init__(self, names: Sequence[str], symptoms: Sequence[str], herbs: Sequence[Sequence[str]]) -> None:
        self._names = hash_texts(names)
        self._named = np.array([bool(name) for name in names])
        self._texts = bigram_sets(symptoms)
        self._herbs = herb_sets(herbs)
        self._by_content = np.argsort(mix(self._herbs.identity(), self._texts.identity()))

    def jaccard(self, left: Indices, right: Indices) -> NDArray[np.float64]:
        """The share of their herbs that both hold."""
        shared = self._herbs.shared(left, right)
        return shared / (self._herbs.sizes[left] + self._herbs.sizes[right] - shared)

    def same_name(self, left: Indices, right: Indices) -> Mask:
        same: Mask = (self._names[left] == self._names[right]) & self._named[left]
        return same

    def same_text(self, left: Indices, right: Indices) -> Mask:
        shorter = np.minimum(self._texts.sizes[left], self._texts.sizes[right])
        longer = np.maximum(self._texts.sizes[left], self._texts.sizes[right])
        # One source often abridges another. But a two-word indication is inside thousands of longer ones,
        # and a famous formula's page of indications holds thousands of shorter ones.
        yardstick = np.maximum.reduce([shorter, np.minimum(longer, SHORT_TEXT), longer / MOST_ABRIDGED])
        same: Mask = self._texts.shared(left, right) / yardstick >= ALIKE_TEXT_OVERLAP
        return same

    def near_duplicates(self, left: Indices, right: Indices) -> Mask:
        """Whether learning one row of a pair would give the other away."""
        near = self._herbs.may_reach(ALIKE_HERBS_JACCARD, left, right)
        near[near] = self._near_duplicates(left[near], right[near])
        return near

    def _near_duplicates(self, left: Indices, right: Indices) -> Mask:
        shared = self._herbs.shared(left, right)
        jaccard = shared / (self._herbs.sizes[left] + self._herbs.sizes[right] - shared)
        near: Mask = (jaccard == 1) & (shared >= DISTINCTIVE_HERBS)
        near |= (jaccard >= LONG_LIST_JACCARD) & (shared >= LONG_LIST)
        close = np.flatnonzero(~near & (jaccard >= ALIKE_HERBS_JACCARD))
        near[close] = self.same_name(left[close], right[close]) | self.same_text(left[close], right[close])
        return near

    def near(self, rows: Mask, others: Mask) -> Mask:
        """Those of `rows` that have a near-duplicate among `others`."""
        found = np.zeros(len(rows), bool)
        targets = self._by_content[others[self._by_content]]
        for buckets in self._bucketings() if len(targets) else ():
            ordered = targets[np.argsort(buckets[targets], kind="stable")]
            left = np.flatnonzero(rows & ~found)
            places = np.searchsorted(buckets[ordered], buckets[left])
            for step in range(BUCKET_WINDOW):
                right = ordered[(places + step) % len(ordered)]
                together = buckets[left] == buckets[right]
                left, right, places = left[together], right[together], places[together]
                found[left[self.near_duplicates(left, right)]] = True
        return found

    def likely_pairs(self, least_jaccard: float) -> tuple[Indices, Indices]:
        """Pairs whose herbs may have this similarity, each once."""
        rows, found = len(self._names), []
        for buckets in self._bucketings():
            left, right = (self._by_content[places] for places in _neighbours(buckets[self._by_content]))
            close = self._herbs.may_reach(least_jaccard, left, right)
            found.append(left[close] * rows + right[close])
        pairs = np.sort(np.concatenate(found))  # far quicker than np.unique
        return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], rows)

    def _bucketings(self) -> Iterator[Hashes]:
        """Keys on which near-duplicates tend to agree, several for each way of being alike."""
        yield self._herbs.identity()
        yield mix(self._herbs.identity(), self._texts.identity())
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
