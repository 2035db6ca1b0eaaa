"""What sets a selection's herbs apart, and the properties that they have."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import stats

from fangji.normalization_rules.records.properties import Properties
from fangji.tools.select.collection import Rows
from fangji.tools.study.sample import Sample

FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class Contrast:
    herb: str
    elsewhere: int  # prescriptions of the rest that hold it
    ratio: float | None  # of its share here to its share there
    q: float


@dataclass(frozen=True)
class PropertyCount:
    value: str  # "" for herbs of which it is not known
    herbs: list[str]
    mentions: int
    share: float  # of all mentions; an herb may have several flavours and meridians


def rest_of(sample: Sample) -> Rows:
    """Every other prescription, once."""
    collection = sample.collection
    return collection.once_each(collection.usable & ~np.isin(collection.identity, collection.identity[sample.rows]))


def find_contrasts(sample: Sample, rest: Rows) -> list[Contrast]:
    """Herbs that are commoner here than in the rest, by Fisher's one-sided test; the surest first."""
    if not (len(rest) and sample.herbs):
        return []
    here = np.array(list(sample.counts.values()))
    there = sample.collection.matrix[rest].sum(axis=0)[sample.columns]
    p = stats.hypergeom.sf(here - 1, len(sample) + len(rest), here + there, len(sample))
    # The herbs that are absent here were tested too, in effect, and count towards the correction.
    q = stats.false_discovery_control(np.append(p.clip(0, 1), np.ones(len(sample.collection.herbs) - len(p))))
    return [
        Contrast(
            sample.herbs[at],
            int(there[at]),
            float(here[at] * len(rest) / (there[at] * len(sample))) if there[at] else None,
            float(q[at]),
        )
        for at in np.argsort(p, kind="stable")
        if q[at] <= FALSE_DISCOVERIES
    ]


def count_property(sample: Sample, properties: Mapping[str, Properties], column: str) -> list[PropertyCount]:
    """Commonest first, and the unknown last."""
    members: dict[str, list[str]] = {}
    for herb in sample.herbs:
        for value in properties.get(herb, {}).get(column) or ("",):
            members.setdefault(value, []).append(herb)
    total = sum(sample.counts.values())
    mentions = {value: sum(sample.counts[herb] for herb in herbs) for value, herbs in members.items()}
    order = sorted(members, key=lambda value: (not value, -mentions[value], value))
    return [PropertyCount(value, members[value], mentions[value], mentions[value] / total) for value in order]
