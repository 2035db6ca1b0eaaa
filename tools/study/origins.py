"""Where a selection's prescriptions come from, and why other records were rejected."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from fangji.plumbing.messages import Message
from fangji.tools.select.collection import Collection, Rows
from fangji.tools.study.sample import Sample

COMMONEST = 5  # herbs of a book


@dataclass(frozen=True)
class Book:
    title: str  # "" for prescriptions that name none
    dynasty: str  # of most of its prescriptions, since a cited author dates one too
    rows: Rows
    commonest: list[tuple[str, int]]


def split_by(collection: Collection, rows: Rows, column: str) -> dict[str, Rows]:
    """These rows by their text in a column: the largest part first, and the part with no text last."""
    parts: dict[str, list[int]] = {}
    for row, text in zip(rows.tolist(), collection.rows[column].take(rows).to_pylist(), strict=True):
        parts.setdefault(text or "", []).append(row)
    order = sorted(parts, key=lambda text: (not text, -len(parts[text]), text))
    return {text: np.array(parts[text], np.intp) for text in order}


def find_books(sample: Sample) -> Iterator[Book]:
    """A prescription belongs to the origin that it cites, or else to the book that it was read from."""
    collection = sample.collection
    dynasties = np.asarray(collection.rows["dynasty"].take(sample.rows).fill_null(""))
    for title, rows in split_by(collection, sample.rows, "origin").items():
        dates = Counter(dynasties[np.searchsorted(sample.rows, rows)])
        counts = np.bincount(collection.matrix[rows].indices)
        leading = np.argsort(-counts, kind="stable")[:COMMONEST]
        commonest = [(collection.herbs[column], int(counts[column])) for column in leading if counts[column] > 1]
        yield Book(title, dates.most_common(1)[0][0] if title else "", rows, commonest)


def find_rejects(collection: Collection) -> dict[Message, Rows]:
    """The records that no selection can have, by reason."""
    parts = split_by(collection, np.flatnonzero(~collection.usable), "fate")
    return {_in_words(reason): rows for reason, rows in parts.items()}


def count_unread(collection: Collection) -> dict[Message, int]:
    """The passages of a version's sources that gave no record at all, by reason."""
    if not collection.version:
        return {}
    reasons = collection.version.table("rejects", ["id", "reason"]).filter(pc.field("id") == "")["reason"]
    return {_in_words(reason): count for reason, count in Counter(reasons.to_pylist()).most_common()}


def _in_words(reason: str) -> Message:
    return Message(reason.replace("_", " ")) if reason else Message("no known herb")
