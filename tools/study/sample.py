"""The selected prescriptions, as the matrix that every analysis counts in."""

from collections.abc import Iterable

import numpy as np

from fangji.tools.select.collection import Collection, Mask, Rows


class Sample:
    def __init__(self, collection: Collection, rows: Rows) -> None:
        self.collection, self.rows = collection, rows
        matrix = collection.matrix[rows]
        counts = matrix.sum(axis=0)
        self.columns = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]  # in the collection's matrix
        self.herbs = [collection.herbs[column] for column in self.columns]  # commonest first
        self.counts: dict[str, int] = dict(zip(self.herbs, counts[self.columns].tolist(), strict=True))
        self._matrix = matrix[:, self.columns].tocsc()
        self._places = {herb: place for place, herb in enumerate(self.herbs)}

    def __len__(self) -> int:
        return len(self.rows)

    def dense(self, herbs: Iterable[str]) -> Mask:
        """Prescriptions × these herbs."""
        found: Mask = self._matrix[:, [self._places[herb] for herb in herbs]].toarray("F")
        return found

    def with_all(self, herbs: Iterable[str]) -> Rows:
        return self.rows[self.dense(herbs).all(axis=1)]

    def with_some(self, herbs: Iterable[str], least: int = 1) -> Rows:
        enough: Mask = self._matrix[:, [self._places[herb] for herb in herbs]].sum(axis=1) >= least
        return self.rows[enough]
