"""A case: what is known of one patient, as the practitioner sees and corrects it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fangji.normalization_rules.symptoms.findings import Finding, Reading
from fangji.normalization_rules.symptoms.spans import Mention, Status

Pregnancy = Literal["yes", "no", "unknown"]
MAX_CHARACTERS = 10_000  # of a text about a patient
EXAMINED = "examined"  # the name by which urgency.csv asks `is_examined`


def is_examined(mentions: Iterable[Mention]) -> bool:
    """A text with a tongue or a pulse was written by someone who has seen the patient."""
    return any(one.kind in ("tongue", "pulse") or one.name == EXAMINED for one in mentions)


@dataclass(frozen=True)
class Corrections:
    """What the user says beside the text. Where an age, a sex or a pregnancy contradicts it, the safer holds."""

    pregnant: bool | None = None
    age: float | None = None
    sex: str | None = None
    conditions: Sequence[str] = ()  # and medicines, that the text leaves out
    without: Sequence[str] = ()  # whatever was misread: a finding, a condition, an allergy, age, sex or pregnancy
    findings: Sequence[str] = ()  # present, whatever the text says
    denied: Sequence[str] = ()  # absent, whatever the text says
    allergies: Sequence[str] = ()  # herbs


@dataclass(frozen=True)
class Patient:
    age: float | None = None
    sex: str = "unknown"
    child: bool = False
    pregnancy: Pregnancy = "unknown"
    pregnancy_words: str = ""  # what in the text says or suggests a pregnancy
    breastfeeding: bool = False
    conditions: tuple[str, ...] = ()
    medicines: tuple[str, ...] = ()
    allergies: tuple[str, ...] = ()  # herbs under their names, and anything else as it was written
    values: Mapping[str, float] = field(default_factory=dict)  # by measure: temperature, systolic, platelets...

    @property
    def is_treated_as_pregnant(self) -> bool:
        return self.pregnancy == "yes" or bool(self.pregnancy_words)


class Risks(NamedTuple):
    """All that the guards ask about a patient. Each name comes with the words that gave it."""

    may_be_pregnant: bool = False
    facts: tuple[tuple[str, str], ...] = ()  # conditions, medicines, an age group, findings
    allergens: tuple[tuple[str, str], ...] = ()


class Alarm(NamedTuple):
    """A row of urgency.csv that holds, or a wording that names an emergency."""

    discriminator: str
    danger: str
    stops: bool  # or else it is only mentioned
    words: str


@dataclass(frozen=True)
class Case:
    reading: Reading  # of the text alone
    mentions: tuple[Mention, ...]  # after the corrections
    findings: tuple[Finding, ...]
    patient: Patient
    risks: Risks
    named: Mapping[str, str]  # the words for each of the patient's conditions and medicines
    alarms: tuple[Alarm, ...]
    conflicts: tuple[str, ...]  # between the text and the corrections, as sentences
    unread: tuple[str, ...]

    @property
    def present(self) -> list[Finding]:
        return [one for one in self.findings if one.status is Status.PRESENT]
