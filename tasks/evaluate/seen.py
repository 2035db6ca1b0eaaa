"""Whether a near-identical herb set is in train, exactly, without comparing all pairs.

Two sets with a Jaccard similarity of 4/5 must share one of the rarest fifth, plus one, of each one's herbs.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fangji.tasks.corpus.sets import herb_sets

SHARED, OF = 4, 5  # the least Jaccard similarity, in whole numbers so that the boundary is exact
ROWS_AT_ONCE = 500


def seen_in(train: Sequence[Sequence[str]], rows: Sequence[Sequence[str]]) -> NDArray[np.bool_]:
    everything = [*rows, *{frozenset(herbs): herbs for herbs in train}.values()]
    counts = Counter(herb for herbs in everything for herb in herbs)
    rarity = {herb: place for place, (herb, _) in enumerate(reversed(counts.most_common()))}
    sets = herb_sets(everything)
    rarest = herb_sets(
        [sorted(herbs, key=rarity.__getitem__)[: len(herbs) * (OF - SHARED) // OF + 1] for herbs in everything]
    ).matrix
    learned = rarest[len(rows) :].T.tocsr()
    seen = np.zeros(len(rows), bool)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        left, right = (rarest[start : min(start + ROWS_AT_ONCE, len(rows))] @ learned).nonzero()
        left, right = left + start, right + len(rows)
        shared = sets.shared(left, right)
        seen[left[OF * shared >= SHARED * (sets.sizes[left] + sets.sizes[right] - shared)]] = True
    return seen
