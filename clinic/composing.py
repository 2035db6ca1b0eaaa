"""A pattern's formula, changed for this patient, guarded and weighed. Each change has its reason."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fangji.clinic.case import Case
from fangji.clinic.cautions import cautions, for_this_patient
from fangji.clinic.grams import Scales
from fangji.clinic.guards import Drug, Guarded, Safety
from fangji.clinic.heat import CLEAR, Heat
from fangji.clinic.patterns import Pattern, Weighed
from fangji.clinic.ranking import Match
from fangji.clinic.suggestion import Formula, FormulaHerb, HerbChange
from fangji.plumbing.messages import Message

LEADING, MOST_WITHHELD = 2, 1 / 3  # without one of its first two herbs, or a third of all, it is another formula
# The model adds herbs only where the formula leaves much of the case unexplained. These were chosen on dev.
MOST_EXPLAINED, LIKELY, MOST_ADDED = 0.6, 0.2, 6


class Composed(NamedTuple):
    formula: Formula | None  # None if the guards take a leading herb, or too many others
    guarded: Guarded


class _Changed(NamedTuple):
    herb: Weighed
    reason: str


class Composer:
    def __init__(self, safety: Safety, heat: Heat, table: Sequence[Pattern]) -> None:
        self._safety, self._heat, self._scales = safety, heat, Scales(safety, table)

    def compose(self, match: Match, case: Case, scores: Mapping[str, float]) -> Composed:
        pattern, safety = match.pattern, self._safety
        written = pattern.herbs if match.features.tabled else self._scales.as_daily(pattern.herbs)
        own, swapped = self._substituted(self._under_current_names(written))
        added, removed = self._table_changes(match, case, own)
        own = [item for item in own if item.herb not in {change.herb.herb for change in removed}]
        added += self._model_additions(match, case, scores, [*own, *(c.herb for c in (*added, *removed, *swapped))])
        guarded = safety.guard_drugs(map(_drug, [*own, *(change.herb for change in added)]), case.risks)
        lost = [item for item in own if item.herb not in guarded.herbs]
        if not own or any(item in lost for item in own[:LEADING]) or len(lost) > MOST_WITHHELD * len(own):
            return Composed(None, guarded)
        own = [item for item in own if item not in lost]
        added = [change for change in added if change.herb.herb in guarded.herbs]
        grams, remarks = ({}, []) if case.patient.child else self._scales.weigh(own, [c.herb for c in added])
        why = {i.herb: one.why for i in lost for one in guarded.withheld if one.herb.startswith((i.herb, i.name))}
        formula = Formula(
            name=pattern.formula,
            origin=pattern.origin,
            disease=pattern.disease if names_its_disease(match, case) else "",
            pattern=pattern.name,
            principle=pattern.principle,
            fit=round(match.fit, 2),
            supporting=match.supporting,
            against=match.opposing,
            herbs=tuple(self._line(item, grams.get(item.herb)) for item in (*own, *(c.herb for c in added))),
            added=tuple(HerbChange(change.herb.herb, change.reason) for change in added),
            removed=(
                *(HerbChange(change.herb.herb, change.reason) for change in (*swapped, *removed)),
                *(HerbChange(item.herb, why.get(item.herb, "")) for item in lost),
            ),
            sources=tuple(filter(None, [pattern.origin, Message(pattern.source)])),
            cautions=(*remarks, *cautions(guarded.kept, safety, case)),
        )
        return Composed(formula, guarded)

    def _line(self, item: Weighed, grams: float | None) -> FormulaHerb:
        dose = self._scales.range_of(item)
        is_beyond = bool(grams and dose and dose.max_g and grams > dose.max_g)
        return FormulaHerb(item.herb, grams, item.name, self._safety.way(item.herb, item.processing), is_beyond)

    def _under_current_names(self, herbs: Sequence[Weighed]) -> list[Weighed]:
        """A formula from the corpus has the herbs of its build. Since then, a rule may have renamed or removed one."""
        known, current = self._safety.rules.herbs, dict[str, Weighed]()
        for item in herbs:
            for drug in [_drug(item)] if item.herb in known else self._safety.drugs(item.herb):
                if drug.herb not in known or known[drug.herb].role == "herb":  # the guards withhold the unknown
                    processing = item.processing or drug.processing
                    current.setdefault(drug.herb, item._replace(herb=drug.herb, processing=processing))
        return list(current.values())

    def _substituted(self, herbs: Sequence[Weighed]) -> tuple[list[Weighed], list[_Changed]]:
        """The herbs as this clinic gives them, and those that gave way."""
        given: dict[str, Weighed] = {}
        swapped = []
        for item in herbs:
            if other := self._safety.kinship.substitutes.get(item.herb):
                swapped.append(_Changed(item, Message("this clinic gives {herb} for it", herb=other.name)))
                item = Weighed(other.name, other.herb, other.processing, item.grams and item.grams * other.factor)
            given.setdefault(item.herb, item)
        return list(given.values()), swapped

    def _table_changes(self, match: Match, case: Case, own: Sequence[Weighed]) -> tuple[list[_Changed], list[_Changed]]:
        """What the row adds and takes out for the signs that are present. They are written for its own disease."""
        if match.features.disease_absent:
            return [], []
        present = self._safety.cases.findings.with_implied(one.finding for one in case.present)
        added: dict[str, _Changed] = {}
        removed: dict[str, _Changed] = {}
        for change in match.pattern.changes:
            if sign := next((name for name in change.signs if name in present), ""):
                reason = Message("for {sign}", sign=sign)
                removed |= {item.herb: _Changed(item, reason) for item in own[1:] if item.herb in change.removed}
                for item in self._substituted(change.added)[0]:
                    staying = [other.herb for other in own if other.herb not in removed]
                    if item.herb not in removed and not self._repeats(item.herb, [*staying, *added]):
                        added[item.herb] = _Changed(item, reason)
        return list(added.values()), list(removed.values())

    def _model_additions(
        self, match: Match, case: Case, scores: Mapping[str, float], held: Sequence[Weighed]
    ) -> Iterator[_Changed]:
        """Only mild herbs, which repeat none of the formula's and do not go against its heat or cold."""
        unexplained = [one.finding for one in case.present if one.finding not in match.supporting]
        if match.features.explained > MOST_EXPLAINED or not unexplained:
            return
        reason = Message("the model proposes it, and the formula leaves out {signs}", signs="、".join(unexplained[:3]))
        herbs, room = [item.herb for item in held], MOST_ADDED
        for herb in sorted(scores, key=lambda herb: -scores[herb]):
            if scores[herb] < LIKELY or not room:
                return
            item = self._substituted([Weighed(herb, herb, "", None)])[0][0]
            is_against = abs(match.heat) > CLEAR and match.heat * self._heat.of_herb(item.herb) < 0
            is_new = self._safety.kinship.of_one_source(item.herb).isdisjoint(herbs)
            if is_new and not is_against and self._is_mild(item, case, herbs):
                herbs.append(item.herb)
                room -= 1
                yield _Changed(item, reason)

    def _repeats(self, herb: str, others: Sequence[str]) -> bool:
        return not {herb, *self._safety.kinship.twins(herb)}.isdisjoint(others)

    def _is_mild(self, item: Weighed, case: Case, others: Sequence[str]) -> bool:
        """Nothing in the guards' tables speaks against it, for anyone or for this patient."""
        safety, drug = self._safety, _drug(item)
        return not (
            safety.toxicity(drug.herb)
            or safety.pregnancy(drug.herb)
            or any(for_this_patient(drug, safety, case))
            or safety.guard_drugs([drug], case.risks).withheld
            or any(safety.clash(drug.herb, other) for other in others)
        )


def names_its_disease(match: Match, case: Case) -> bool:
    """A disease is named only where the case has it, or has its chief sign."""
    return bool(match.features.disease) and (match.pattern.only != "child" or case.patient.child)


def _drug(item: Weighed) -> Drug:
    return Drug(item.herb, item.processing, item.name)
