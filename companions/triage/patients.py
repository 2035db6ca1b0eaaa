"""What triage takes from the reading of a patient: who may go to a specialty, what is denied, and where words end."""

from collections.abc import Sequence

from fangji.clinic.case import Case
from fangji.companions.triage.descriptions import label_key
from fangji.companions.triage.models.words import is_chinese
from fangji.normalization_rules.registry import SPECIALTIES
from fangji.normalization_rules.rulebook import RuleSource, open_rulebook
from fangji.normalization_rules.symptoms.spans import Status

ADULT_FROM = 18  # years: a children's department takes the young for longer than a child's doses apply


class Limits:
    def __init__(self, rules: RuleSource) -> None:
        self._only = {label_key(row["word"]): row["only"] for row in open_rulebook(rules).in_force(SPECIALTIES)}

    def only(self, label: str) -> str:
        """child, female or male, or "" for a specialty that takes anyone."""
        return next((only for word, only in self._only.items() if word in label_key(label)), "")

    def allow(self, label: str, case: Case) -> bool:
        """What the text leaves open rules nothing out."""
        only, patient = self.only(label), case.patient
        if only != "child":
            return not only or patient.sex in (only, "unknown")
        if patient.age is not None:
            return patient.age < ADULT_FROM
        return patient.child or not any(one.name in ("adult", "pregnant") for one in case.mentions)


def without_denied(case: Case) -> str:
    text = case.reading.text.written
    for words in {one.words for one in case.mentions if one.status is Status.DENIED}:
        text = text.replace(words, " ", 1)
    return text


def as_words(tokens: Sequence[str], case: Case) -> list[str]:
    """The models read Chinese in pairs of characters. A pair is shown as the word that holds it, and 嗽咳 is none."""
    text = case.reading.text
    spans = [(one.start, one.end) for one in case.mentions if one.end]
    spans += [(at := text.plain.find(words), at + len(words)) for words in case.unread if words in text.plain]
    shown = []
    for token in tokens:
        holding = [text.plain[start:end] for start, end in spans if token in text.plain[start:end]]
        shown += [min(holding, key=len)] if holding and is_chinese(token) else [] if is_chinese(token) else [token]
    return list(dict.fromkeys(shown)) or list(tokens[:1])
