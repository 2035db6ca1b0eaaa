"""The wordings of patient_words.csv, as further spans for the reader: who the patient is, and signs of danger."""

from fangji.normalization_rules.registry import PATIENT_WORDS
from fangji.normalization_rules.rule_tables import RuleFault, RuleRow, raise_faults
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.spans import Span
from fangji.normalization_rules.symptoms.text import Text
from fangji.normalization_rules.symptoms.wordings import Matcher, folded_all, wordings

# The meanings that the code acts on. Those of the other kinds are free.
STATES = ("pregnant", "may-be-pregnant", "not-pregnant", "no-pregnancy-now", "male", "female", "child", "adult")
ALLERGY_WORDS = ANY_ALLERGY, REACTION = "allergy", "reaction"  # a reaction is an allergy only beside an herb's name
_CONDITION_KINDS = ("condition", "medicine", "allergy")

# What the rows that earlier releases stored mean today. Every flag now stops an answer by itself.
_FORMER_KINDS = {"red-flag": "emergency", "danger": "emergency"}
_FORMER_ROWS = {
    ("sign", "bleeding-or-pain"): ("sign", "腹痛"),
    ("sign", "severe-pain"): ("sign", "剧烈疼痛"),
    ("context", "harmless"): ("harmless", ""),
    ("context", "grave"): ("sign", "起病急"),
}
_FORMER_CUES = {
    "denial": "denies-all",
    "denied": "denied-after",
    "doubt": "doubt",
    "past": "past",
    "chronic": "lasting",
    "now": "today",
    "relative": "family",
    "someone-else": "relative",
    "speaker": "self",
}


class PatientWords:
    def __init__(self, rulebook: Rulebook) -> None:
        self.cues: list[tuple[str, str]] = []  # small words that a workspace keeps here, each with its kind
        self.kinds: dict[str, str] = {}  # of each meaning
        entries: list[tuple[str, str, str]] = []
        for row in rulebook.rows(PATIENT_WORDS):
            kind, means = _meaning(row)
            written = list(filter(None, folded_all(wordings(row))))
            if kind == "context":
                self.cues += [(word, _FORMER_CUES[means]) for word in written]
            else:
                entries += [(word, kind, "" if kind == "harmless" else means) for word in written]
                self.kinds |= {} if kind in ("harmless", "emergency") else {means: kind}
        self.conditions = {
            name: kind for name, kind in self.kinds.items() if kind in _CONDITION_KINDS and name not in ALLERGY_WORDS
        }
        self._meanings = [(kind, means) for _, kind, means in entries]
        self._matcher = Matcher([word for word, _, _ in entries])

    def find(self, text: Text) -> list[Span]:
        """Of the wordings for one meaning that overlap, only the first and shortest. A harmless one has no name."""
        spans: list[Span] = []
        ends: dict[tuple[str, str], int] = {}
        for start, end, wording, gaps, _ in sorted(self._matcher.find(text.plain, text.spaces)):
            kind, means = meaning = self._meanings[wording]
            if not means or start >= ends.get(meaning, 0):
                ends[meaning] = end
                spans.append(Span(start, end, means, kind if means else "", gaps))
        return spans


def _meaning(row: RuleRow) -> tuple[str, str]:
    kind, means = _FORMER_ROWS.get((row["kind"], row["means"]), (row["kind"], row["means"]))
    if kind == "state" and means not in STATES:
        raise_faults([RuleFault(row.where, f"a state means one of {', '.join(STATES)}.")])
    if kind == "context" and means not in _FORMER_CUES:
        raise_faults([RuleFault(row.where, "a word of context belongs in symptom_words.csv.")])
    return _FORMER_KINDS.get(kind, kind), means
