"""How far a denial, a doubt or a recovery reaches.

A denial reaches only across words that the reader understands. In 无双下肢浮肿、头痛 it passes a part of the body and a
list's comma, and denies both. In 没有大便、腹痛 it meets a word that it may belong to, so the pain is doubtful: not a
ground for a formula, but still one for an alarm.
"""

import re
from collections.abc import Iterator

from fangji.normalization_rules.symptoms.cues import Cue, Passage, SmallWords, any_of
from fangji.normalization_rules.symptoms.spans import Span, Status

LONGEST_REACH = 200  # characters; no list is longer, and a text with no punctuation stays quick
LONGEST_UNKNOWN, LONGEST_LATIN_UNKNOWN = 5, 40  # between a denial and what it may deny
_DENIALS = ("denies", "denies-all", "denies-list")
_STOPS = (*_DENIALS, "turn", "doubt", "now", "now-section")
# An English list goes on past its commas: no fever, chills or cough.
_LATIN_LIST = re.compile(r"(?:[a-z /-]{1,32},){1,9}(?:[a-z /-]{1,32} )?n?or [a-z /-]+")
_LATIN_ITEM = re.compile(r"(?:.*(?:,|/| n?or | and ))? ?(?:[a-z-]+ ){0,2}")


class Denials:
    def __init__(self, small: SmallWords) -> None:
        filler, joins, part = (any_of(small[kind]) for kind in ("filler", "joins", "part"))
        self._before_first = re.compile(f"(?>{filler}|{part}|[ :]){{0,8}}")
        self._between = re.compile(f"(?>{joins}|{part}|[、 /]){{0,8}}")
        self._joined = re.compile(f"(?:{joins})(?>{part}| ){{0,4}}")
        self._after_last = re.compile(f"(?>{filler}|{joins}|{part}|[ :]){{0,4}}")

    def apply(self, passage: Passage) -> None:
        for cue in passage.cues:
            if cue.kind in _DENIALS:
                self._deny_after(cue, passage)
            elif cue.kind == "denied-after":
                _mark(self._listed_before(cue, passage), Status.DENIED)
            elif cue.kind == "resolved":
                _mark(self._last_before(cue, passage), Status.PAST)
            elif cue.kind == "resolved-all":
                _mark(_episode_before(cue, passage), Status.PAST)
        for cue in passage.cues_of("doubt", "doubt-after"):
            for span in self._doubted(cue, passage):
                span.status = Status.DOUBTFUL

    def _deny_after(self, cue: Cue, passage: Passage) -> None:
        text, limit = passage.plain, _limit(cue, passage)
        # Where a list's comma stands before the denial too, it is only this writer's comma: 头晕、无发热、胸痛.
        takes_a_list, is_an_item = cue.kind != "denies", text[cue.start - 1 : cue.start] == "、"
        at, status, is_first = cue.end, Status.DENIED, True
        for start, span in _following(cue, passage, limit):
            gap = text[at:start]
            starts_anew = text[start] in "无不没" or (not gap and start in passage.text.spaces)
            if start < at:
                pass  # another reading of the words just denied
            elif is_first and self._before_first.fullmatch(gap):
                pass
            elif (starts_anew and not is_first) or (is_an_item and "、" in gap):
                break
            elif not is_first and self._goes_on(gap, span, takes_a_list):
                pass
            elif takes_a_list and _is_latin(text[cue.start]) and len(gap) <= LONGEST_LATIN_UNKNOWN:
                status = status if _LATIN_ITEM.fullmatch(gap) else Status.DOUBTFUL
            elif takes_a_list and len(gap) <= LONGEST_UNKNOWN and (is_first or "、" in gap):
                status = Status.DOUBTFUL
            else:
                break
            if span.status is Status.PRESENT:
                span.status = status
                span.denial = cue.start if at == cue.end <= span.start or span.start == cue.end else None
            at, is_first = max(at, span.end), is_first and not span.name

    def _goes_on(self, gap: str, span: Span, takes_a_list: bool) -> bool:
        if takes_a_list:
            return bool(self._between.fullmatch(gap))
        is_second_half = not gap and span.end - span.start == 1  # 不觉痛痒
        return is_second_half or bool(self._joined.fullmatch(gap))

    def _last_before(self, cue: Cue, passage: Passage) -> list[Span]:
        """The spans that end right before the cue, or around it."""
        before = passage.spans_in(max(passage.clause(cue.start)[0], cue.start - LONGEST_REACH), cue.start)
        return [
            span
            for span in before
            if span.end > cue.start or self._after_last.fullmatch(passage.plain, span.end, cue.start)
        ]

    def _listed_before(self, cue: Cue, passage: Passage) -> list[Span]:
        """恶心呕吐没有 denies both. In 发热、咳嗽(-) the comma may part two entries, so it stops there."""
        listed = self._last_before(cue, passage)
        at = min((span.start for span in listed), default=0)
        for span in reversed(passage.spans_in(max(passage.clause(cue.start)[0], at - LONGEST_REACH), at)):
            gap = passage.plain[span.end : at]
            if at in passage.text.spaces or (gap and not self._joined.fullmatch(gap)):
                break
            listed.append(span)
            at = span.start
        return listed

    def _doubted(self, cue: Cue, passage: Passage) -> list[Span]:
        if cue.kind == "doubt-after":
            return self._last_before(cue, passage)
        end = min(passage.clause(cue.start)[1], cue.end + LONGEST_REACH)
        end = min([end, *(space for space in passage.text.spaces if cue.end < space < end)])
        return [span for _, span in _following(cue, passage, end)]


def _limit(cue: Cue, passage: Passage) -> int:
    """Where a denial's clause ends, or the next word that turns it."""
    end = passage.clause(cue.start)[1]
    if cue.kind == "denies-list":
        end = passage.sentence(cue.start)[1]
    elif listed := _LATIN_LIST.match(passage.plain, cue.end):
        end = max(end, listed.end())
    end = min(end, cue.end + LONGEST_REACH)
    stops = (other for other in passage.cues_in(cue.end, end) if other.kind in _STOPS)
    return next((stop.start for stop in stops if stop.start > cue.end or stop.kind != "turn"), end)


def _following(cue: Cue, passage: Passage, limit: int) -> Iterator[tuple[int, Span]]:
    """The spans after a cue, each with where it begins for that cue: 胸口没有疼痛 holds the denial within it."""
    for span in passage.spans_in(cue.start - LONGEST_LATIN_UNKNOWN, cue.start):
        yield from ((end, span) for start, end in span.gaps if start <= cue.start and cue.end <= end)
    yield from ((span.start, span) for span in passage.spans_in(cue.end, limit) if span.name)


def _episode_before(cue: Cue, passage: Passage) -> list[Span]:
    """What 都好了 is said of: the findings of its own clause, or else those of the clause before."""
    start = passage.clause(cue.start)[0]
    if own := [span for span in passage.spans_in(start, cue.start) if span.name]:
        return own
    start = passage.clause(max(start - 1, 0))[0]
    dated = [other.start for other in passage.cues_in(passage.sentence(start)[0], start) if other.kind == "earlier"]
    return list(passage.spans_in(dated[-1] if dated else start, cue.start))


def _mark(spans: list[Span], status: Status) -> None:
    for span in spans:
        if span.status is Status.PRESENT:
            span.status = status


def _is_latin(character: str) -> bool:
    return character.isascii() and character.isalpha()
