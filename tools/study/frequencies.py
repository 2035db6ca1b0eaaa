"""What sets a selection's herbs apart, and the properties that they have."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np
from scipy import stats

from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.records.properties import Properties
from fangji.tasks.audit.shares import FEWEST
from fangji.tools.select.collection import Rows
from fangji.tools.select.selection import Selection, terms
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


def named_herbs(selection: Selection, names: Rules) -> set[str]:
    """Those that a selection asks for or rules out. A test of one would only find the selection again."""
    resolved = (names.resolve(word) for word in words_of(selection, "herb"))
    return {herb for found in resolved if found for herb in found.herbs}


def words_of(selection: Selection, field: str) -> list[str]:
    found = (term for condition in selection.conditions() for term, _ in terms(condition))
    return [term.word for term in found if term.field == field]


def find_contrasts(sample: Sample, rest: Sample, untested: Set[str]) -> list[Contrast]:
    """Herbs that are commoner here than in the rest, by Fisher's one-sided test; the surest first."""
    herbs = [herb for herb in sample.herbs if herb not in untested]
    if min(len(sample), len(rest)) < FEWEST or not herbs:
        return []
    here, there = (np.array([group.count(herb).hits for herb in herbs]) for group in (sample, rest))
    p = stats.hypergeom.sf(here - 1, len(sample) + len(rest), here + there, len(sample)).clip(0, 1)
    # The herbs that are absent here were tested too, in effect, and count towards the correction.
    q = stats.false_discovery_control(np.append(p, np.ones(len(set(sample.collection.herbs) - untested) - len(p))))
    excess = here / len(sample) - there / len(rest)  # orders those whose p is too small for a float
    return [
        Contrast(herbs[at], float(p[at]), float(q[at])) for at in np.lexsort((-excess, p)) if q[at] <= FALSE_DISCOVERIES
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
