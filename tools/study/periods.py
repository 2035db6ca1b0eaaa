"""The selection through the dynasties: its leading herbs, their doses and their shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.tasks.clean.content import is_decoction
from fangji.tasks.clean.fields import Prescription
from fangji.tools.select.collection import Mask, Rows
from fangji.tools.study.sample import Sample
from fangji.warehouse.parquet import among

_BATCHES = tuple("丸散膏丹酒")


@dataclass(frozen=True)
class Period:
    dynasty: str  # "" where the book has no date
    rows: Rows


@dataclass(frozen=True)
class Spread:
    rows: Rows
    low: float  # the quartiles
    median: float
    high: float


@dataclass(frozen=True)
class Dose:
    herb: str
    dynasty: str | None  # None for all periods together
    grams: Spread | None
    share: Spread | None


def find_periods(sample: Sample) -> list[Period]:
    """Oldest first, and the undated last."""
    dynasties = np.asarray(sample.collection.family_dynasty.take(sample.rows))
    periods = (Period(name, sample.rows[dynasties == name]) for name in (*sample.collection.dynasties, ""))
    return [period for period in periods if len(period.rows)]


def find_doses(sample: Sample, herbs: Sequence[str], periods: Sequence[Period]) -> list[Dose]:
    """Grams come from decoctions alone, since a pill's are for a whole batch. Shares come from every form."""
    collection = sample.collection
    mentions = collection.herb_mentions
    mentions = mentions.filter(pa.array(collection.mask(sample.rows)[np.asarray(mentions["row"])]))
    # An herb may be listed twice, raw and roasted.
    summed = mentions.filter(among("herb", herbs)).group_by(["herb", "row"])
    totals = summed.aggregate([("grams", "sum"), ("share", "sum")])
    forms = collection.rows.select(["name", "origin", "preparation", "usage", "patient"]).take(sample.rows)
    daily = collection.mask(sample.rows[[_is_daily(Prescription(**row)) for row in forms.to_pylist()]])
    within: dict[str | None, Mask] = {None: collection.mask(sample.rows)}
    if len(periods) > 1:
        within |= {period.dynasty: collection.mask(period.rows) for period in periods}
    doses = []
    for herb in herbs:
        own = totals.filter(pc.field("herb") == herb).sort_by("row")
        rows, grams, shares = (np.asarray(own[name]) for name in ("row", "grams_sum", "share_sum"))
        for dynasty, mask in within.items():
            spreads = []
            for values, counted in ((grams, mask[rows] & daily[rows]), (shares, mask[rows])):
                known = counted & ~np.isnan(values)
                quartiles = np.percentile(values[known], (25, 50, 75)).tolist() if known.any() else []
                spreads.append(Spread(rows[known], *quartiles) if quartiles else None)
            if any(spreads):
                doses.append(Dose(herb, dynasty, *spreads))
    return doses


def _is_daily(prescription: Prescription) -> bool:
    """A visit's prescription is a decoction unless it says otherwise."""
    is_visit = bool(prescription.patient or not prescription.origin)
    in_bulk = prescription.preparation or "每服" in prescription.usage or prescription.name.endswith(_BATCHES)
    return is_decoction(prescription) or (is_visit and not in_bulk)
