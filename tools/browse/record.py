"""One record as it was extracted, beside all that the build made of it."""

from dataclasses import dataclass

import pyarrow.compute as pc

from fangji.normalization_rules.compositions.ingredients import Ingredient
from fangji.tasks.clean.fields import Prescription
from fangji.tools.browse.search import open_catalogue
from fangji.warehouse.versions import Version


@dataclass(frozen=True)
class Remark:
    check: str
    detail: str


@dataclass(frozen=True)
class Dossier:
    raw: Prescription
    clean: Prescription
    ingredients: list[Ingredient]
    fate: str  # a split, or the reason why it was rejected
    symptoms: str  # these two as a model sees them; empty for a reject
    herbs: list[str]
    merged_into: str  # the id of the duplicate that was kept
    findings: list[Remark]


def open_record(version: Version, key: str) -> Dossier | None:
    catalogue, this = open_catalogue(version.folder), pc.field("id") == key
    if not (found := catalogue.prescriptions.filter(this).to_pylist()):
        return None
    fate = found[0].pop("fate")
    raw = catalogue.records.filter(this).to_pylist()[0]
    ingredients = catalogue.ingredients.filter(pc.field("prescription_id") == key).drop_columns("prescription_id")
    pair = version.table(fate).filter(this).to_pylist()[0] if fate in version.manifest.splits else {}
    return Dossier(
        Prescription(**raw),
        Prescription(**found[0]),
        [Ingredient(**row) for row in ingredients.to_pylist()],
        fate,
        pair.get("symptoms", ""),
        pair.get("herbs", []),
        next(iter(version.table("duplicates").filter(this)["kept_id"].to_pylist()), ""),
        [Remark(row["check"], row["detail"]) for row in version.table("findings").filter(this).to_pylist()],
    )
