"""Reviews a prescription that a practitioner wrote, by the same guards that every suggestion passes through."""

from dataclasses import asdict, dataclass

from fangji.clinic.case import MAX_CHARACTERS, Corrections, Patient
from fangji.clinic.cautions import PRACTITIONER_NOTICE, about_the_drug, toxic_together
from fangji.clinic.guards import load_safety
from fangji.clinic.problems import Problem, find_problems, unread
from fangji.clinic.urgency.screening import RedFlag, screen
from fangji.clinic.written import Line, Written
from fangji.normalization_rules.rulebook import RuleSource, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

MAX_COMPOSITION = 5000
_NO_PATIENT = Message("No patient is described, so age, allergies, conditions and medicines are not checked.")
_ONLY_TABLES = Message("Only what our model-labelled tables hold is checked: no problem found is no proof of safety.")


@dataclass(frozen=True)
class Review:
    composition: str
    lines: tuple[Line, ...]
    doses: int | None  # as written: 7剂
    directions: str  # as written
    problems: tuple[Problem, ...]  # the gravest first
    patient: Patient
    urgent: tuple[RedFlag, ...]
    urgent_notice: str
    rule_out: tuple[str, ...]
    conflicts: tuple[str, ...]
    unread: tuple[str, ...]  # the words about the patient that were not understood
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
    case, written = safety.cases.read(patient, corrections), Written(composition, safety, rulebook)
    drugs = [one.drug for one in written.drugs if not safety.ban(one.drug)]
    problems = find_problems(written, safety, case) if written.lines else unread([composition.strip()[:50]], safety)
    notes = [note for drug in drugs for note in about_the_drug(drug, safety)]
    others = [words for words in written.asides if words not in written.directions]
    notes += [Message("{words} was not read as an herb.", words=words) for words in others]
    notes += [
        Message("The allergy “{words}” names no herb that we know: check every herb against it.", words=words)
        for words in case.patient.allergies
        if words not in dict(case.risks.allergens)
    ]
    urgency, is_described = screen(case, safety.cases.findings), bool(patient.strip()) or case.patient != Patient()
    return Review(
        composition=composition,
        lines=tuple(written.lines),
        doses=written.doses,
        directions="，".join(written.directions),
        problems=tuple(problems),
        patient=case.patient,
        urgent=urgency.flags,
        urgent_notice=urgency.notice,
        rule_out=urgency.rule_out,
        conflicts=case.conflicts,
        unread=case.unread,
        notes=tuple(dict.fromkeys([*notes, *toxic_together(drugs, safety)])),
        notices=(*([] if is_described else [_NO_PATIENT]), _ONLY_TABLES, PRACTITIONER_NOTICE),
    )
