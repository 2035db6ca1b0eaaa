"""Two selections, compared herb by herb.

A test needs two groups with no prescription in common. So one that meets both selections is left out of both; but if
one selection lies wholly within the other, it is compared with the remainder of that other.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

import numpy as np
from scipy import stats

from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.messages import Message
from fangji.tasks.audit.shares import FEWEST
from fangji.tools.select.collection import Rows
from fangji.tools.select.matching import Selected
from fangji.tools.select.selection import Selection, split_words
from fangji.tools.study.frequencies import Contrast, words_of
from fangji.tools.study.periods import weigh
from fangji.tools.study.sample import Measured, Sample
from fangji.tools.study.variation import Variation, vary_in_dose

RAREST_TESTED = 5  # prescriptions of both groups together; a rarer herb would only weaken the tests of the others


class Overlap(Enum):
    """Where the prescriptions that meet both selections were counted."""

    IN_NEITHER = auto()
    IN_FIRST = auto()
    IN_SECOND = auto()


@dataclass(frozen=True)
class Comparison:
    against: Selection
    selected: Selected  # by `against`
    shared: Rows  # the first selection's rows of the prescriptions that meet both
    overlap: Overlap
    first: Sample
    second: Sample
    untested: Set[str]  # the herbs that either selection names
    contrasts: list[Contrast]  # every herb that was tested, the surest first
    grams: dict[str, tuple[Measured, Measured]]
    doses: list[Variation]

    @property
    def is_possible(self) -> bool:
        return min(len(self.first), len(self.second)) >= FEWEST

    @property
    def overlap_in_words(self) -> Message:
        count = f"{len(self.shared):,}"
        if not len(self.shared):
            return Message("No prescription met both selections.")
        if self.overlap is Overlap.IN_FIRST:
            return Message("All {count} of A also met B, so A was compared with the remainder of B.", count=count)
        if self.overlap is Overlap.IN_SECOND:
            return Message("All {count} of B also met A, so B was compared with the remainder of A.", count=count)
        return Message("The {count} prescriptions that met both selections were left out of both.", count=count)

    @property
    def notices(self) -> list[str]:
        notices = list(self.selected.notices)
        if len(self.shared):
            notices.append(self.overlap_in_words)
        if not self.is_possible:
            notices.append(
                Message(
                    "A has {first} prescriptions of its own, and B {second}: a comparison needs {fewest} in each.",
                    first=f"{len(self.first):,}",
                    second=f"{len(self.second):,}",
                    fewest=FEWEST,
                )
            )
        return notices


def compare(first: Selected, against: Selection, second: Selected, top: int, untested: Set[str]) -> Comparison:
    """`top` is how many leading herbs have their doses compared. The frequencies of the `untested` herbs are not."""
    collection = first.collection
    in_second = np.isin(collection.identity[first.rows], collection.identity[second.rows])
    in_first = np.isin(collection.identity[second.rows], collection.identity[first.rows])
    if in_second.all() == in_first.all():
        overlap, rows = Overlap.IN_NEITHER, (first.rows[~in_second], second.rows[~in_first])
    elif in_second.all():
        overlap, rows = Overlap.IN_FIRST, (first.rows, second.rows[~in_first])
    else:
        overlap, rows = Overlap.IN_SECOND, (first.rows[~in_second], second.rows)
    one, other = (Sample(collection, own) for own in rows)
    both = Sample(collection, np.union1d(*rows))
    weights = weigh(both, both.herbs[:top])
    grams = {herb: (found.grams.within(one), found.grams.within(other)) for herb, found in weights.items()}
    herbs = [herb for herb, count in both.counts.items() if count >= RAREST_TESTED and herb not in untested]
    contrasts = _contrasts(one, other, herbs) if min(len(one), len(other)) >= FEWEST else []
    return Comparison(
        against, second, first.rows[in_second], overlap, one, other, untested, contrasts, grams, vary_in_dose(grams)
    )


def with_synonyms_of(first: Selection, second: Selection, rulebook: Rulebook) -> Selection:
    """The second selection, reading each symptom as the first does, unless it lists wordings of its own."""
    if second.synonym or second.not_synonym:
        return second
    simplify = load_rules(rulebook).simplify
    own, others = ([simplify(word) for word in words_of(selection, "symptom")] for selection in (first, second))
    synonyms = []
    for given in split_words(first.synonym):
        named, _, word = simplify(given).replace("＝", "=").rpartition("=")
        if (symptom := named or own[0]) in others:
            synonyms.append(f"{symptom}={word}")
    dropped = first.not_synonym if set(own) & set(others) else ()
    return second.model_copy(update={"synonym": tuple(synonyms), "not_synonym": dropped})


def _contrasts(first: Sample, second: Sample, herbs: Sequence[str]) -> list[Contrast]:
    """By Fisher's two-sided test, corrected for the number of herbs."""

    @cache
    def test(here: int, there: int) -> float:
        return float(stats.fisher_exact([[here, len(first) - here], [there, len(second) - there]]).pvalue)

    counts = {herb: (first.count(herb).hits, second.count(herb).hits) for herb in herbs}
    ps = [test(*pair) for pair in counts.values()]
    qs = stats.false_discovery_control(ps) if ps else []
    found = [Contrast(herb, p, float(q)) for herb, p, q in zip(herbs, ps, qs, strict=True)]
    # The gap orders those whose p is too small for a float.
    gaps = {herb: abs(here / len(first) - there / len(second)) for herb, (here, there) in counts.items()}
    return sorted(found, key=lambda one: (one.p, -gaps[one.herb]))
