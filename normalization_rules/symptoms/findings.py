"""The one reader of a patient: it finds spans in a text, and then decides what holds of each.

Cleaning, studies and every tool that takes a patient read through `Findings`. Its method is that of ConText (Harkema
and others, 2009): small words mark the spans within their reach as denied, past, doubtful or someone else's.

    spans    lexicon.py (findings), values.py (ages and measurements), and any that the caller has found
    status   denials.py, then times.py, then people.py; cues.py finds their small words
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from fangji.normalization_rules.registry import SYMPTOMS
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.normalization_rules.symptoms.cues import Cue, Cues, Passage, any_of, own_letters, read_small_words
from fangji.normalization_rules.symptoms.denials import Denials
from fangji.normalization_rules.symptoms.lexicon import NORMAL, Lexicon
from fangji.normalization_rules.symptoms.people import apply_people
from fangji.normalization_rules.symptoms.spans import Mention, Span, Status
from fangji.normalization_rules.symptoms.text import Text, plain
from fangji.normalization_rules.symptoms.times import apply_changes, apply_times
from fangji.normalization_rules.symptoms.values import Values

_PHRASE = re.compile(r"[^\W\d_a-zA-Z]+")
SHORTEST_UNKNOWN, LONGEST_UNKNOWN = 2, 8  # of a phrase for the annotators' queue
SHORTEST_LEFT_OVER = 3  # of unread words beside others that were read
# Of two mentions of one finding, the one that comes first here counts.
_PRECEDENCE = (Status.PRESENT, Status.DOUBTFUL, Status.DENIED, Status.PAST, Status.OTHER)


class Finding(NamedTuple):
    finding: str
    status: Status
    words: str  # as the text has them

    @property
    def denied(self) -> bool:
        """The text says that the patient does not have it now."""
        return self.status not in (Status.PRESENT, Status.DOUBTFUL)

    def stored(self) -> dict[str, object]:
        """As a version's table of symptoms has it."""
        return {"finding": self.finding, "denied": self.denied, "words": self.words}


@dataclass(frozen=True)
class Reading:
    text: Text
    mentions: list[Mention]  # in the text's order
    cues: list[Cue]
    understood: list[tuple[int, int]]  # the stretches of all spans and cues
    is_patient_clear: bool  # if not, a sex or an age may be someone else's


class Findings:
    def __init__(self, rulebook: Rulebook, further: Iterable[tuple[str, str]] = ()) -> None:
        """`further` has more small words, each with its kind."""
        small = read_small_words(rulebook)
        for word, kind in further:
            small[kind].append(word)
        self._lexicon = lexicon = Lexicon(rulebook, small)
        self.values, self._cues, self._denials = Values(rulebook), Cues(small), Denials(small)
        self._small = re.compile(any_of([*small["filler"], *small["joins"], *small["part"]]))
        self.kinds = {name: kind for name, kind in lexicon.kinds.items() if kind != NORMAL}
        self.implies, self.opposes = lexicon.implies, lexicon.opposes
        self.words = {name: lexicon.words[name] for name in self.kinds}
        self.meant_by = lexicon.meant_by

    def read(self, text: str) -> list[Finding]:
        """The findings in the text's order, each once."""
        return self.merged(self.reading(Text(text)).mentions)

    def read_all(self, text: str) -> tuple[list[Finding], list[str]]:
        """The findings, and the short phrases that hold none."""
        reading = self.reading(Text(text))
        covered = {at for one in reading.mentions if one.name in self.kinds for at in range(one.start, one.end)}
        unknown = [
            reading.text.quote(start, end)
            for start, end in _phrases(reading.text.plain, reading.text.spaces)
            if SHORTEST_UNKNOWN <= end - start <= LONGEST_UNKNOWN and covered.isdisjoint(range(start, end))
        ]
        return self.merged(reading.mentions), list(dict.fromkeys(unknown))

    def reading(self, text: Text, further: Sequence[Span] = ()) -> Reading:
        """Every mention, with what holds of it.

        `further` are spans that the caller has found. They may overlap ours, and one without a name cancels the others
        and the values that it touches.
        """
        words, others = self._lexicon.find(text), [*self._values(text), *further]
        if further:
            cancelled = own_letters((span for span in further if not span.name), len(text.plain))
            others = [span for span in others if not span.name or not any(cancelled[span.start : span.end])]
            findings = {edge: span for span in words if span.name for edge in range(span.start, span.end)}
            others = [span for span in others if not _joins_two(span, findings)]
            others = [span for span in others if not self._takes_a_denial(span, findings, text)]
        spans = sorted([*words, *others], key=lambda span: span.start)
        cues: list[Cue] = self._cues.find(text, spans) if spans else []
        is_clear = True
        if cues:
            passage = Passage(text, spans, cues)
            _drop_test_results(passage)
            self._denials.apply(passage)
            apply_times(passage)
            is_clear = apply_people(passage)
            apply_changes(passage, self._denied_by, self.with_implied)
        mentions = [mention for span in spans if span.name for mention in self._mentions(span, text)]
        return Reading(text, mentions, cues, [(one.start, one.end) for part in (spans, cues) for one in part], is_clear)

    def merged(self, mentions: Iterable[Mention]) -> list[Finding]:
        """Each finding once. One that is both denied and present is present."""
        found: dict[str, Mention] = {}
        for mention in mentions:
            if mention.name in self.kinds and mention.kind != "sign":
                found[mention.name] = min(found.get(mention.name, mention), mention, key=_rank)
        return [Finding(name, mention.status, mention.words) for name, mention in found.items()]

    def unread(self, reading: Reading) -> list[str]:
        """The Chinese words that no rule explains."""
        left = list(self._small.sub(lambda small: "\0" * len(small[0]), reading.text.plain))
        for start, end in reading.understood:
            left[start:end] = " " * (end - start)
        whole = set(_phrases(reading.text.plain, reading.text.spaces))
        found = []
        for start, end in _phrases("".join(left).replace("\0", "的"), reading.text.spaces):
            length = end - start - left[start:end].count("\0")
            if length >= (SHORTEST_UNKNOWN if (start, end) in whole else SHORTEST_LEFT_OVER):
                found.append(reading.text.quote(start, end))
        return list(dict.fromkeys(found))

    def affirms(self, written: str, word: str) -> bool:
        """Whether the text holds this word, a finding or not, somewhere that it is not denied."""
        text, wanted = Text(written), plain(word)
        starts = [found.start() for found in re.finditer(re.escape(wanted), text.plain)]
        mentions = self.reading(text, [Span(start, start + len(wanted), wanted, "word") for start in starts]).mentions
        return any(one.kind == "word" and one.status in (Status.PRESENT, Status.DOUBTFUL) for one in mentions)

    def with_implied(self, names: Iterable[str]) -> set[str]:
        """头胀痛 is also 头痛."""
        found: set[str] = set()
        waiting = set(names)
        while waiting := waiting - found:
            found |= waiting
            waiting = {broader for name in waiting for broader in self.implies.get(name, ())}
        return found

    def _takes_a_denial(self, span: Span, findings: Mapping[int, Span], text: Text) -> bool:
        """Whether a wording is only a denial and the start of a longer finding: 没有呼吸 in 没有呼吸困难."""
        cut = findings.get(span.end - 1)
        return cut is not None and cut.end > span.end and text.plain[span.start : cut.start] in self._lexicon.denials

    def _denied_by(self, span: Span) -> set[str]:
        """The findings that a span denies. A normal sign denies what it opposes."""
        if span.kind == NORMAL:
            return self.opposes[span.name] if span.status is Status.PRESENT else set()
        return {span.name} if span.status is Status.DENIED else set()

    def _values(self, text: Text) -> Iterator[Span]:
        """Each value, and what its ranges mean."""
        for span in self.values.find(text):
            yield span
            for name in self.values.meanings(span.name, span.value or 0):
                yield replace(span, name=name, kind=self._lexicon.kinds.get(name, "range"))

    def _mentions(self, span: Span, text: Text) -> Iterator[Mention]:
        start = span.denial if span.denial is not None and span.status is Status.DENIED else span.start
        words = text.quote(start, span.end)
        mention = Mention(span.name, span.kind, span.status, words, span.time, span.value, start, span.end)
        if span.kind != NORMAL:
            yield mention
        elif span.status is Status.PRESENT:
            for name in sorted(self.opposes[span.name]):
                yield mention._replace(name=name, kind=self.kinds[name], status=Status.DENIED)


def _drop_test_results(passage: Passage) -> None:
    """What a scan shows is no complaint: CT示多发结节 gives no 肿块. A disease that it names stays."""
    for cue in passage.cues_of("test-result"):
        for span in passage.spans_in(cue.end, passage.clause(cue.start)[1]):
            span.name = "" if span.kind == "symptom" else span.name


def _joins_two(span: Span, findings: Mapping[int, Span]) -> bool:
    """Whether a wording with a gap only takes the start of one finding and the end of another: 胸…痛 in 胸闷头痛."""
    first, last = findings.get(span.start), findings.get(span.end - 1)
    if not span.gaps or span.kind != "sign" or first is None or last is None:
        return False
    return first.end <= last.start < span.gaps[-1][1]


def _rank(mention: Mention) -> int:
    return _PRECEDENCE.index(mention.status)


def _phrases(text: str, spaces: set[int]) -> Iterator[tuple[int, int]]:
    for phrase in _PHRASE.finditer(text):
        cuts = [phrase.start(), *(at for at in range(phrase.start() + 1, phrase.end()) if at in spaces), phrase.end()]
        yield from pairwise(cuts)


def load_findings(source: RuleSource = None) -> Findings:
    return _load(open_rulebook(source).part_for(SYMPTOMS))


_load = lru_cache(maxsize=2)(Findings)
