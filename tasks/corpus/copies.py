"""Corpus rows that copy a textbook item, and would hand a model its answer."""

from collections.abc import Sequence

import numpy as np

from fangji.tasks.corpus.sets import bigram_sets

COPY_SHARE = 0.6
LEAST_BIGRAMS = 8
_ROWS_AT_ONCE = 20_000


def textbook_copies(texts: Sequence[str], items: Sequence[str]) -> dict[int, int]:
    """For each text that holds most of an item's character bigrams, that item's index."""
    copies: dict[int, int] = {}
    for start in range(0, len(texts) if items else 0, _ROWS_AT_ONCE):
        sets = bigram_sets([*items, *texts[start : start + _ROWS_AT_ONCE]])
        shared = (sets.matrix[len(items) :] @ sets.matrix[: len(items)].T).tocoo()
        sizes = sets.sizes[shared.col]
        hits = np.flatnonzero((sizes >= LEAST_BIGRAMS) & (shared.data / sizes >= COPY_SHARE))
        copies.update(sorted((start + int(shared.row[hit]), int(shared.col[hit])) for hit in hits))
    return copies
