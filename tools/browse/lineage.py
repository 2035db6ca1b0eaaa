"""The witnesses of one prescription: the books and sites that hand it down, earliest first."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf

from fangji.normalization_rules.records.books import Books
from fangji.tasks.clean.fields import Prescription
from fangji.tools.browse.tables import HeldVersion, hold_version
from fangji.warehouse.versions import Version

# A group is a chain of likenesses, and holds a patient's other visits too. Its far ends are no witnesses.
LEAST_SHARED = 0.5


@dataclass(frozen=True)
class Witness:
    record: Prescription
    dynasty: str  # these two of the book in which it stands, or for a site or a table, of the book that it cites
    year: int | None
    added: list[str]  # beside the record that was asked about
    removed: list[str]


def lineage(version: Version, key: str, books: Books) -> list[Witness]:
    """The record itself is among them. Its group and its namesakes count, where they share half of their herbs."""
    held = hold_version(version)
    names = [name for name in held.rows("prescriptions", "id", [key])["name"].to_pylist() if name]
    ids = list({key, *_group(held, key), *held.rows("prescriptions", "name", names)["id"].to_pylist()})
    herbs: defaultdict[str, dict[str, None]] = defaultdict(dict)
    listed = held.rows("ingredients", "prescription_id", ids).select(["prescription_id", "herb", "role"])
    for other, herb, role in zip(*listed.to_pydict().values(), strict=True):
        herbs[other] |= {herb: None} if role == "herb" else {}
    own = herbs[key].keys()
    alike = [one for one in ids if own and len(own & herbs[one].keys()) >= LEAST_SHARED * len(own | herbs[one].keys())]
    witnesses = []
    for row in held.rows("prescriptions", "id", [key, *alike]).to_pylist():
        record, theirs = Prescription(**row), herbs[row["id"]]
        dated = books.date(record.book) if any(books.date(record.book)) else (record.dynasty, record.year)
        added, removed = [herb for herb in theirs if herb not in own], [herb for herb in own if herb not in theirs]
        witnesses.append(Witness(record, *dated, added, removed))
    return sorted(
        witnesses, key=lambda one: (inf if one.year is None else one.year, not one.record.book, one.record.id)
    )


def _group(held: HeldVersion, key: str) -> list[str]:
    kept = held.rows("duplicates", "id", [key])["kept_id"].to_pylist() or [key]
    splits = held.version.manifest.splits
    groups = [group for split in splits for group in held.rows(split, "id", kept)["group_id"].to_pylist()]
    members = [member for split in splits for member in held.rows(split, "group_id", groups)["id"].to_pylist()]
    return [*members, *held.rows("duplicates", "kept_id", members)["id"].to_pylist()]
