"""Near-duplicates: one prescription seen through several books or sites.

Hashing proposes likely pairs, an exact test decides on each, and a group is all that accepted pairs connect.
"""

from collections.abc import Iterator, Sequence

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
BUCKET_WINDOW = 3  # each row meets this many neighbours in a bucket, which keeps the work linear


class NearDuplicates:
    def __init__(self, names: Sequence[str], symptoms: Sequence[str], herbs: Sequence[Sequence[str]]) -> None:
        self._names = hash_texts(names)
        self._named = np.array([bool(name) for name in names])
        self._texts = bigram_sets(symptoms)
        self._herbs = herb_sets(herbs)

    def alike(self, left: Indices, right: Indices) -> NDArray[np.bool_]:
        """Whether each pair of rows is one prescription."""
        shared = self._herbs.shared(left, right)
        jaccard = shared / (self._herbs.sizes[left] + self._herbs.sizes[right] - shared)
        same_herbs = (jaccard == 1) & (shared >= DISTINCTIVE_HERBS)
        same_herbs |= (jaccard >= LONG_LIST_JACCARD) & (shared >= LONG_LIST)
        same_name = (self._names[left] == self._names[right]) & self._named[left]
        shorter_text = np.minimum(self._texts.sizes[left], self._texts.sizes[right])
        longer_text = np.maximum(self._texts.sizes[left], self._texts.sizes[right])
        # One source often abridges another, but a two-word indication is inside thousands of longer ones.
        overlap = self._texts.shared(left, right) / np.maximum(shorter_text, np.minimum(longer_text, SHORT_TEXT))
        alike: NDArray[np.bool_] = same_herbs | (jaccard >= ALIKE_HERBS_JACCARD) & (
            same_name | (overlap >= ALIKE_TEXT_OVERLAP)
        )
        return alike

    def groups(self) -> Indices:
        """A group number for each row."""
        count = len(self._names)
        identity = self._herbs.identity()
        content = mix(identity, self._texts.identity())
        labels = np.arange(count)
        for buckets in self._bucketings(identity):
            order = np.lexsort((content, buckets))
            left = np.concatenate([order[:-step] for step in range(1, BUCKET_WINDOW + 1)])
            right = np.concatenate([order[step:] for step in range(1, BUCKET_WINDOW + 1)])
            undecided = (buckets[left] == buckets[right]) & (labels[left] != labels[right])
            left, right = left[undecided], right[undecided]
            alike = self.alike(left, right)
            links = np.ones(alike.sum()), (labels[left[alike]], labels[right[alike]])
            labels = connected_components(sparse.coo_array(links, (count, count)), directed=False)[1][labels]
        return labels

    def _bucketings(self, identity: Hashes) -> Iterator[Hashes]:
        """Keys on which near-duplicates tend to agree, a family for each way of being alike."""
        herbs = [self._herbs.minhash(salt) for salt in range(48)]
        yield identity
        yield mix(identity, self._texts.identity())
        yield self._texts.identity()
        for band in range(8):
            yield mix(self._names, herbs[band])
        for band in range(12):
            yield mix(mix(herbs[4 * band], herbs[4 * band + 1]), mix(herbs[4 * band + 2], herbs[4 * band + 3]))
        for band in range(48):
            yield mix(herbs[band], self._texts.minhash(band))
