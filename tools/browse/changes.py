"""Looking through the history of changes."""

from collections.abc import Iterable
from typing import NamedTuple

from fangji.normalization_rules.compositions.rules import builtin_script
from fangji.warehouse.changes import Change, last_change, read_changes
from fangji.warehouse.workspace import Workspace


class Receipt(NamedTuple):
    change: Change
    replaced_by: Change | None  # the last of its subject, if that is a later one


def receipt(workspace: Workspace, key: str, author: str) -> Receipt | None:
    if change := next((one for one in read_changes(workspace) if (one.id, one.author) == (key, author)), None):
        last = last_change(workspace, change.subject)
        return Receipt(change, None if last == change else last)
    return None


def find_changes(workspace: Workspace, kind: str = "", author: str = "", words: str = "") -> list[Change]:
    """Newest first."""
    return [
        change
        for change in reversed(read_changes(workspace))
        if kind in ("", change.subject.kind) and author in ("", change.author) and holds_words(words, _texts(change))
    ]


def holds_words(words: str, texts: Iterable[str]) -> bool:
    """Every word must be there, in either script."""
    fold = builtin_script().fold
    text = fold("|".join(texts)) if words.strip() else ""
    return all(fold(word) in text for word in words.split())


def _texts(change: Change) -> Iterable[str]:
    yield from (change.author, change.subject.title, f"{change.created_at:%Y-%m-%d}")
    yield from (cell for row in (*change.before, *change.after) for cell in row.values())
