"""Which rows are one prescription, quoted by several books.

A split's group is too wide for this: it chains like to like, and a patient's visits to each other.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fangji.tasks.corpus.groups import DISTINCTIVE_HERBS

VARIANT_JACCARD = 0.75  # a copyist's slip, or one herb under another name


def identify(
    rows: NDArray[np.intp], matrix: sparse.csr_array, names: Sequence[str], groups: NDArray[np.intp]
) -> NDArray[np.intp]:
    """For each of `rows`, the first of them with the same herbs, or with its name, its group and nearly its herbs.

    A variant is compared with first witnesses only, so that no chain forms. Every other row stands for itself.
    """
    identity = list(range(matrix.shape[0]))
    herbs, starts, group_of = matrix.indices.tolist(), matrix.indptr.tolist(), groups.tolist()
    same: dict[tuple[int, ...], int] = {}
    namesakes: dict[tuple[str, int], list[tuple[set[int], int]]] = {}
    for row in rows.tolist():
        held = herbs[starts[row] : starts[row + 1]]
        key = (-1 if len(held) >= DISTINCTIVE_HERBS else group_of[row], *held)
        if (first := same.get(key)) is None:
            first = row
            if names[row]:
                own, earlier = set(held), namesakes.setdefault((names[row], group_of[row]), [])
                for other, candidate in earlier:
                    if (shared := len(own & other)) >= VARIANT_JACCARD * (len(own) + len(other) - shared):
                        first = candidate
                        break
                else:
                    earlier.append((own, row))
            same[key] = first
        identity[row] = first
    return np.array(identity, np.intp)
