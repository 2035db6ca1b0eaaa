"""The formulas of a corpus, by name and book."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class FormulaEntry(NamedTuple):
    name: str  # simplified
    book: str  # the canonical title
    composition: str


def standard_spelling(name: str) -> str:
    """Song books write 圆 for 丸, and old books 黄耆 for 黄芪."""
    return (name[:-1] + "丸" if name.endswith("圆") else name).replace("黄耆", "黄芪")


class FormulaIndex:
    """`title` turns a book as a composition cites it (局方) into its canonical title."""

    def __init__(self, entries: Iterable[FormulaEntry] = (), title: Callable[[str], str] = str) -> None:
        self.title = title
        self._compositions: dict[tuple[str, str], list[str]] = {}
        for name, book, composition in entries:
            found = self._compositions.setdefault((standard_spelling(name), book), [])
            if composition and composition not in found:
                found.append(composition)
        self._names = {name for name, _ in self._compositions}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def compositions(self, name: str, book: str) -> list[str]:
        """The different texts under this name in this book. A record with no book is in no book."""
        return sorted(self._compositions.get((name, book), ())) if book else []
