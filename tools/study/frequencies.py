"""What sets a selection's herbs apart, and the properties that they have."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import stats

from fangji.normalization_rules.records.properties import Properties
from fangji.tasks.audit.shares import FEWEST
from fangji.tools.select.collection import Rows
from fangji.tools.study.estimates import Estimate, share_of_mentions
from fangji.tools.study.sample import Sample

FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class Contrast:
    """The test of one herb's frequency in two groups."""

    herb: str
    p: float
    q: float  # corrected for the number of herbs


@dataclass(frozen=True)
class PropertyCount:
    value: str  # "" for herbs of which it is not known
    rows: Rows  # the prescriptions that hold an herb with it
    mentions: int  # one for each such herb in each of them
    share: Estimate | None  # of all mentions; an herb may have several flavours and meridians


def rest_of(sample: Sample) -> Sample:
    """Every other prescription, once."""
    collection = sample.collection
    others = collection.usable & ~np.isin(collection.identity, collection.identity[sample.rows])
    return Sample(collection, collection.once_each(others))


def find_contrasts(sample: Sample, rest: Sample) -> list[Contrast]:
    """Herbs that are commoner here than in the rest, by Fisher's one-sided test; the surest first."""
    if min(len(sample), len(rest)) < FEWEST or not sample.herbs:
        return []
    here = np.array(list(sample.counts.values()))
    there = np.array([rest.counts.get(herb, 0) for herb in sample.herbs])
    p = stats.hypergeom.sf(here - 1, len(sample) + len(rest), here + there, len(sample)).clip(0, 1)
    # The herbs that are absent here were tested too, in effect, and count towards the correction.
    q = stats.false_discovery_control(np.append(p, np.ones(len(sample.collection.herbs) - len(p))))
    excess = here / len(sample) - there / len(rest)  # orders those whose p is too small for a float
    return [
        Contrast(sample.herbs[at], float(p[at]), float(q[at]))
        for at in np.lexsort((-excess, p))
        if q[at] <= FALSE_DISCOVERIES
    ]


def count_property(sample: Sample, properties: Mapping[str, Properties], column: str) -> list[PropertyCount]:
    """Commonest first, and the unknown last."""
    members: dict[str, list[str]] = {}
    for herb in sample.herbs:
        for value in properties.get(herb, {}).get(column) or ("",):
            members.setdefault(value, []).append(herb)
    sizes, found = sample.held(sample.herbs), []
    for value, herbs in members.items():
        held = sample.held(herbs)
        found.append(PropertyCount(value, sample.rows[held > 0], int(held.sum()), share_of_mentions(held, sizes)))
    return sorted(found, key=lambda one: (not one.value, -one.mentions, one.value))
