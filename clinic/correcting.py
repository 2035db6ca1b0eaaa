"""Lays the user's corrections over the mentions that were read."""

import re
from collections.abc import Callable, Iterator, Sequence

from fangji.clinic.case import Corrections
from fangji.clinic.patient_words import PatientWords
from fangji.clinic.person import CHILDHOOD, OLD_AGE, PREGNANCY
from fangji.normalization_rules.symptoms.findings import Findings
from fangji.normalization_rules.symptoms.spans import Mention, Status, Time
from fangji.normalization_rules.symptoms.text import plain
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

MOST_CORRECTIONS, LONGEST_CORRECTION = 200, 100
# Each fact about the person, with the names of all the mentions that tell it.
FACTS = {
    "age": ("age", "child", CHILDHOOD, OLD_AGE),
    "sex": ("male", "female"),
    "pregnancy": ("pregnant", "may-be-pregnant", "not-pregnant", "no-pregnancy-now", "pregnancy weeks", PREGNANCY),
}
_FACT_WORDS = {"年龄": "age", "性别": "sex", "gender": "sex"}


class Corrector:
    """`read` gives the mentions in a text."""

    def __init__(self, findings: Findings, words: PatientWords, read: Callable[[str], list[Mention]]) -> None:
        self._findings, self._kinds, self._read = findings, words.kinds, read
        self._known = words.conditions

    def corrected(self, mentions: Sequence[Mention], given: Corrections, without: Sequence[str]) -> list[Mention]:
        terms = [*given.conditions, *given.without, *given.findings, *given.denied, *given.allergies]
        if len(terms) > MOST_CORRECTIONS or any(len(term) > LONGEST_CORRECTION for term in terms):
            raise UserError(f"Give at most {MOST_CORRECTIONS} corrections, each of up to {LONGEST_CORRECTION} letters.")
        kept = list(mentions)
        for term in without:
            kept = self._without(kept, term)
        present = {name: term for term in given.findings for name in self._finding_names(term)}
        denied = {name: term for term in given.denied for name in self._finding_names(term)}
        if both := sorted(denied.keys() & self._findings.with_implied(present)):
            raise UserError(Message("{finding} is given as both present and denied: keep one.", finding=both[0]))
        # To deny 头痛 is to deny 头胀痛 too.
        overruled = [one for one in kept if not denied.keys().isdisjoint(self._findings.with_implied([one.name]))]
        kept = [one for one in _less(kept, overruled, self._findings) if one.name not in present]
        for status, names in ((Status.PRESENT, present), (Status.DENIED, denied)):
            kept += [Mention(name, self._findings.kinds[name], status, name, Time.TODAY) for name in names]
        return kept + [mention for term in given.conditions for mention in self._conditions(term)]

    def _without(self, mentions: list[Mention], term: str) -> list[Mention]:
        word = _spelling(term)
        names = {name for name in (*self._kinds, *(one.name for one in mentions)) if _spelling(name) == word}
        quoted = [one for one in mentions if _spelling(one.words) == word]
        if not names and any(one.kind == "medicine" for one in quoted):  # one drug, and not all of its class
            return _less(mentions, quoted, self._findings)
        names |= {one.name for one in quoted}
        names |= {fact for fact in FACTS if fact == _FACT_WORDS.get(word, word)}
        names = names or {*self._findings.meant_by(term), *(one.name for one in self._read(term))}
        if not names:
            raise UserError(
                Message(
                    "{term} is nothing that a case holds: name a finding, a condition, a medicine, an allergen, "
                    "or age, sex or pregnancy.",
                    term=term,
                )
            )
        # 痛经 tells the sex too, but whoever takes it out means the finding.
        if any(name in self._findings.kinds for name in names):
            names -= {*FACTS["sex"], "adult"}
        for fact, telling in FACTS.items():
            names |= set(telling) if fact in names or not names.isdisjoint(telling) else set()
        removed = [one for one in mentions if one.name in names]
        if names <= {*FACTS["sex"], "sex"}:
            return [one for one in mentions if one not in removed]
        return _less(mentions, removed, self._findings)

    def _finding_names(self, term: str) -> list[str]:
        names = self._findings.meant_by(term) or [one.finding for one in self._findings.read(term)]
        if not names:
            raise UserError(Message("{term} is no known finding: write it in clinical words.", term=term))
        return names

    def _conditions(self, listed: str) -> Iterator[Mention]:
        known = self._known
        for term in filter(None, map(str.strip, re.split("[、,，;；]", listed))):
            found = [name for name in known if _spelling(name) == _spelling(term)]
            if not (found := found or [one.name for one in self._read(term) if one.name in known]):
                raise UserError(
                    f"{term} is no known condition or medicine. A pregnancy and an allergy to an herb have their own "
                    f"options; else choose from {', '.join(known)}."
                )
            yield from (Mention(name, self._kinds[name], Status.PRESENT, Message(term), Time.TODAY) for name in found)


def _less(mentions: Sequence[Mention], removed: Sequence[Mention], findings: Findings) -> list[Mention]:
    """Without these, and without what else was read from their words. 脉弦细 keeps 脉细 when it loses 脉弦."""
    places = {at: one for one in removed for at in range(one.start, one.end)}

    def goes_too(mention: Mention) -> bool:
        sharing = (places[at] for at in range(mention.start, mention.end) if at in places)
        is_finding = mention.name in findings.kinds and mention.kind != "sign"
        return mention.name not in FACTS["sex"] and any(
            not (is_finding and other.name in findings.kinds and other.value is None) for other in sharing
        )

    gone = set(removed)
    return [one for one in mentions if one not in gone and not goes_too(one)]


def _spelling(name: str) -> str:
    return plain(name.replace("-", " ").replace("_", " ").strip())
