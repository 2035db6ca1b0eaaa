"""Tokens or herbs, and the numbers that stand for them."""

from collections import Counter
from collections.abc import Iterable
from typing import Self


class Vocabulary:
    """Numbers its entries from 0. `len(vocabulary)` is left free, for "unknown" or "end"."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)
        self.ids = {entry: number for number, entry in enumerate(self.entries)}

    @classmethod
    def counted(cls, rows: Iterable[Iterable[str]], min_count: int = 1) -> Self:
        """Commonest first, ties in character order, so that the order of `rows` does not matter."""
        counts = Counter(entry for row in rows for entry in row)
        kept = (entry for entry, count in counts.items() if count >= min_count)
        return cls(sorted(kept, key=lambda entry: (-counts[entry], entry)))

    def __len__(self) -> int:
        return len(self.entries)

    def encode(self, row: Iterable[str]) -> list[int]:
        """One number for each entry; `len(self)` for an unknown one."""
        return [self.ids.get(entry, len(self.entries)) for entry in row]

    def encode_known(self, row: Iterable[str]) -> list[int]:
        return [self.ids[entry] for entry in row if entry in self.ids]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.entries[number] for number in ids]
