"""Tokens or herbs, and the numbers that stand for them."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import compress, count
from typing import Self


class Vocabulary:
    """Numbers its entries from 0. `len(vocabulary)` is left free, for "unknown" or "end"."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)
        self._was_asked = False

    @cached_property
    def ids(self) -> dict[str, int]:
        return {entry: number for number, entry in enumerate(self.entries)}

    @classmethod
    def counted(cls, rows: Iterable[Iterable[str]], min_count: int = 1) -> Self:
        """Commonest first, ties in character order, so that the order of `rows` does not matter."""
        counts = Counter(entry for row in rows for entry in row)
        kept = (entry for entry, times in counts.items() if times >= min_count)
        return cls(sorted(kept, key=lambda entry: (-counts[entry], entry)))

    def __len__(self) -> int:
        return len(self.entries)

    def encode(self, row: Iterable[str]) -> list[int]:
        """One number for each entry; `len(self)` for an unknown one."""
        return [self.ids.get(entry, len(self.entries)) for entry in row]

    def encode_known(self, row: Iterable[str]) -> list[int]:
        row = list(row)
        ids = self.ids if self._was_asked else self._ids_of(set(row))
        self._was_asked = True
        return [ids[entry] for entry in row if entry in ids]

    def _ids_of(self, wanted: set[str]) -> dict[str, int]:
        """A command often has one text, and a scan of a million entries is much quicker than indexing them."""
        return {self.entries[at]: at for at in compress(count(), map(wanted.__contains__, self.entries))}

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.entries[number] for number in ids]
