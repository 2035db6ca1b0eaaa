"""The small words of symptom_words.csv, which say what holds of the findings around them."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fangji.normalization_rules.registry import SYMPTOM_WORDS
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.spans import Span
from fangji.normalization_rules.symptoms.text import Text
from fangji.normalization_rules.symptoms.wordings import Matcher, folded, wordings

# These kinds only fill the room between other words, or are part of the lexicon. Every other kind is a cue.
_NO_CUES = ("filler", "joins", "part", "ordinary", "effect")
_ALSO_FINDINGS = ("self", "child", "relative", "family", "sudden", "today", "days-ago")  # 宝宝 is a person, and 小儿
_DENYING = (
    "denies",
    "denies-all",
    "denies-list",
    "denied-after",
    "resolved",
)  # these are spent once a span has any of their letters
_SENTENCE_END = re.compile(r"[。;!?\n]|\.(?!\d)")
_CLAUSE_END = re.compile(f",|{_SENTENCE_END.pattern}")

SmallWords = defaultdict[str, list[str]]  # folded wordings, by kind


def read_small_words(rulebook: Rulebook) -> SmallWords:
    """A word that a workspace gives a kind loses its built-in kinds."""
    rows = rulebook.in_force(SYMPTOM_WORDS, folded)
    own = {folded(word) for row in rows if not row.builtin for word in wordings(row, "word")}
    small: SmallWords = defaultdict(list)
    for row in rows:
        small[row["kind"]] += [
            word for word in map(folded, wordings(row, "word")) if word and not (row.builtin and word in own)
        ]
    return small


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


class Cue(NamedTuple):
    start: int
    end: int
    kind: str


class Cues:
    def __init__(self, small: SmallWords) -> None:
        kinds: defaultdict[str, list[str]] = defaultdict(list)
        for kind, words in small.items():
            for word in () if kind in _NO_CUES else words:
                kinds[word].append(kind)
        self._words, self._kinds = list(kinds), list(kinds.values())
        self._matcher = Matcher(self._words)

    def find(self, text: Text, spans: Sequence[Span]) -> list[Cue]:
        """In order, and the longest of those that overlap. The 无 of 无汗 is part of a finding, and so is no cue."""
        matches = list(self._matcher.find(text.plain, text.spaces))
        if not matches:
            return []
        in_any_span = own_letters(spans, len(text.plain))
        in_ordinary = own_letters((span for span in spans if not span.kind), len(text.plain))
        in_value = own_letters((span for span in spans if span.kind in ("", "value")), len(text.plain))
        taken_for = dict.fromkeys(_ALSO_FINDINGS, in_ordinary) | {"lasting": in_value}  # 3个月 may be an age
        # Of two wordings for the same letters, the fuller counts: 20#年 is a date, though #年 is a duration.
        matches.sort(key=lambda match: (match.start, -match.end, -len(self._words[match.wording])))
        cues: list[Cue] = []
        for start, end, wording, gaps, _ in matches:
            end = gaps[0][0] if gaps and gaps[0][0] > start else end  # 替…问 leaves 我爸 to be found
            # 没有 before a space may deny what precedes it, and what follows.
            is_free = not cues or start >= cues[-1].end or cues[-1] == (start, end, "denied-after")
            for kind in self._kinds[wording] if is_free else ():
                taken = taken_for.get(kind, in_any_span)[start:end]
                if not (any(taken) if kind in _DENYING else all(taken)):
                    cues.append(Cue(start, end, kind))
        return cues


def own_letters(spans: Iterable[Span], length: int) -> bytearray:
    """For each place, whether it belongs to the wording of a span."""
    taken = bytearray(length)
    for span in spans:
        edges = [span.start, *(edge for gap in span.gaps for edge in gap), span.end]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            taken[start:end] = b"\1" * (end - start)
    return taken


class Passage:
    """A text with its spans and cues, both in order, and its clauses and sentences."""

    def __init__(self, text: Text, spans: Sequence[Span], cues: Sequence[Cue]) -> None:
        self.text, self.plain, self.spans, self.cues = text, text.plain, spans, cues
        self._span_starts, self._cue_starts = [span.start for span in spans], [cue.start for cue in cues]
        self._sentence_ends = [-1, *(end.start() for end in _SENTENCE_END.finditer(self.plain)), len(self.plain)]
        self._clause_ends = [-1, *(end.start() for end in _CLAUSE_END.finditer(self.plain)), len(self.plain)]

    def clause(self, at: int) -> tuple[int, int]:
        return _around(self._clause_ends, at)

    def sentence(self, at: int) -> tuple[int, int]:
        return _around(self._sentence_ends, at)

    def spans_in(self, start: int, end: int) -> Sequence[Span]:
        """Those that begin there."""
        return self.spans[bisect_left(self._span_starts, start) : bisect_left(self._span_starts, end)]

    def cues_in(self, start: int, end: int) -> Sequence[Cue]:
        return self.cues[bisect_left(self._cue_starts, start) : bisect_left(self._cue_starts, end)]

    def cues_of(self, *kinds: str) -> list[Cue]:
        return [cue for cue in self.cues if cue.kind in kinds]


def _around(ends: Sequence[int], at: int) -> tuple[int, int]:
    after = min(bisect_right(ends, at - 1, 1), len(ends) - 1)
    return ends[after - 1] + 1, ends[after]
