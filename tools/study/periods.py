"""The selection through the dynasties: its leading herbs, their doses and their shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.tasks.clean.content import is_decoction
from fangji.tasks.clean.fields import Prescription
from fangji.tools.select.collection import Rows
from fangji.tools.study.sample import Measured, Sample
from fangji.warehouse.parquet import among

_BATCHES = tuple("丸散膏丹酒")


@dataclass(frozen=True)
class Period:
    dynasty: str  # "" where the book has no date
    sample: Sample


@dataclass(frozen=True)
class Weights:
    """Of one herb."""

    grams: Measured  # in decoctions alone, since a pill's are for a whole batch
    share: Measured  # of the prescription's weight, in every form


@dataclass(frozen=True)
class Dose(Weights):
    herb: str
    dynasty: str | None  # None for all periods together


def find_periods(sample: Sample, dynasties: pa.ChunkedArray) -> list[Period]:
    """By this dynasty of each row in the collection. Oldest first, and the undated last."""
    dates = np.asarray(dynasties.take(sample.rows).fill_null(""))
    rows = {name: sample.rows[dates == name] for name in (*sample.collection.dynasties, "")}
    return [Period(name, Sample(sample.collection, own)) for name, own in rows.items() if len(own)]


def weigh(sample: Sample, herbs: Sequence[str]) -> dict[str, Weights]:
    """What each of these herbs weighs, in the prescriptions that say so."""
    if not herbs:
        return {}
    collection = sample.collection
    # An herb may be listed twice, raw and roasted.
    summed = sample.mentions.filter(among("herb", herbs)).group_by(["herb", "row"])
    totals = summed.aggregate([("grams", "sum"), ("share", "sum")])
    forms = collection.rows.select(["name", "origin", "preparation", "usage", "patient"]).take(sample.rows)
    daily = collection.mask(sample.rows[[_is_daily(Prescription(**row)) for row in forms.to_pylist()]])
    weights = {}
    for herb in herbs:
        own = totals.filter(pc.field("herb") == herb).sort_by("row")
        rows, grams, shares = (np.asarray(own[name]) for name in ("row", "grams_sum", "share_sum"))
        dosed, shared = daily[rows] & ~np.isnan(grams), ~np.isnan(shares)
        weights[herb] = Weights(Measured(rows[dosed], grams[dosed]), Measured(rows[shared], shares[shared]))
    return weights


def find_doses(weights: Mapping[str, Weights], periods: Sequence[Period]) -> list[Dose]:
    """Each herb's weights over all periods, and then in each."""
    doses = []
    for herb, own in weights.items():
        doses.append(Dose(own.grams, own.share, herb, None))
        for period in periods if len(periods) > 1 else []:
            doses.append(Dose(own.grams.within(period.sample), own.share.within(period.sample), herb, period.dynasty))
    return [dose for dose in doses if len(dose.grams.rows) or len(dose.share.rows)]


def find_conventions(sample: Sample) -> dict[str, Rows]:
    """The rows that each row of measures.csv gave grams to, the most used first."""
    weighed = (
        sample.mentions.filter(pc.field("convention").is_valid())
        .group_by("convention")
        .aggregate([("row", "distinct")])
    )
    rows = {one["convention"]: np.sort(np.array(one["row_distinct"], np.intp)) for one in weighed.to_pylist()}
    return dict(sorted(rows.items(), key=lambda item: (-len(item[1]), item[0])))


def dated(periods: Sequence[Period]) -> list[Sample]:
    return [period.sample for period in periods if period.dynasty]


def _is_daily(prescription: Prescription) -> bool:
    """A visit's prescription is a decoction unless it says otherwise."""
    is_visit = bool(prescription.patient or not prescription.origin)
    in_bulk = prescription.preparation or "每服" in prescription.usage or prescription.name.endswith(_BATCHES)
    return is_decoction(prescription) or (is_visit and not in_bulk)
