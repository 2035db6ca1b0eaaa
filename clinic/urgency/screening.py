"""Whether a case may be an emergency. If a row of urgency.csv or the classifier says so, it gets no herbs."""

from dataclasses import dataclass

from fangji.clinic.case import Case, is_examined
from fangji.clinic.urgency.classifier import classify
from fangji.clinic.urgency.dangers import rule_out
from fangji.normalization_rules.symptoms.findings import Findings
from fangji.plumbing.messages import Message

# The classifier's log odds from which it stops an answer. They were chosen on dev.
THRESHOLD, THRESHOLD_IF_EXAMINED, THRESHOLD_IN_ENGLISH = -0.75, 0.5, -0.25
LONGEST_QUOTE = 40
EMERGENCY_REFUSAL = Message(
    "this may be an emergency, which herbs must not delay. A practitioner who has ruled it out can confirm that "
    "(--despite-urgent)."
)


@dataclass(frozen=True)
class RedFlag:
    kind: str  # the danger
    words: str
    rule_out: str  # what must be ruled out, as a phrase
    rule: str  # the discriminator of urgency.csv, or `classifier`
    emergency: bool = True  # every flag stops the answer


@dataclass(frozen=True)
class Urgency:
    flags: tuple[RedFlag, ...] = ()
    rule_out: tuple[str, ...] = ()  # a sentence for each flag, then for each complaint that can have a dangerous cause

    @property
    def notice(self) -> str:
        if not self.flags:
            return ""
        return Message(
            "This may be an emergency ({words}): get medical help now, or call your emergency number (120 in China).",
            words="、".join(dict.fromkeys(part for flag in self.flags for part in flag.words.split("、"))),
        )


def screen(case: Case, findings: Findings) -> Urgency:
    flags: dict[str, RedFlag] = {}
    for alarm in (alarm for alarm in case.alarms if alarm.stops):
        flags.setdefault(alarm.danger, RedFlag(alarm.danger, alarm.words, rule_out(alarm.danger), alarm.discriminator))
    if not flags:
        odds, danger, words = classify(case, findings)
        if odds > _threshold(case):
            flags[danger] = RedFlag(danger, words[:LONGEST_QUOTE], rule_out(danger), "classifier")
    words_for = {danger: flag.words for danger, flag in flags.items()}
    for alarm in case.alarms:
        words_for.setdefault(alarm.danger, alarm.words)
    lines = (
        Message("Rule out {danger} ({words}).", danger=rule_out(key), words=words) for key, words in words_for.items()
    )
    return Urgency(tuple(flags.values()), tuple(lines))


def _threshold(case: Case) -> float:
    if is_examined(case.mentions):
        return THRESHOLD_IF_EXAMINED
    return THRESHOLD if any(letter >= "\u3400" for letter in case.reading.text.plain) else THRESHOLD_IN_ENGLISH
