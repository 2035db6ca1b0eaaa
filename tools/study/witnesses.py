"""Which rows are one prescription, quoted by several books.

A split's group is too wide for this: it chains like to like, and a patient's visits to each other.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fangji.tasks.corpus.groups import DISTINCTIVE_HERBS

VARIANT_JACCARD = 0.75  # a copyist's slip, or one herb under another name

Numbers = NDArray[np.intp]


def identify(rows: Numbers, matrix: sparse.csr_array, names: Numbers, groups: Numbers) -> Numbers:
    """For each of `rows`, the first of them with the same herbs, or with its name, its group and nearly its herbs.

    `names` and `groups` are numbered, with -1 for no name. Every other row stands for itself.
    """
    salts = np.random.default_rng(0).integers(2**64, size=matrix.shape[1], dtype=np.uint64)
    sets = matrix @ salts
    sets += np.where(np.diff(matrix.indptr) < DISTINCTIVE_HERBS, groups + 1, 0).astype(np.uint64)
    _, firsts, which = np.unique(sets[rows], return_index=True, return_inverse=True)
    identity = np.arange(matrix.shape[0])
    identity[rows] = rows[firsts][which]

    named = (distinct := rows[np.sort(firsts)])[names[distinct] >= 0]
    _, blocks, sizes = np.unique(
        names[named] * (len(groups) + 1) + groups[named], return_inverse=True, return_counts=True
    )
    contested = sizes[blocks] > 1
    earlier: dict[int, list[tuple[set[int], int]]] = {}
    for row, block in zip(named[contested].tolist(), blocks[contested].tolist(), strict=True):
        own = set(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist())
        for other, first in earlier.setdefault(block, []):  # only first witnesses, so that no chain forms
            if (shared := len(own & other)) >= VARIANT_JACCARD * (len(own) + len(other) - shared):
                identity[row] = first
                break
        else:
            earlier[block].append((own, row))
    return identity[identity]
