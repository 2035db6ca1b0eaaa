"""Doses in grams, by the weights of their period."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fangji.normalization_rules.compositions.doses import EQUAL_PARTS
from fangji.normalization_rules.compositions.ingredients import Ingredient
from fangji.normalization_rules.rule_tables import RuleRow
from fangji.plumbing.errors import UserError

_METRIC = {"g": 1.0, "kg": 1000.0, "mg": 0.001}
LEAST_WEIGHED = 0.7  # of the ingredients, for shares to mean anything


class Weight(NamedTuple):
    grams: float | None = None
    share: float | None = None
    convention: str | None = None


class Measures:
    def __init__(self, rows: Iterable[RuleRow]) -> None:
        self._rows: dict[str, list[RuleRow]] = {}
        for row in rows:
            if row["grams"] and not row["grams"].replace(".", "", 1).isdecimal():
                raise UserError(f"{row.where}: grams is “{row['grams']}”; write a number, or nothing if it is unsure.")
            self._rows.setdefault(row["unit"], []).append(row)
        self._began = {unit: min(int(row["from_year"]) for row in found) for unit, found in self._rows.items()}
        self._known: dict[tuple[str, int, frozenset[str]], tuple[float, str] | None] = {}

    def weigh(self, items: Sequence[Ingredient], years: Sequence[int]) -> list[Weight]:
        """`years` are those of the origin and of the book that quotes it. The first that knew all the units counts."""
        units = frozenset(item.unit for item in items if item.unit in self._rows)
        known = (year for year in years if all(self._began[unit] <= year for unit in units))
        year = next(known, None)
        scales = [self._scale(item, year, units) for item in items]
        amounts = [item.amount and (item.amount + (item.amount_max or item.amount)) / 2 for item in items]
        grams = [
            round(amount * scale[0], 3) if amount and scale else None
            for amount, scale in zip(amounts, scales, strict=True)
        ]
        if all(item.dose in EQUAL_PARTS for item in items):
            parts: Sequence[float | None] = [1.0] * len(items)
        elif len(units) == 1 and all(item.unit in units for item in items):
            parts = amounts
        else:  # a weight that is unsure makes every share so; a count, as of dates, is only left out
            unsure = any(item.unit in units and not weight for item, weight in zip(items, grams, strict=True))
            parts = [None] * len(items) if unsure else grams
        total = sum(filter(None, parts)) if sum(map(bool, parts)) >= LEAST_WEIGHED * len(items) else 0
        return [
            Weight(weight, round(part / total, 4) if part and total else None, scale[1] if weight and scale else None)
            for weight, part, scale in zip(grams, parts, scales, strict=True)
        ]

    def _scale(self, item: Ingredient, year: int | None, units: frozenset[str]) -> tuple[float, str] | None:
        if item.unit in _METRIC:
            return _METRIC[item.unit], "metric"
        if item.unit not in self._rows or year is None:
            return None
        if (key := (item.unit, year, units)) not in self._known:
            rows = [
                row for row in self._rows[item.unit] if int(row["from_year"]) <= year and row["beside"] in ("", *units)
            ]
            row = max(
                rows, key=lambda row: (int(row["from_year"]), bool(row["beside"]), not row["grams"]), default=None
            )
            self._known[key] = (float(row["grams"]), row["convention"]) if row and row["grams"] else None
        return self._known[key]
