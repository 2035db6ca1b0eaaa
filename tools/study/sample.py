"""The selected prescriptions, as the matrix that every analysis counts in."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fangji.tasks.audit.shares import Count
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

    @property
    def mentions(self) -> pa.Table:
        """Of herbs, in the order in which they are written."""
        mentions = self.collection.herb_mentions
        return mentions.filter(pa.array(self.collection.mask(self.rows)[np.asarray(mentions["row"])]))

    def count(self, herb: str) -> Count:
        """How many of how many prescriptions hold it."""
        return Count(self.counts.get(herb, 0), len(self))

    def dense(self, herbs: Iterable[str]) -> Mask:
        """Prescriptions × these herbs."""
        found: Mask = self._matrix[:, [self._places[herb] for herb in herbs]].toarray("F")
        return found

    def held(self, herbs: Iterable[str]) -> NDArray[np.int64]:
        """How many of these herbs each prescription holds."""
        places = [self._places[herb] for herb in herbs if herb in self._places]
        return np.asarray(self._matrix[:, places].sum(axis=1), np.int64)

    def with_all(self, herbs: Iterable[str]) -> Rows:
        wanted = set(herbs)
        return self.with_some(wanted, len(wanted))

    def with_some(self, herbs: Iterable[str], least: int = 1) -> Rows:
        return self.rows[self.held(herbs) >= least]


@dataclass(frozen=True)
class Measured:
    """One value for each of some prescriptions, such as an herb's grams."""

    rows: Rows
    values: NDArray[np.float64]

    def within(self, sample: Sample) -> "Measured":
        kept = sample.collection.mask(sample.rows)[self.rows]
        return Measured(self.rows[kept], self.values[kept])
