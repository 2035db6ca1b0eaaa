"""The append-only table of human ratings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pyarrow as pa

from fangji.warehouse.changes import read_changes, undone
from fangji.warehouse.parquet import append_rows, read_appended
from fangji.warehouse.workspace import Workspace

FORMAT = 2
RATINGS = pa.schema(
    [
        ("created_at", pa.timestamp("us", "UTC")),
        *[(name, pa.string()) for name in ("rater", "dataset_version", "split", "id", "symptoms")],
        ("reference", pa.list_(pa.string())),
        *[(name, pa.string()) for name in ("model", "fingerprint", "trained_in")],
        ("herbs", pa.list_(pa.string())),
        ("score", pa.int64()),
        ("change", pa.string()),
    ],
    metadata={"fangji.format": str(FORMAT)},
)


@dataclass(frozen=True, kw_only=True)
class Rating:
    """A score with all that the rater saw, so that it outlives the version and the model."""

    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    rater: str
    dataset_version: str
    split: str
    id: str
    symptoms: str
    reference: list[str]
    model: str
    fingerprint: str  # of the model's weights
    trained_in: str  # a run's id
    herbs: list[str]
    score: int
    change: str = ""  # its entry in the history; format 1 has none


def append_ratings(workspace: Workspace, ratings: Sequence[Rating]) -> None:
    append_rows(workspace.ratings, RATINGS, list(map(asdict, ratings)))


def read_ratings(workspace: Workspace) -> list[Rating]:
    """Oldest first, with the scores that a rater later changed, and without those that were undone."""
    paths, gone = sorted(workspace.ratings.glob("[!.]*.parquet")), undone(read_changes(workspace))
    return [rating for path in paths for rating in _read(path) if rating.change not in gone]


@cache  # a file never changes
def _read(path: Path) -> tuple[Rating, ...]:
    return tuple(Rating(**row) for row in read_appended(path, FORMAT).to_pylist())
