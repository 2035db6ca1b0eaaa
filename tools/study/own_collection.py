"""A researcher's own table, cleaned in memory as a source's rows are."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from fangji.normalization_rules.compositions.ingredients import Ingredient
from fangji.normalization_rules.records.rules import RecordRules
from fangji.plumbing.errors import UserError
from fangji.tasks.clean.fields import Prescription, clean_fields
from fangji.tools.annotate.own_table import MAX_HERBS_IN_A_PRESCRIPTION, parse_versions, read_own_table
from fangji.tools.select.collection import MENTION_COLUMNS, Collection
from fangji.warehouse.schemas import INGREDIENTS, PRESCRIPTIONS, RECORD_FIELDS

_MENTIONS = pa.schema([("row", pa.int32()), *map(INGREDIENTS.field, MENTION_COLUMNS)])


def read_collection(
    path: Path,
    rules: RecordRules,
    columns: Sequence[str] = (),
    by: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Collection:
    """A prescription's id is its row's number. It is usable if it has a known herb."""
    reading = read_own_table(path, rules.names, columns, by, encoding, sheet)
    rows: list[dict[str, object]] = []
    mentions: list[dict[str, object]] = []
    usable = []
    for written in reading.prescriptions:
        if written.rows[0].fault:  # the header, repeated
            continue
        texts = {str(name): text for name, text in written.entry.items() if name in RECORD_FIELDS}
        texts["patient"] = "*" * bool(texts.get("patient"))  # a study never needs to know who
        number = written.rows[0].number
        prescription = clean_fields(Prescription(str(number), path.stem, year=None, **texts), rules)
        parts = zip(written.rows, written.parts, strict=True)
        parsed = [parse_versions(path, row.number, part, rules.names) for row, part in parts]
        versions = [[item for part in parsed for version in part[:1] for item in version.ingredients]]
        versions += [list(version.ingredients) for part in parsed for version in part[1:] if version.ingredients]
        for place, items in enumerate(versions, 1):
            if len({item.herb for item in items}) > MAX_HERBS_IN_A_PRESCRIPTION:
                raise UserError(f"{path}, row {number}, has over {MAX_HERBS_IN_A_PRESCRIPTION} herbs: split it.")
            dates = [(prescription.dynasty, prescription.year)] if prescription.year is not None else []
            weights = rules.measures.weigh(items if dates else _in_grams(items), dates)
            mentions += (
                {"row": len(rows), **item._asdict(), **weight._asdict()}
                for item, weight in zip(items, weights, strict=True)
            )
            rows.append(vars(replace(prescription, id=f"{number}.{place}") if place > 1 else prescription))
            usable.append(any(item.role == "herb" for item in items))
    if not any(usable):
        raise UserError(f"{path} has no herbs ({reading.describe()}): name the right column with --column.")
    table = pa.Table.from_pylist(rows, PRESCRIPTIONS).append_column("fate", pa.repeat("", len(rows)))
    return Collection(path.name, table, pa.Table.from_pylist(mentions, _MENTIONS), np.array(usable))


def _in_grams(items: list[Ingredient]) -> list[Ingredient]:
    """A clinic writes 黄芪30 for 30 g."""
    if any(item.unit in ("两", "钱", "分") for item in items):
        return items
    return [item._replace(unit="g") if item.amount and not item.unit else item for item in items]
