"""A pattern's formula, changed for this patient, guarded and weighed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from fangji.clinic.cautions import cautions, meant_processing
from fangji.clinic.guards import Drug, Guarded, Safety
from fangji.clinic.patient import Reading
from fangji.clinic.patterns import Pattern, Weighed
from fangji.clinic.ranking import Changed, Differentiation, Match
from fangji.clinic.suggestion import Formula, FormulaHerb, HerbChange
from fangji.normalization_rules.symptoms.findings import Finding
from fangji.plumbing.messages import Message

MOST_WITHHELD = 1 / 3  # of a formula's herbs; with more gone, it is no longer that formula


class Fitted(NamedTuple):
    formula: Formula | None  # None if the guards take its chief herb
    guarded: Guarded


def fit_formula(
    match: Match,
    found: Sequence[Finding],
    chances: Mapping[str, float],
    reading: Reading,
    differentiation: Differentiation,
    safety: Safety,
) -> Fitted:
    pattern = _under_current_names(match.pattern, safety)
    added, removed = differentiation.changes(pattern, found, chances)
    gone = {change.herb.herb for change in removed}
    items = {
        item.herb: item
        for item in reversed([*pattern.herbs, *(change.herb for change in added)])
        if item.herb not in gone
    }
    order = dict.fromkeys(
        item.herb for item in (*pattern.herbs, *(change.herb for change in added)) if item.herb in items
    )
    drugs = [
        Drug(herb, items[herb].processing, items[herb].name)
        for herb in order
        if herb not in safety.rules.herbs or safety.rules.herbs[herb].role == "herb"  # the guards withhold the unknown
    ]
    guarded = safety.guard_drugs(drugs, reading.patient.pregnancy != "no", reading.named)
    own = [item.herb for item in pattern.herbs if item.herb in {drug.herb for drug in drugs}]
    lost = [herb for herb in own if herb not in guarded.herbs]
    if not own or own[0] in lost or len(lost) > MOST_WITHHELD * len(own):
        return Fitted(None, guarded)
    why = {
        drug.herb: one.why for drug in drugs for one in guarded.withheld if one.herb.startswith((drug.herb, drug.label))
    }
    formula = Formula(
        name=pattern.formula,
        origin=pattern.origin,
        disease=pattern.disease,
        pattern=pattern.name,
        principle=pattern.principle,
        supporting=match.supporting,
        against=match.opposing,
        herbs=tuple(
            FormulaHerb(
                drug.herb,
                None if reading.patient.child else _grams(items[drug.herb], drug, differentiation, safety),
                drug.label,
            )
            for drug in guarded.kept
        ),
        added=tuple(_explained(change, chances) for change in added if change.herb.herb in guarded.herbs),
        removed=(
            *(_explained(change, chances) for change in removed),
            *(HerbChange(herb, why.get(herb, "")) for herb in lost),
        ),
        sources=tuple(filter(None, [pattern.origin, pattern.source])),
        cautions=tuple(cautions(guarded.kept, safety, reading)),
    )
    return Fitted(formula, guarded)


def _under_current_names(pattern: Pattern, safety: Safety) -> Pattern:
    """A formula from the corpus has the herbs of its build. Since then, a rule may have renamed or removed one."""
    herbs: list[Weighed] = []
    for item in pattern.herbs:
        if item.herb in safety.rules.herbs:
            herbs.append(item)
        else:
            herbs += [
                item._replace(herb=drug.herb, processing=item.processing or drug.processing)
                for drug in safety.drugs(item.herb)
            ]
    return replace(pattern, herbs=tuple(herbs))


def _explained(change: Changed, chances: Mapping[str, float]) -> HerbChange:
    herb = change.herb.herb
    if change.sign:
        return HerbChange(herb, Message("for {sign}", sign=change.sign))
    return HerbChange(herb, Message("the model gives it {share:.0%} for such signs", share=chances[herb]))


def _grams(item: Weighed, drug: Drug, differentiation: Differentiation, safety: Safety) -> float | None:
    """The usual amount, within the Pharmacopoeia's range. A toxic herb with no range gets none."""
    usual = item.grams or differentiation.usual_grams.get(item.herb)
    dose = safety.dose(drug.herb, meant_processing(drug, safety))
    if dose is None or dose.min_g is None or dose.max_g is None:
        return None if safety.toxicity(drug.herb) else usual
    return min(max(usual or (dose.min_g + dose.max_g) / 2, dose.min_g), dose.max_g)
