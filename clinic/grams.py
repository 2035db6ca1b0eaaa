"""Daily grams that keep a formula's proportions.

The table's amounts stand as they are, even beyond the Pharmacopoeia's range: with 30 g of 黄芪,
补阳还五汤 is another formula. Only a toxic herb, or a range that the clinic has set, is a limit, and then the whole
formula is scaled down to it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median, median_low

from fangji.clinic.guard_tables import Dose
from fangji.clinic.guards import Safety
from fangji.clinic.patterns import Pattern, Weighed
from fangji.plumbing.messages import Message

MOST_APART = 3  # a record whose proportions are further than this from the usual amounts is no recipe for a decoction


class Scales:
    def __init__(self, safety: Safety, table: Sequence[Pattern]) -> None:
        self._safety = safety
        written: defaultdict[str, list[float]] = defaultdict(list)
        for item in (item for pattern in table for item in pattern.herbs):
            written[item.herb] += [item.grams] if item.grams else []
        self._usual = {herb: median_low(found) for herb, found in written.items() if found}

    def as_daily(self, herbs: Sequence[Weighed]) -> list[Weighed]:
        """A record's weights may be for a whole batch of pills, so only their proportions are taken."""
        ratios = [usual / item.grams for item in herbs if item.grams and (usual := self._usual_grams(item))]
        scale = median(ratios) if ratios else 0
        if scale and all(scale / MOST_APART <= ratio <= scale * MOST_APART for ratio in ratios):
            return [item._replace(grams=item.grams and item.grams * scale) for item in herbs]
        return [item._replace(grams=None) for item in herbs]

    def weigh(self, own: Sequence[Weighed], added: Sequence[Weighed]) -> tuple[dict[str, float | None], list[str]]:
        """The grams of each herb, and what must be said of them."""
        grams = {item.herb: item.grams or self._usual_grams(item) for item in (*own, *added)}
        limits = {item.herb: self._limit(item) for item in (*own, *added)}
        factors = {i.herb: limit / amount for i in own if (limit := limits[i.herb]) and (amount := grams[i.herb])}
        factor, remarks = min([1, *factors.values()]), []
        if factor < 1:
            herb = min(factors, key=lambda herb: factors[herb])
            remarks.append(Message("All amounts are scaled down, to keep {herb} within its range.", herb=herb))
        weighed: dict[str, float | None] = {}
        for item in (*own, *added):
            amount, limit = grams[item.herb], limits[item.herb]
            if amount is None or limit == 0:
                weighed[item.herb] = None
            else:
                weighed[item.herb] = min(_rounded(amount * factor if item in own else amount), limit or amount * 2)
        return weighed, [*remarks, *self._beyond((*own, *added), weighed)]

    def range_of(self, item: Weighed) -> Dose | None:
        dose = self._safety.dose(item.herb, self._safety.meant_processing(item.herb, item.processing))
        return dose if dose and dose.max_g else None

    def _beyond(self, herbs: Sequence[Weighed], grams: Mapping[str, float | None]) -> Iterator[str]:
        for item in herbs:
            dose, amount = self.range_of(item), grams[item.herb]
            if dose and dose.max_g and amount and amount > dose.max_g:
                yield Message(
                    "{herb} {grams:g} g keeps the formula's proportions, "
                    "and is beyond the Pharmacopoeia's {low:g} to {high:g} g.",
                    herb=item.name,
                    grams=amount,
                    low=dose.min_g,
                    high=dose.max_g,
                )

    def _usual_grams(self, item: Weighed) -> float | None:
        usual, dose = self._usual.get(item.herb), self.range_of(item)
        if dose is None or dose.min_g is None or dose.max_g is None:
            return usual
        return min(max(usual or (dose.min_g + dose.max_g) // 2, dose.min_g), dose.max_g)

    def _limit(self, item: Weighed) -> float | None:
        """None where there is no limit, and 0 for a toxic herb with no range, which gets no amount."""
        dose = self.range_of(item)
        if self._safety.toxicity(item.herb):
            return dose.max_g if dose else 0
        return dose.max_g if dose and self._safety.is_clinics_own(dose) else None


def _rounded(grams: float) -> float:
    return round(grams * 2) / 2 if grams >= 3 else round(grams, 1) or round(grams, 3)
