"""What a patient is allergic to: the herbs named beside a word for an allergy."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ahocorasick_rs import AhoCorasick, MatchKind

from fangji.clinic.patient_words import ANY_ALLERGY
from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.symptoms.spans import Mention, Status
from fangji.normalization_rules.symptoms.text import Text

_CLAUSE = re.compile(r"[^,。;!?\n]+")
_ITEM = re.compile(r"[^\W对和及与或跟吃服用]+")
LONGEST_NOTE = 30  # characters of a clause that names no herb
LONGEST_LEAD = 2  # characters before the word for an allergy, in a clause that names no allergen: 就过敏了


class Allergies:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def read(self, text: Text, mentions: Sequence[Mention]) -> Iterator[tuple[str, str, bool]]:
        """Each allergen, the words that name it, and whether it is an herb. An old allergy counts."""
        cues = [one for one in mentions if one.name == ANY_ALLERGY and one.status not in (Status.DENIED, Status.OTHER)]
        clauses = list(_CLAUSE.finditer(text.plain)) if cues else []
        for at, clause in enumerate(clauses):
            own = [cue for cue in cues if clause.start() <= cue.start < clause.end()]
            if not own:
                continue
            first, last = self._reach(clauses, at, own[0])
            words = text.quote(clauses[first].start(), clauses[last].end())
            parts = [self._without(part, own) for part in clauses[first : last + 1]]
            herbs = dict.fromkeys(herb for part in parts for herb in self._herbs_in(part))
            yield from ((herb, words, True) for herb in herbs)
            if not herbs and any(cue.status is not Status.DOUBTFUL for cue in own):
                yield words[:LONGEST_NOTE], words, False

    def _reach(self, clauses: Sequence[re.Match[str]], at: int, cue: Mention) -> tuple[int, int]:
        """The first and last clause of the list: 对黄芪，当归过敏; 过敏史：黄芪，当归; 吃了黄芪，过敏了."""
        first = last = at
        if at and cue.start - clauses[at].start() <= LONGEST_LEAD and not any(self._herbs_in(clauses[at][0])):
            first -= any(self._herbs_in(clauses[at - 1][0]))
        while first and self._is_only_herbs(clauses[first - 1][0]):
            first -= 1
        while last + 1 < len(clauses) and self._is_only_herbs(clauses[last + 1][0]):
            last += 1
        return first, last

    def _without(self, clause: re.Match[str], cues: Sequence[Mention]) -> str:
        text = clause[0]
        for cue in cues:
            text = text.replace(clause.string[cue.start : cue.end], "、")
        return text

    def _is_only_herbs(self, clause: str) -> bool:
        items = _ITEM.findall(clause)
        return bool(items) and all(self._rules.resolve(item[:20]) for item in items)

    def _herbs_in(self, clause: str) -> Iterator[str]:
        """A name of one character counts only as a whole item: 对姜过敏."""
        for name in [*self._finder.find_matches_as_strings(clause), *_ITEM.findall(clause)]:
            if found := self._rules.resolve(name[:20]):
                yield from found.herbs

    @cached_property
    def _finder(self) -> AhoCorasick:
        return AhoCorasick([name for name in self._rules.spellings() if len(name) > 1], MatchKind.LeftmostLongest)
