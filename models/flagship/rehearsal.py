"""Training rows, each read and retrieved for as if it were a new text. The re-ranker learns from these.

A row is read by the reader that never saw its fold, and does not retrieve its own group. But a text of today often
describes a formula that the corpus holds in older words, and a re-ranker that has never met this undervalues its best
evidence. So a modern formula is rehearsed a second time, with its family's other wordings in reach.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fangji.models.base import FitContext
from fangji.models.flagship.corpus import Rows
from fangji.models.flagship.library import Hidden, Library, RerankerInput
from fangji.models.flagship.reader import Reader
from fangji.models.matrices import Indices, blocks

WHOLE_GROUP, SAME_WORDING = 0.0, 0.6  # the cosine from which a row of its own group is hidden


@dataclass(frozen=True)
class Rehearsal:
    rows: Indices  # a row comes twice if it is rehearsed twice
    evidence: RerankerInput


def rehearse(library: Library, readers: Sequence[Reader], rows: Rows, folds: Indices, context: FitContext) -> Rehearsal:
    """All modern rows, and a sample of the others."""
    options, groups = library.options, library.groups.numpy()
    draws = np.random.default_rng(abs(context.seed)).permutation(len(rows))
    has_family = (np.bincount(groups)[groups] > 1) & options.own_family
    rounds = {
        WHOLE_GROUP: rows.modern | (draws < options.reranker_rows),
        SAME_WORDING: rows.modern & ~rows.visit & has_family,
    }
    total = sum(int(chosen.sum()) for chosen in rounds.values())
    order: list[int] = []
    parts = []
    for fold, reader in enumerate(readers):
        read = reader.probabilities(library.texts)
        as_read = replace(library, meanings=library.space.of(read))
        for from_cosine, chosen in rounds.items():
            held_out = np.flatnonzero(chosen & (folds == fold))
            for batch in (held_out[block] for block in blocks(len(held_out))):
                hidden = Hidden(library.groups[batch], from_cosine)
                parts.append(as_read.evidence(library.texts[batch], read[batch], hidden))
                order += batch.tolist()
                context.on_progress("retrieving", len(order), total)
    return Rehearsal(np.array(order), RerankerInput.joined(parts))
