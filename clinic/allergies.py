"""What a patient is allergic to: the herbs named beside a word for an allergy."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

from fangji.clinic.herb_names import HerbNames
from fangji.clinic.patient_words import ALLERGY_WORDS, ANY_ALLERGY
from fangji.normalization_rules.symptoms.spans import Mention, Status
from fangji.normalization_rules.symptoms.text import Text

_CLAUSE = re.compile(r"[^,。;!?\n]+")
LONGEST_NOTE = 30  # characters of a clause that names no herb
LONGEST_LEAD = 2  # characters before the word for an allergy, in a clause that names no allergen: 就过敏了


class Allergies:
    def __init__(self, names: HerbNames) -> None:
        self._names = names

    def read(self, text: Text, mentions: Sequence[Mention]) -> Iterator[tuple[str, str, bool]]:
        """Each allergen, the words that name it, and whether it is an herb. An old allergy counts, and a relative's."""
        cues = [one for one in mentions if one.name in ALLERGY_WORDS and one.status is not Status.DENIED]
        letters = list(text.plain if cues else "")
        for one in mentions if cues else ():  # 荨麻疹 names no 荨麻
            if one.name == ANY_ALLERGY or one.kind in ("symptom", "disease"):
                letters[one.start : one.end] = "、" * (one.end - one.start)
        clauses = list(_CLAUSE.finditer("".join(letters)))
        starts = [clause.start() for clause in clauses]
        for at, own in groupby(cues, key=lambda cue: bisect_right(starts, cue.start) - 1):
            told = [cue for cue in own if cue.name == ANY_ALLERGY]
            first, last = self._reach(clauses, at, told)
            words = text.quote(clauses[first].start(), clauses[last].end())
            herbs = dict.fromkeys(herb for part in clauses[first : last + 1] for herb in self._names.within(part[0]))
            yield from ((herb, words, True) for herb in herbs)
            if not herbs and any(cue.status in (Status.PRESENT, Status.PAST) for cue in told):
                yield words[:LONGEST_NOTE], words, False

    def _reach(self, clauses: Sequence[re.Match[str]], at: int, told: Sequence[Mention]) -> tuple[int, int]:
        """The first and last clause of the list: 对黄芪，当归过敏; 过敏史：黄芪，当归; 吃了黄芪，过敏了."""
        first = last = at
        is_bare = bool(told) and told[0].start - clauses[at].start() <= LONGEST_LEAD
        if at and is_bare and not any(self._names.within(clauses[at][0])):
            first -= any(self._names.within(clauses[at - 1][0]))
        while first and self._names.are_all_of(clauses[first - 1][0]):
            first -= 1
        while last + 1 < len(clauses) and self._names.are_all_of(clauses[last + 1][0]):
            last += 1
        return first, last
