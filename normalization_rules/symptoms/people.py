"""Whose each finding is.

A text may be about its writer or about a relative. A clause belongs to the last person who opened one, and the patient
is the person with most findings: in 我爸70岁，他让我问，我小腹痛 the age is someone else's. A text that opens with a
sex or an age, as a note does, is about that person whoever follows.
"""

from collections import Counter
from collections.abc import Iterator

from fangji.normalization_rules.symptoms.cues import Cue, Passage
from fangji.normalization_rules.symptoms.spans import Span, Status, Time

WRITER, CHILD, RELATIVE = "self", "child", "relative"
LONGEST_LEAD = 4  # characters that may stand before the person who opens a clause: 请问下我爸
GROWN_UP = 14  # years
_FACTS = ("state", "value", "range")  # what says who someone is, and not what ails them


def apply_people(passage: Passage) -> bool:
    """Marks what is someone else's. Returns whether it is clear who the patient is."""
    for cue in passage.cues_of("family"):
        for span in passage.spans_in(cue.start, passage.clause(cue.start)[1]):
            span.status, span.time = Status.OTHER, Time.LONG_AGO
    is_proxy = bool(passage.cues_of("proxy"))
    named = [cue for cue in passage.cues_of(WRITER, CHILD, RELATIVE) if _opens_its_clause(cue, passage)]
    relatives = [cue for cue in named if cue.kind != WRITER]
    if not relatives:
        return not is_proxy
    owners = [(span, cue) for span, cue in _owners(passage, named) if span.name and span.status is not Status.OTHER]
    head = [span for span, _ in owners if span.start < relatives[0].start]
    if not is_proxy and _is_someone_else(head, relatives[0]):
        _leave_to_others([span for span, cue in owners if cue in relatives and _is_in_clause_of(cue, span, passage)])
        return not any(span.kind not in _FACTS for span, _ in owners if span.status is Status.OTHER)
    first = relatives[0].kind
    # Before anyone is named, as in a question's title, the text speaks of the first relative.
    people = [(span, cue.kind if cue else first) for span, cue in owners]
    tally = Counter(person for span, person in people if span.kind not in _FACTS and span.time is not Time.LONG_AGO)
    patient = max((CHILD, WRITER, RELATIVE), key=lambda person: (tally[person], person == first))
    patient = WRITER if patient == RELATIVE and tally[WRITER] and not is_proxy else patient  # 同事感冒咳嗽，我头痛
    _leave_to_others(
        [span for span, cue in owners if cue and cue.kind != patient and _is_in_clause_of(cue, span, passage)]
    )
    is_named_late = any(cue is None for _, cue in owners)
    adults = {passage.plain[cue.start : cue.end] for cue in relatives if cue.kind == RELATIVE}
    return not is_proxy and not is_named_late and len(adults) <= 1 and len({person for _, person in people}) <= 1


def _is_someone_else(head: list[Span], relative: Cue) -> bool:
    """Whether what stands before the first relative tells of another person: 女，35岁，孩子3岁."""
    ages = [span.value or 0 for span in head if span.name == "age"]
    if relative.kind == CHILD:
        return min(ages) >= GROWN_UP if ages else any(span.name == "adult" for span in head)
    return bool(ages) or any(span.kind == "state" for span in head)


def _opens_its_clause(cue: Cue, passage: Passage) -> bool:
    start = passage.clause(cue.start)[0]
    return cue.start - start <= LONGEST_LEAD or cue.start in passage.text.spaces


def _owners(passage: Passage, named: list[Cue]) -> Iterator[tuple[Span, Cue | None]]:
    passed = 0
    for span in passage.spans:
        while passed < len(named) and named[passed].start <= span.start:
            passed += 1
        yield span, named[passed - 1] if passed else None


def _is_in_clause_of(cue: Cue | None, span: Span, passage: Passage) -> bool:
    """Beyond it, a finding may well be the patient's again, and that is the safer reading."""
    return cue is not None and span.start < passage.clause(cue.start)[1]


def _leave_to_others(spans: list[Span]) -> None:
    for span in spans:
        if span.status is not Status.DENIED or span.kind == "state":
            span.status = Status.OTHER
        else:
            span.name = ""  # that someone else lacks a sign says nothing
