"""What can be wrong with a written prescription. Whatever cannot be checked is a problem too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from fangji.clinic.case import Case, Patient
from fangji.clinic.cautions import for_this_patient
from fangji.clinic.guard_tables import SERIOUS_TOXICITIES
from fangji.clinic.guards import Drug, Safety, Withheld
from fangji.clinic.written import Written, WrittenDrug
from fangji.plumbing.messages import Message

# Below each age in years, the share of an adult's dose that the textbooks of paediatrics give a child.
CHILD_SHARES = ((1 / 12, 1 / 6), (1, 1 / 3), (6, 1 / 2), (14, 2 / 3))
GROSS = 4  # times the top of the range; no classical formula goes further than the 黄芪 of 补阳还五汤
QIAN_AS_DISPENSED = 3 / 3.125  # pharmacies weigh a 钱 as 3 g
_WRITTEN = Message("the prescription as written")


@dataclass(frozen=True)
class Problem:
    kind: str  # a reason of `Withheld`; or dose, decoction, repeat or unread
    herbs: tuple[str, ...]
    why: str
    source: str
    severity: str  # `stop` where suggest would withhold it; else `caution`


def find_problems(written: Written, safety: Safety, case: Case) -> list[Problem]:
    """The gravest first."""
    drugs = [one.drug for one in written.drugs]
    allowed = [one for one in written.drugs if not safety.ban(one.drug)]
    problems = [
        *unread(written.unread, safety),
        *_unread_numbers(written.drugs),
        *_guards([*drugs, *written.named_aside()], safety, case),
        *_unweighed(allowed, safety),
        *(_doses(allowed, written.daily, safety, case.patient) if written.is_decoction else _not_daily(drugs)),
        *_ways(allowed if written.is_decoction else [], safety),
        *_repeats([drug.herb for drug in drugs], safety),
    ]
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.severity != "stop")


def unread(names: Sequence[str], safety: Safety) -> Iterator[Problem]:
    for name in names:
        why = Message("{name} cannot be read as an herb, so it is not checked: look at its spelling.", name=name)
        yield Problem("unread", (name,), why, "herbs.csv", "stop")
        if ban := safety.ban(Drug(name, "", name)):
            yield _problem(ban, "stop")


def _unread_numbers(drugs: Sequence[WrittenDrug]) -> Iterator[Problem]:
    """细辛3g×3 is not 3 g."""
    for drug, item, _, ways in drugs:
        if any(letter.isdigit() for remark in item.remarks if remark not in ways for letter in remark):
            why = Message("{words} has a second number, which is not checked: write one herb and dose.", words=item.raw)
            yield Problem("unread", (drug.herb,), why, _WRITTEN, "stop")


def _guards(drugs: Sequence[Drug], safety: Safety, case: Case) -> Iterator[Problem]:
    for drug in drugs:
        for objection in safety.objections_to(drug, case.risks):
            why = objection.why
            if objection.reason == "pregnancy" and not case.patient.is_treated_as_pregnant:
                why = Message("{why} Nothing rules out a pregnancy.", why=why)
            yield Problem(objection.reason, (drug.herb,), why, objection.source, "stop")
        yield from (_problem(caution, "caution") for caution in for_this_patient(drug, safety, case))
    for pair in combinations(dict.fromkeys(drug.herb for drug in drugs), 2):
        if clash := safety.clash(*pair):
            yield Problem(clash.reason, pair, clash.why, clash.source, "stop")


def _unweighed(drugs: Sequence[WrittenDrug], safety: Safety) -> Iterator[Problem]:
    """生姜3片 is a dose, but only a weight will do for a toxic herb."""
    missing = []
    for drug, item, _, _ in (one for one in drugs if not one.grams):
        if safety.toxicity(drug.herb, drug.processing):
            why = Message("{herb} can be toxic, and has no weight that can be checked.", herb=drug.herb)
            yield Problem("dose", (drug.herb,), why, _WRITTEN, "caution")
        elif not item.amount and (not item.dose or item.dose.startswith("0")):
            missing.append(drug.herb)
    if missing:
        why = Message("No dose is written for {herbs}.", herbs="、".join(missing))
        yield Problem("dose", tuple(missing), why, _WRITTEN, "caution")


def _not_daily(drugs: Sequence[Drug]) -> Iterator[Problem]:
    why = Message("The directions are for a batch or for use on the skin, so the weights are not checked.")
    yield Problem("dose", tuple(drug.herb for drug in drugs), why, _WRITTEN, "caution")


def _doses(drugs: Sequence[WrittenDrug], daily: int, safety: Safety, patient: Patient) -> Iterator[Problem]:
    """A day's total of each herb, against the range of each form that is written."""
    age = patient.age if patient.age is not None else CHILD_SHARES[-2][0] - 1  # a child of unknown age
    share = next((share for below, share in CHILD_SHARES if age < below), 1) if patient.child else 1
    for drug in (one.drug for one in drugs if one.grams):
        same = [one for one in drugs if one.drug.herb == drug.herb]
        grams = daily * sum((one.grams or 0) * (QIAN_AS_DISPENSED if one.item.unit == "钱" else 1) for one in same)
        grams = round(grams, 3)
        dose = safety.dose(drug.herb, safety.meant_processing(drug.herb, drug.processing))
        mark = safety.toxicity(drug.herb, drug.processing)
        if dose is None or dose.max_g is None:
            if mark:
                why = Message("{herb} can be toxic, and has no range to check its dose against.", herb=drug.herb)
                severity = "stop" if mark.level in SERIOUS_TOXICITIES else "caution"
                yield Problem("dose", (drug.herb,), why, mark.source, severity)
        elif grams > share * dose.max_g:
            parts = {"herb": drug.herb, "grams": grams, "low": dose.min_g, "high": dose.max_g}
            why = Message("{herb} {grams:g} g is beyond the adult's range of {low:g} to {high:g} g.", **parts)
            if grams <= dose.max_g:
                parts = {"herb": drug.herb, "grams": grams, "high": round(share * dose.max_g, 1)}
                why = Message(
                    "{herb} {grams:g} g is much for a child of this age, who gets up to about {high:g} g.", **parts
                )
            is_grave = mark or grams > GROSS * share * dose.max_g
            yield Problem("dose", (drug.herb,), why, dose.source, "stop" if is_grave else "caution")


def _ways(drugs: Sequence[WrittenDrug], safety: Safety) -> Iterator[Problem]:
    for drug, _, _, ways in drugs:
        usual = safety.way(drug.herb, drug.processing)
        if usual and ways and not any(usual in way and not way.startswith(("不", "勿", "无")) for way in ways):
            parts = {"herb": drug.herb, "way": "、".join(ways), "usual": usual}
            why = Message("{herb} is written as {way}, where the usual way is {usual}.", **parts)
            severity = "stop" if safety.toxicity(drug.herb, drug.processing) else "caution"
            yield Problem("decoction", (drug.herb,), why, "decoction.csv", severity)


def _repeats(herbs: Sequence[str], safety: Safety) -> Iterator[Problem]:
    counts = Counter(herbs)
    for herb in (herb for herb, count in counts.items() if count > 1):
        yield Problem("repeat", (herb,), Message("{herb} is written more than once.", herb=herb), _WRITTEN, "caution")
    for first, second in combinations(counts, 2):
        if row := safety.kinship.twins(first).get(second):
            why = Message("{herb} and {other} are nearly the same drug.", herb=first, other=second)
            yield Problem("repeat", (first, second), why, row["source"], "caution")


def _problem(objection: Withheld, severity: str) -> Problem:
    return Problem(objection.reason, (objection.herb,), objection.why, objection.source, severity)
