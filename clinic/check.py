"""Reviews a prescription that a practitioner wrote, by the same guards that every suggestion passes through."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from itertools import combinations

from fangji.clinic.case import MAX_CHARACTERS, Case, Corrections, Patient
from fangji.clinic.cautions import (
    PRACTITIONER_NOTICE,
    about_the_drug,
    for_this_patient,
    meant_processing,
    toxic_together,
)
from fangji.clinic.guard_tables import SERIOUS_TOXICITIES
from fangji.clinic.guards import Drug, Safety, Withheld, load_safety
from fangji.clinic.urgency.screening import RedFlag, screen
from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.ingredients import Ingredient
from fangji.normalization_rules.records.measures import Measures
from fangji.normalization_rules.registry import DECOCTION, MEASURES
from fangji.normalization_rules.rulebook import RuleSource, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

MAX_COMPOSITION = 5000
# Below each age in years, the share of an adult's dose that the textbooks of paediatrics give a child.
CHILD_SHARES = ((1 / 12, 1 / 6), (1, 1 / 3), (6, 1 / 2), (14, 2 / 3))
_WRITTEN = Message("the prescription as written")
_NO_PATIENT = Message("No patient is described, so age, allergies, conditions and medicines are not checked.")
_ONLY_TABLES = Message("Only what our model-labelled tables hold is checked: no problem found is no proof of safety.")


@dataclass(frozen=True)
class Problem:
    kind: str  # a reason of `Withheld`; or dose, repeat or unread
    herbs: tuple[str, ...]
    why: str
    source: str
    severity: str  # `stop` where suggest would withhold it; else `caution`


@dataclass(frozen=True)
class Line:
    """An ingredient, as it is handed over."""

    herb: str | None  # None if its name cannot be read
    form: str
    dose: str
    grams: float | None
    way: str  # 先煎, 后下...: as written, or else as decoction.csv has it


@dataclass(frozen=True)
class Review:
    composition: str
    lines: tuple[Line, ...]
    problems: tuple[Problem, ...]  # the gravest first
    patient: Patient
    urgent: tuple[RedFlag, ...]
    urgent_notice: str
    rule_out: tuple[str, ...]
    conflicts: tuple[str, ...]
    notes: tuple[str, ...]  # true of the herbs for any patient, such as that one is toxic
    notices: tuple[str, ...]

    @property
    def warnings(self) -> list[str]:
        """All that a reader must be told, in one list."""
        first = [*filter(None, [self.urgent_notice]), *self.rule_out, *self.conflicts]
        return [*first, *(problem.why for problem in self.problems), *self.notes, *self.notices]

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"warnings": self.warnings}


def check_prescription(
    composition: str, patient: str = "", corrections: Corrections | None = None, rules: RuleSource = None
) -> Review:
    """`patient` is free text, and `rules` a workspace's rules folder."""
    if len(composition) > MAX_COMPOSITION or len(patient) > MAX_CHARACTERS:
        limits = {"herbs": MAX_COMPOSITION, "patient": MAX_CHARACTERS}
        raise UserError(
            Message("Write at most {herbs:,} characters of herbs, and {patient:,} of the patient.", **limits)
        )
    if not composition.strip():
        raise UserError(Message("Write the prescription's herbs, as in 柴胡12g，黄芩9g."))
    rulebook = open_rulebook(rules)
    safety = load_safety(rulebook)
    case, parsed = safety.cases.read(patient, corrections), parse_composition(composition, safety.rules)
    measures = Measures(rulebook.in_force(MEASURES))
    lines = [_line(item, measures, safety) for item in parsed.ingredients]
    known = [(item, line) for item, line in zip(parsed.ingredients, lines, strict=True) if item.herb]
    drugs = [Drug(item.herb or "", item.processing or "", item.name) for item, _ in known]
    unread = [*parsed.unresolved, *(one.name for one in parsed.references if one.outcome != "expanded")]
    problems = [
        *_unread(list(dict.fromkeys(unread)) if lines or unread else [composition.strip()[:50]], safety),
        *_guards(drugs, safety, case),
        *_doses(drugs, [line for _, line in known], safety, case.patient),
        *_repeats([drug.herb for drug in drugs], safety),
    ]
    notes = [note for drug in drugs for note in about_the_drug(drug, safety)]
    notes += [Message("{words} was not read as an herb.", words=words) for words in parsed.ignored]
    urgency, is_described = screen(case, safety.cases.findings), bool(patient.strip()) or case.patient != Patient()
    return Review(
        composition=composition,
        lines=tuple(lines),
        problems=tuple(sorted(dict.fromkeys(problems), key=lambda problem: problem.severity != "stop")),
        patient=case.patient,
        urgent=urgency.flags,
        urgent_notice=urgency.notice,
        rule_out=urgency.rule_out,
        conflicts=case.conflicts,
        notes=tuple(dict.fromkeys([*notes, *toxic_together(drugs, safety)])),
        notices=(*([] if is_described else [_NO_PATIENT]), _ONLY_TABLES, PRACTITIONER_NOTICE),
    )


def _line(item: Ingredient, measures: Measures, safety: Safety) -> Line:
    """A bare number is grams, and 钱 and 两 have today's weights. Of a range, the top counts."""
    most = item._replace(amount=item.amount_max or item.amount, amount_max=None, unit=item.unit or "g")
    grams = measures.weigh([most], [("", date.today().year)])[0].grams
    written = [way for way in DECOCTION.choices["way"] if way in item.raw]
    way = "、".join(written or item.notes) or safety.way(item.herb or "", item.processing or "")
    preparation = [part for part in (item.processing or "").split("、") if part not in (*item.notes, *written)]
    extra = "、".join(part for part in preparation if part and part not in item.name)
    dose = f"{item.dose}g" if item.amount and not item.unit else item.dose or ""
    form = item.name if item.herb is None or item.raw.startswith(item.name) else item.herb
    return Line(item.herb, f"{form}（{extra}）" if extra else form, dose, grams, way)


def _unread(names: Sequence[str], safety: Safety) -> Iterator[Problem]:
    for name in names:
        why = Message("{name} cannot be read as an herb, so it is not checked: look at its spelling.", name=name)
        yield Problem("unread", (name,), why, "herbs.csv", "stop")
        if ban := safety.ban(Drug(name, "", name)):
            yield _problem(ban, "stop")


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


def _doses(drugs: Sequence[Drug], lines: Sequence[Line], safety: Safety, patient: Patient) -> Iterator[Problem]:
    totals: defaultdict[str, float] = defaultdict(float)
    for drug, line in zip(drugs, lines, strict=True):
        totals[drug.herb] += line.grams or 0
    age = patient.age if patient.age is not None else CHILD_SHARES[-2][0] - 1  # a child of unknown age
    share = next((share for below, share in CHILD_SHARES if age < below), 1) if patient.child else 1
    for drug in drugs:
        grams, dose = totals[drug.herb], safety.dose(drug.herb, meant_processing(drug, safety))
        mark = safety.toxicity(drug.herb, drug.processing)
        if not grams and mark and mark.level in SERIOUS_TOXICITIES:
            why = Message("{herb} is toxic, and has no weight that can be checked.", herb=drug.herb)
            yield Problem("dose", (drug.herb,), why, _WRITTEN, "caution")
        elif dose and dose.max_g and grams > dose.max_g:
            parts = {"herb": drug.herb, "grams": grams, "low": dose.min_g, "high": dose.max_g}
            why = Message("{herb} {grams:g} g is beyond the adult's range of {low:g} to {high:g} g.", **parts)
            yield Problem("dose", (drug.herb,), why, dose.source, "stop" if mark else "caution")
        elif dose and dose.max_g and grams > share * dose.max_g:
            parts = {"herb": drug.herb, "grams": grams, "high": round(share * dose.max_g, 1)}
            why = Message(
                "{herb} {grams:g} g is much for a child of this age, who gets up to about {high:g} g.", **parts
            )
            yield Problem("dose", (drug.herb,), why, dose.source, "stop" if mark else "caution")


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
