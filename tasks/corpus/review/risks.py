"""Rows that have become more dangerous: by a toxic herb, or by a dose."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from statistics import fmean, median, quantiles

from fangji.clinic.guard_tables import SERIOUS_TOXICITIES
from fangji.clinic.guards import Drug, Safety
from fangji.tasks.corpus.review.grading import DOUBLED, JUMP, ratio
from fangji.tasks.corpus.review.meanings import Meaning

LEAST_USUAL = 20  # rows, to know what is usual in a source
UNUSUAL = 0.3  # how far the share of toxic or heavy rows among new ones may exceed the source's own


class Risks:
    def __init__(self, safety: Safety) -> None:
        self._safety = safety
        self._is_toxic = cache(self._judge)

    def toxic_herbs(self, row: Meaning) -> set[str]:
        return {herb for herb, processing in row.processing.items() if self._is_toxic(herb, processing)}

    def is_dose_jump(self, row: Meaning, growth: Mapping[str, float]) -> bool:
        """Fivefold either way, or for a toxic herb more than double. `growth` is how many times each dose has grown."""
        toxic = self.toxic_herbs(row)
        return any(
            max(times, 1 / times) >= JUMP or (times > DOUBLED and herb in toxic) for herb, times in growth.items()
        )

    def unusually_toxic(self, added: Sequence[Meaning], usual: Sequence[Meaning]) -> list[Meaning]:
        return _beyond_the_usual(added, usual, lambda row: bool(self.toxic_herbs(row)))

    def _judge(self, herb: str, processing: str) -> bool:
        mark = self._safety.toxicity(herb, processing)
        is_serious = bool(mark and mark.level in SERIOUS_TOXICITIES)
        return is_serious or self._safety.ban(Drug(herb, processing, herb)) is not None


def dose_growth(was: Meaning, now: Meaning, same_text: bool) -> dict[str, float]:
    """How many times greater each changed dose is. Under the `same_text`, a rule has reweighed it."""
    growth = {}
    for herb in was.doses.keys() & now.doses.keys():
        old, new = was.doses[herb], now.doses[herb]
        times = new.grams / old.grams if same_text and old.grams and new.grams else ratio(old, new)
        if times and times != 1:
            growth[herb] = times
    return growth


def unusually_heavy(added: Sequence[Meaning], usual: Sequence[Meaning]) -> list[Meaning]:
    """A row is heavy if its middle dose is over twice what nine in ten of the source's rows stay under."""
    weights = list(filter(None, map(_middle_dose, usual)))
    if len(weights) < LEAST_USUAL:
        return []
    most = DOUBLED * quantiles(weights, n=10)[-1]
    return _beyond_the_usual(added, usual, lambda row: _middle_dose(row) > most)


def _middle_dose(row: Meaning) -> float:
    grams = [dose.grams for dose in row.doses.values() if dose.grams]
    return median(grams) if grams else 0.0


def _beyond_the_usual(
    added: Sequence[Meaning], usual: Sequence[Meaning], is_risky: Callable[[Meaning], bool]
) -> list[Meaning]:
    """As many of the risky new rows as there are more than the source leads one to expect, if that is far more."""
    if len(usual) < LEAST_USUAL:
        return []
    risky, share = list(filter(is_risky, added)), fmean(map(is_risky, usual))
    chance = 2 * (len(added) * share * (1 - share)) ** 0.5  # two standard deviations
    if len(risky) <= len(added) * share + max(UNUSUAL * len(added), chance):
        return []
    return risky[round(share * len(added)) :]
