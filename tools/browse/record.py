"""One record as it was extracted, beside all that the build made of it."""

from dataclasses import dataclass
from typing import Any

from fangji.normalization_rules.compositions.ingredients import Ingredient
from fangji.normalization_rules.records.measures import Weight
from fangji.tasks.clean.fields import RAW_COLUMNS, Prescription
from fangji.tools.loaded import load_version
from fangji.warehouse.versions import Version


@dataclass(frozen=True)
class Remark:
    check: str
    detail: str


@dataclass(frozen=True)
class Phrase:
    words: str
    findings: list[tuple[str, bool]]  # each with whether it is denied; none for an unknown phrase


@dataclass(frozen=True)
class Dossier:
    raw: Prescription
    clean: Prescription
    ingredients: list[tuple[Ingredient, Weight]]
    phrases: list[Phrase]
    fate: str  # a split, or the reason why it was rejected
    rejected: bool
    symptoms: str  # these two as a model sees them; empty for a reject
    herbs: list[str]
    merged_into: str  # the id of the duplicate that was kept
    remarks: list[Remark]


def open_record(version: Version, key: str) -> Dossier | None:
    loaded = load_version(version)
    if not (found := loaded.rows("prescriptions", "id", [key]).to_pylist()):
        return None
    places = ((table, loaded.rows(table, "id", [key]).to_pylist()) for table in ("rejects", *version.manifest.splits))
    nowhere: tuple[str, dict[str, Any]] = "", {}
    table, place = next(((table, rows[0]) for table, rows in places if rows), nowhere)
    ingredients = []
    for row in loaded.rows("ingredients", "prescription_id", [key]).drop_columns("prescription_id").to_pylist():
        weight = Weight(*map(row.pop, Weight._fields))
        ingredients.append((Ingredient(**row), weight))
    phrases: dict[str, Phrase] = {}
    for row in loaded.rows("symptoms", "prescription_id", [key]).to_pylist():
        phrase = phrases.setdefault(row["words"], Phrase(row["words"], []))
        phrase.findings.extend([(row["finding"], row["denied"])] if row["finding"] else [])
    return Dossier(
        Prescription(**loaded.rows("records", "id", [key]).select(RAW_COLUMNS).to_pylist()[0]),
        Prescription(**found[0]),
        ingredients,
        list(phrases.values()),
        place.get("reason", table),
        table == "rejects",
        place.get("symptoms", ""),
        place.get("herbs", []),
        next(iter(loaded.rows("duplicates", "id", [key])["kept_id"].to_pylist()), ""),
        [Remark(row["check"], row["detail"]) for row in loaded.rows("findings", "id", [key]).to_pylist()],
    )
