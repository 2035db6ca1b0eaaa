"""What stands around each list in a formulary: its name, indication and source before, its preparation after."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from fangji.normalization_rules.compositions.rules import builtin_rules
from fangji.tasks.sources.books.lists import CLOSING, HerbList
from fangji.tasks.sources.books.text import BOLD, BOLD_END, HEADING, Place, RunningText, unmarked
from fangji.tasks.sources.labels import Entry

LONGEST_LEAD = 600
LONGEST_PREPARATION = 400
_ENDING = "(?:饮子|[汤散丸圆丹膏饮煎酒粥羹锭])"
_NAME = rf"(?![治疗又论右上每宜用以服如若]|方用|此|改用)[^\W\d治疗]{{1,9}}?{_ENDING}"
_CITED = r"(?:\([^()]{1,20}\))"
_OPENING_NAME = re.compile(
    rf"{_CITED}?[\x02\x03(]?({_NAME})方?[\x04)]?(?=$|[\s(,。:治疗主除消调补温理祛散化和顺止清养安]|(?<=\x04))"
)
_LAST_NAME = re.compile(
    rf"(?:^|[,。\s\x03]|方用|改用|宜服?|[可急当]服|[用与])({_NAME})(?:主之)?方?[。:\x04\s]*{_CITED}?[。\x04\s]*$"
)
_UNPUNCTUATED_END = re.compile(rf"{_ENDING}(?:主之)?(?=方?{_CITED}?$)")
_AGAIN = re.compile(rf"[\x02\x03(]?[又一别]一?方?[\x04)。,:\s]*{_CITED}?[。\s]*$")
_OPENER = re.compile(
    rf"{_CITED}?[\x02\x03]?(?:[又一]方?|此方|一论|[^\W治疗]{{2,4}}(?=疗))?[\x04\s,]*(?:[专主兼并通]?治|疗|主(?!之))|人有|有人|一论"
)
_NEXT = re.compile(
    rf"(?<=[。)\s])(?:又方|{_CITED}?又?[治疗]|[^\W]{{2,3}}氏?疗(?!之)|又(?=[^\W]{{2,9}}方。)|{_NAME}[,]?(?=[治主疗]))"
)
_PARAGRAPH = re.compile(r"\n|(?=\x03)(?<!\))|(?<=。)\x01(?=又方|一?[治疗论]|人有)")
_LEAD_IN = re.compile(r"^[\s,。:、]*(?:[又一]方|此方|一论|又(?=[治疗主]))?[\s,。:、]*")
_LEAD_OUT = re.compile(r"[,。]?(?:[并皆悉]*[宜可]服?[此之用]?|[并皆悉]*[主治]之|用此|此方主之|神效|立效)*方?[\s,。:]*$")
_AFTERWARDS = re.compile(r"(?:^|[\n。])\s*(?:([^。\n]{4,80})者?[,。]?此方主之|(?:此方)?(治[^。\n]{2,80}))")
_NO_DISEASE = re.compile(r"^卷|^.?[治药附诸通用主]+方|总论|^论$|^方")
_HEADING_TRIM = re.compile(
    r"\(.*|(?:诸|通治)?(?:方论|论治|证治|统论|[门论方篇类])?(?:第?[一二三四五六七八九十百]+首?)?。?$"
)


@dataclass(frozen=True)
class _Span:
    written: str
    folded: str

    def __getitem__(self, part: slice) -> "_Span":
        return _Span(self.written[part], self.folded[part])

    def __add__(self, other: "_Span") -> "_Span":
        return _Span(self.written + other.written, self.folded + other.folded)

    def without(self, start: int, end: int) -> "_Span":
        return self[:start] + self[end:]


_NOTHING, _SPACE = _Span("", ""), _Span(" ", " ")


def formulary_entries(text: RunningText, lists: Sequence[HerbList]) -> Iterator[Entry]:
    """One for each list."""
    bounds = [0, *(at for found in lists for at in (found.start, found.end)), len(text.written)]
    gaps = [_paragraphs(text, start, end) for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
    leads = [_take_lead(gap, bool(number)) for number, gap in enumerate(gaps[:-1])]
    earlier, section = "", None
    for found, lead, after in zip(lists, leads, gaps[1:], strict=True):
        place = text.place(found.start)
        name, origin, indication = _read_lead(lead)
        if not indication and lead and _AGAIN.match(lead[-1].folded) and section == place.headings:
            indication = earlier
        elif not indication and (late := _AFTERWARDS.search(tail := "\n".join(part.folded for part in after[:3]))):
            indication = (
                "\n".join(part.written for part in after[:3])[slice(*late.span(late.lastindex or 0))] if tail else ""
            )
        if len(indication) < 4 and (name or lead) and (context := _context(place)) not in indication:
            indication = "，".join(filter(None, [context, indication.lstrip("治疗療")]))
        earlier, section = indication, place.headings
        entry: Entry = {"name": name, "origin": origin, "indication": indication, "composition": found.text}
        yield entry | {"preparation": _preparation(after)}


def _paragraphs(text: RunningText, start: int, end: int) -> list[_Span]:
    cuts = [start, *(found.end() for found in _PARAGRAPH.finditer(text.folded, start, end)), end]
    spans = (
        _Span(*(re.sub("[\n\x01]", "", whole[first:last]) for whole in (text.written, text.folded)))
        for first, last in pairwise(cuts)
    )
    return [
        span[len(span.folded) - len(span.folded.lstrip("。, ")) :] for span in spans if span.folded.strip("。, \x04")
    ]


def _take_lead(gap: list[_Span], follows_list: bool) -> list[_Span]:
    """Takes from the gap the paragraphs that lead up to the next list, and leaves what closes the one before."""
    if follows_list and gap and (len(gap) == 1 or not any(map(_opens, gap[1:]))):
        for number in reversed(range(len(gap))):
            if starts := list(_NEXT.finditer(gap[number].folded)):
                cut = starts[-1].start()
                gap[number : number + 1] = [gap[number][:cut], gap[number][cut:]]
                break
    least = int(follows_list and bool(gap) and (bool(CLOSING.match(gap[0].folded)) or not _opens(gap[0])))
    first = next((at for at in reversed(range(least, len(gap))) if _opens(gap[at])), max(len(gap) - 1, least))
    if first > least and first < len(gap) and not _AGAIN.match(gap[first].folded):
        before, named = gap[first - 1], _OPENING_NAME.match(gap[first].folded)
        if not named and _is_only_name(before):
            first -= 1
        elif named and all(map(_is_only_name, gap[first:])) and not before.folded.startswith(HEADING):
            reach = range(first - 1, max(first - 5, least - 1), -1)
            opener = next(
                (at for at in reach if _OPENER.match(gap[at].folded) and not _OPENING_NAME.match(gap[at].folded)), None
            )
            is_closed = opener is not None and any(CLOSING.match(part.folded) for part in gap[opener:first])
            first = opener if opener is not None and not is_closed else first - (named[1] in before.folded)
    lead, gap[first:] = gap[first:], []
    return lead


def _opens(part: _Span) -> bool:
    return part.folded.startswith(HEADING) or any(
        found.match(part.folded) for found in (_OPENING_NAME, _OPENER, _AGAIN)
    )


def _is_only_name(part: _Span) -> bool:
    found = _OPENING_NAME.match(part.folded)
    return found is not None and not re.sub(r"\([^()]*\)|\W", "", part.folded[found.end() :]).strip(BOLD_END)


def _read_lead(lead: Sequence[_Span]) -> tuple[str, str, str]:
    """The name, the book that is cited, and the indication."""
    name, body = "", _NOTHING
    for part in lead:
        if (found := _OPENING_NAME.match(part.folded)) and not name:
            name, part = part.written[slice(*found.span(1))], part[: found.start(1)] + part[found.end() :]
        elif part.folded.startswith(HEADING) and not _OPENER.match(part.folded):
            continue
        body += part
    if second := re.search(rf"([^\W]{{2}}{_ENDING}){_CITED}?\s+(?=治)", body.folded[4:]):  # the first had no list
        name, body = body.written[second.start(1) + 4 : second.end(1) + 4], body[second.end(1) + 4 :]
    origin = ""
    for note in reversed(list(re.finditer(r"\(\(?([^()]*)\)?\)", body.folded))):
        if note[1].startswith("出") or "《" in body.written[slice(*note.span())] or _is_book(note[1]):
            origin = body.written[slice(*note.span(1))].removeprefix("出")
        if not _OPENER.match(note[1]):
            body = body.without(*note.span())
    if len(lead) and _AGAIN.match(body.folded):
        return name, origin, ""
    if (cited := re.match(r"([^\W治疗]{2,5})(?=[治疗])", body.folded)) and _is_book(cited[1]):
        origin, body = body.written[: cited.end()], body[cited.end() :]
    if found := _LAST_NAME.search(body.folded, max(len(body.folded) - 40, 0)):
        if found.start(1) or not name:
            name, body = name or body.written[slice(*found.span(1))], body[: found.start()]
    elif not name and (start := _unpunctuated_name(body.folded)):
        name, body = body.written[slice(*start)], body[: start[0]]
    keep = [at for at, character in enumerate(body.folded) if character not in (HEADING, BOLD, BOLD_END, "(", ")")]
    body = _Span(*("".join(whole[at] for at in keep) for whole in (body.written, body.folded)))
    if opening := _LEAD_IN.match(body.folded):
        body = body[opening.end() :]
    if ending := _LEAD_OUT.search(body.folded, max(len(body.folded) - 20, 0)):
        body = body[: ending.start()]
    if len(body.folded) > LONGEST_LEAD or body.folded.startswith(
        ("人有", "有人")
    ):  # an essay, whose first sentence has the signs
        body = body[: (body.folded.find("。", 8, 200) + 1) or 120]
    return name, origin, body.written.strip()


def _unpunctuated_name(folded: str) -> tuple[int, int] | None:
    """…欲变吐当归鹤虱散方: a known formula, or the herbs before the ending, or else two characters."""
    if not (ending := _UNPUNCTUATED_END.search(folded, max(len(folded) - 30, 0))) or not folded[
        ending.end() :
    ].startswith("方"):
        return None
    names, start = builtin_rules().lexer("", "").names, ending.start()
    end = ending.end() - 2 * ending[0].endswith("主之")
    if known := next((at for at in range(max(start - 9, 0), start) if folded[at:end] in names.tables.formulas), None):
        return known, end
    while size := next((size for size in (4, 3, 2) if start >= size and names.listed(folded[start - size : start])), 0):
        start -= size
    return (start if start < ending.start() else max(start - 2, 0)), end


@cache
def _books() -> frozenset[str]:
    return frozenset(key[0] for key in builtin_rules().current["books"])


def _is_book(word: str) -> bool:
    return word in _books() or f"{word}方" in _books()


def _context(place: Place) -> str:
    """The nearest heading that names a complaint."""
    for heading in (*reversed(place.headings), *reversed(place.chapter.split("\\"))):
        folded = builtin_rules().script.align(heading)
        if not (_NO_DISEASE.search(folded) or _OPENING_NAME.match(folded) or _AGAIN.match(folded) or "卷" in folded):
            ending = _HEADING_TRIM.search(folded)
            return heading[: ending.start() if ending else None].lstrip("治")
    return ""


def _preparation(after: Sequence[_Span]) -> str:
    if not after or after[0].folded.startswith((HEADING, BOLD)) or _OPENER.match(after[0].folded):
        return ""
    text = after[0]
    for part in after[1:4]:  # a line that lost its end looks like a paragraph's last
        if text.folded.endswith("。") or _opens(part) or len(text.folded) < 24:
            break
        text += part
    return unmarked(text.written)[:LONGEST_PREPARATION]
