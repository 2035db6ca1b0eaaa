"""The two things that a row or a page can become."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from fangji.plumbing.digest import digest
from fangji.tasks.sources.labels import Entry
from fangji.warehouse.parquet import write_rows
from fangji.warehouse.schemas import RECORD_FIELDS, RECORDS, REJECTS

LONGEST_FIELD = 131_072  # characters, as in a CSV file


@dataclass(frozen=True)
class Record:
    url: str
    path: str
    position: int
    entry: Entry

    def row(self, source: str, empty: Collection[str] = ()) -> dict[str, object]:
        place = {"source": source, "url": self.url, "path": self.path, "position": self.position}
        texts: dict[str, object] = {field: text for field, text in self.entry.items() if text not in empty}
        return {"id": digest(source, self.path, self.position), **place, **dict.fromkeys(RECORD_FIELDS, ""), **texts}


@dataclass(frozen=True)
class Reject:
    url: str
    reason: str
    raw: str  # holds no host or folder, since it goes into the version's id
    stage: str = "extract"


def _within_limits(outcome: Record | Reject) -> Record | Reject:
    if isinstance(outcome, Reject):
        return replace(outcome, raw=outcome.raw[:LONGEST_FIELD])
    for field, text in outcome.entry.items():
        if len(text) > LONGEST_FIELD:
            return Reject(outcome.url, "field_too_long", f"{field}: {text[:200]}")
    return outcome


def write_extracted(folder: Path, source: str, empty: Collection[str], outcomes: Iterable[Record | Reject]) -> None:
    outcomes = list(map(_within_limits, outcomes))
    records = (outcome.row(source, empty) for outcome in outcomes if isinstance(outcome, Record))
    rejects = ({"source": source, "id": "", **vars(outcome)} for outcome in outcomes if isinstance(outcome, Reject))
    write_rows(folder / "records.parquet", RECORDS, records)
    write_rows(folder / "rejects.parquet", REJECTS, rejects)
