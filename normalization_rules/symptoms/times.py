"""When each finding held, from the sections of a note and from its words of time.

A date alone makes nothing past, since 3年前出现头晕 tells when a complaint began. A dated finding is past once the text
goes on to tell how things are now: 刻下 outranks the history before it.
"""

import re
from collections.abc import Callable, Collection, Iterable

from fangji.normalization_rules.symptoms.cues import Cue, Passage
from fangji.normalization_rules.symptoms.spans import Span, Status, Time

SECTIONS = ("complaint-section", "history-section", "past-section", "family-section", "now-section")
_DATES = ("past", "long-ago", "earlier", "days-ago", "lately", "today", "now")
_PRESENT_DAY = ("days-ago", "lately", "today", "now", "now-section")
# Each with the kinds of span that are the patient's own, of today, even there.
_SHORT_SECTIONS = {
    "past-section": ("tongue", "pulse"),
    "family-section": ("tongue", "pulse", "state", "value", "range", "medicine", "allergy"),
}
_FULL_STOP = re.compile("[。\n]")
LONGEST_SHORT_SECTION = 200  # characters
LONGEST_ONSET = 80  # characters over which one 出现 reaches
LONGEST_DURATION = 6  # a clause that only says how long: 胸闷，胸痛，已三年


def apply_times(passage: Passage) -> None:
    marks = passage.cues_of(*SECTIONS, *_DATES)
    if not marks and not passage.cues_of("lasting", "past-after"):
        return
    timeline = _Timeline(passage)
    heading, date, passed = None, None, 0
    for span in passage.spans:
        # A date within a wording, as in 左腿今天没劲, is its own.
        while passed < len(marks) and marks[passed].start < max([span.start, *(end for _, end in span.gaps)]):
            mark = marks[passed]
            heading, date = (mark, None) if mark.kind in SECTIONS else (heading, mark)
            passed += 1
        timeline.place(span, _section_at(span, heading, passage), date)


def _section_at(span: Span, heading: Cue | None, passage: Passage) -> str:
    """What is past or someone else's reaches only as far as is sure: notes go on with no heading after 家族史：无。"""
    if heading is None:
        return ""
    if heading.kind not in _SHORT_SECTIONS:
        return heading.kind
    is_far = span.start - heading.end > LONGEST_SHORT_SECTION
    if (
        is_far
        or span.kind in _SHORT_SECTIONS[heading.kind]
        or _FULL_STOP.search(passage.plain, heading.end + 2, span.start)
    ):
        return "history-section"
    between = passage.cues_in(heading.end - 1, span.start)
    is_empty = any(cue.kind.startswith("deni") and passage.clause(cue.start)[1] == cue.end for cue in between[:2])
    return "history-section" if is_empty or any(cue.kind in _PRESENT_DAY for cue in between) else heading.kind


def apply_changes(
    passage: Passage, denied_by: Callable[[Span], set[str]], with_implied: Callable[[Iterable[str]], set[str]]
) -> None:
    """A denial that speaks of now ends what was told before it: in 昨晚高烧，现在不烧了 the high fever is past."""
    no_longer = {cue.start for cue in passage.cues_of("no-longer")}
    ended = {name for span in passage.spans if span.is_current for name in denied_by(span)}
    for span in reversed(passage.spans):
        if span.end in no_longer:
            ended |= denied_by(span)
        if ended and not span.is_current and not ended.isdisjoint(with_implied([span.name])):
            _end(span)


class _Timeline:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        told = [span.start for span in passage.spans if span.name and span.kind != "value"]
        last_told = max(told, default=0)
        # 现在怎么办 tells nothing of the present, so it outranks nothing.
        present = [cue for cue in passage.cues_of(*_PRESENT_DAY) if cue.start < last_told or cue.kind in SECTIONS]
        self._last_present = max((cue.start for cue in present), default=-1)
        self._last_now_section = max((cue.start for cue in present if cue.kind == "now-section"), default=-1)
        self._clauses: dict[int, set[str]] = {}
        self._worsenings: dict[int, list[Cue]] = {}

    def place(self, span: Span, section: str, date: Cue | None) -> None:
        own = self._kinds_in_clause(span.start)
        is_same_clause = date is not None and date.start >= self._passage.clause(span.start)[0]
        is_same_sentence = date is not None and date.start >= self._passage.sentence(span.start)[0]
        is_outranked = span.start < self._last_now_section and section != "complaint-section"
        dated = date.kind if date and (is_same_sentence or is_outranked) else ""
        span.is_current = section == "now-section" or dated == "now"
        if section == "family-section":
            span.status, span.time = Status.OTHER, Time.LONG_AGO
        elif dated == "today" or ("today" in own and not is_same_clause):
            span.time = Time.TODAY
        elif section == "past-section" or self._is_called_history(span) or (dated == "past" and is_same_clause):
            span.time = Time.LONG_AGO
            _end(span)
        elif dated in ("past", "long-ago", "earlier") or (dated == "days-ago" and is_outranked):
            self._place_dated(span, dated, is_same_clause, is_outranked, own)
        elif dated == "days-ago" and "lasting" not in own:
            span.time = Time.EARLIER
        elif ("lasting" in own and "sudden" not in own) or self._is_followed_by_duration(span):
            span.time = Time.LASTING
        if span.time is Time.LASTING and any("today" in self._kinds_in_clause(cue.start) for cue in self._worse(span)):
            span.time = Time.TODAY

    def _place_dated(
        self, span: Span, dated: str, is_same_clause: bool, is_outranked: bool, own: Collection[str]
    ) -> None:
        if not is_same_clause and "sudden" in own and not is_outranked:
            return  # 三年前放过支架，突然胸痛
        if dated == "past" and span.start > self._last_present and "lasting" not in own:
            return  # 以前做过手术，胸口剧痛
        goes_on = "lasting" in own or bool(self._worse(span))
        span.time = Time.EARLIER
        if dated in ("past", "long-ago") or "lasting" in own:
            span.time = Time.LONG_AGO if is_same_clause and not goes_on else Time.LASTING
        has_ended = span.start < self._last_present and not goes_on and not self._has_onset(span, own)
        if has_ended or (is_outranked and "lasting" not in own):
            _end(span)

    def _has_onset(self, span: Span, own: Collection[str]) -> bool:
        """In 1月前出现胃痛，伴反酸 the date tells when both began."""
        start = max(self._passage.sentence(span.start)[0], span.start - LONGEST_ONSET)
        return "onset" in own or any(cue.kind == "onset" for cue in self._passage.cues_in(start, span.start))

    def _kinds_in_clause(self, at: int) -> set[str]:
        start, end = self._passage.clause(at)
        if start not in self._clauses:
            self._clauses[start] = {cue.kind for cue in self._passage.cues_in(start, end)}
        return self._clauses[start]

    def _worse(self, span: Span) -> list[Cue]:
        """The words after it, in its sentence, that say that it has come back or grown worse."""
        start, end = self._passage.sentence(span.start)
        if start not in self._worsenings:
            self._worsenings[start] = [cue for cue in self._passage.cues_in(start, end) if cue.kind == "worse"][-3:]
        return [cue for cue in self._worsenings[start] if cue.start >= span.end]

    def _is_called_history(self, span: Span) -> bool:
        after = self._passage.cues_in(span.end - 1, span.end + 2)
        return any(cue.kind == "past-after" for cue in after) and not self._worse(span)

    def _is_followed_by_duration(self, span: Span) -> bool:
        end = self._passage.clause(span.start)[1]
        for _ in range(2):
            start, end = self._passage.clause(end + 1)
            if start > self._passage.sentence(span.start)[1] or end - start > LONGEST_DURATION:
                return False
            if "lasting" in self._kinds_in_clause(start) and not self._passage.spans_in(start, end):
                return True
        return False


def _end(span: Span) -> None:
    """An old denial says nothing of today either."""
    if span.kind != "value" and span.status in (Status.PRESENT, Status.DOUBTFUL):
        span.status = Status.PAST
    span.is_current = False
