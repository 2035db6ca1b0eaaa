"""What changed between two versions."""

from collections import Counter
from dataclasses import dataclass

from fangji.warehouse.schemas import NEAR_TEST
from fangji.warehouse.versions import Version


@dataclass(frozen=True)
class PlacedRow:
    split: str
    name: str
    symptoms: str
    herbs: tuple[str, ...]


@dataclass(frozen=True)
class Difference:
    added: list[PlacedRow]
    removed: list[PlacedRow]
    changed: list[tuple[PlacedRow, PlacedRow]]  # in name, symptoms or herbs
    moved: list[tuple[PlacedRow, PlacedRow]]  # to another split
    herbs: Counter[str]  # rows gained, or lost if negative

    def __str__(self) -> str:
        return (
            f"{len(self.added)} rows added, {len(self.removed)} removed, {len(self.changed)} changed, "
            f"{len(self.moved)} moved to another split"
        )


def compare_versions(old: Version, new: Version) -> Difference:
    before, after = _rows(old), _rows(new)
    # A row inserted into a file shifts the ids after it, so equal content is matched first.
    waiting: dict[tuple[object, ...], list[str]] = {}
    for key, row in before.items():
        waiting.setdefault(_content(row), []).append(key)
    matched = [
        (before.pop(keys.pop()), after.pop(key)) for key in list(after) if (keys := waiting.get(_content(after[key])))
    ]
    changed = [(before.pop(key), after.pop(key)) for key in list(after) if key in before]
    herbs = Counter(herb for row in [*after.values(), *(row for _, row in changed)] for herb in row.herbs)
    herbs.subtract(herb for row in [*before.values(), *(row for row, _ in changed)] for herb in row.herbs)
    moved = [(was, now) for was, now in matched + changed if was.split != now.split]
    return Difference(list(after.values()), list(before.values()), changed, moved, herbs)


def _content(row: PlacedRow) -> tuple[object, ...]:
    return row.split in ("train", "dev", "test", NEAR_TEST) or row.split, row.name, row.symptoms, row.herbs


def _rows(version: Version) -> dict[str, PlacedRow]:
    return {
        row["id"]: PlacedRow(split, row["name"], row["symptoms"], tuple(row["herbs"]))
        for split in version.manifest.pair_tables
        for row in version.table(split).to_pylist()
    }
