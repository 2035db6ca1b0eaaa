"""The visits in a book of cases."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.rules import builtin_rules
from fangji.tasks.sources.books.lists import HerbList
from fangji.tasks.sources.books.text import HEADING, RunningText, unmarked
from fangji.tasks.sources.labels import Entry
from fangji.tasks.sources.profile import BookLayout

_DAY = "[初十廿二三正腊闰][一二三四五六七八九十]{0,2}[月日][初十廿一二三四五六七八九]{0,3}日?"
_LATER = re.compile(
    rf"(?:\x03[^\x04]*\x04)?\(?(?:又(?:诊|(?=[\s(]))|[二三四五六七八九十复再]+诊|{_DAY}(?=[\s(,]))\)?(?:\([^()]*\))?[\s,:。]*"
)
_PATIENT = re.compile(r"(?:\x03[^\x04]*\x04|[^\W又]{1,4}(?=[\s(]))\s?(?:\([^()]{0,20}\)|[一二三四五六七八九十]+岁)?\s*")
_PARAGRAPH = re.compile(r"\n|\x01(?=[^\W又]{1,3}(?: |\([一二三四五六七八九十左右氏妪])|又[ (]|[二三四五六复]诊|\x03)")
_CHANGED = re.compile(r"(?:[照即于仍]+用?)?[前原上照]方内?[,。]?(?:再|另)?(?=[去加减])([^。\n]*(?:。[去加][^。\n]*)?)")
# From here to the sentence's end the physician says what he will do, which would give the answer away.
_PLAN = re.compile(
    r"(?:^|(?<=[,;]))[今兹再姑急仍先暂勉故当理法治必亟宜且只拙]{0,2}(?:[议拟宜仿宗予进投]|[用与以](?!致|上|下|来|后|前)|治[以法当]|法当|主以|从.{1,8}[治法]).*|[^,;]*(?:[汤丸散丹饮煎]|法|之剂|为[治主要先]|主之|治之|加减|出入)(?=[,;]|$).*"
)
_AFTERWORD = re.compile(r"[此前上]方|[服煎]|.{0,4}[帖剂]|接服|另|加|.{0,6}[泛为]丸")
SHORTEST_VISIT = 4


@dataclass(frozen=True)
class Visit:
    at: int  # where its herbs end
    entry: Entry
    fault: str = ""


def visits(text: RunningText, lists: Sequence[HerbList], layout: BookLayout, case_name: str) -> Iterator[Visit]:
    """`case_name` keeps this book's patients apart from another's."""
    changes = list(_CHANGED.finditer(text.folded))
    listed = [
        found
        for found in lists
        if not any(
            change.start() < found.start <= change.end()
            for change in changes[max(_before(changes, found.start) - 1, 0) :][:1]
        )
    ]
    marks: list[HerbList | re.Match[str]] = sorted(
        [*listed, *changes], key=lambda mark: mark.start if isinstance(mark, HerbList) else mark.start()
    )
    position, case, number, herbs = 0, 0, 0, ""
    for mark in marks:
        start, end = (mark.start, mark.end) if isinstance(mark, HerbList) else mark.span()
        if start < position:
            continue
        symptoms, is_later, is_new = _read_visit(text, position, start, layout)
        position = end
        if is_new or not (is_later or not symptoms or isinstance(mark, re.Match)) or not case:
            case, number, herbs = text.place(start).line, 0, ""
        number += 1
        if isinstance(mark, HerbList):
            herbs, fault = mark.text, "list_cut_short" * mark.is_cut
        else:
            herbs = _changed(herbs, unmarked(text.written[slice(*mark.span(1))]))
            fault = "" if herbs else "earlier_formula_unknown"
        composition = herbs or unmarked(text.written[start:end])
        entry: Entry = {
            "indication": symptoms,
            "composition": composition,
            "patient": f"{case_name}:{case}",
            "visit": str(number),
        }
        yield Visit(end, entry, fault)
        herbs = "" if fault else herbs


def _before(changes: Sequence[re.Match[str]], at: int) -> int:
    return bisect_left(changes, at, key=lambda found: found.start())


def _read_visit(text: RunningText, start: int, end: int, layout: BookLayout) -> tuple[str, bool, bool]:
    """The symptoms; whether it says that it is a later visit; and whether a new patient or section comes first."""
    cuts = [start, *(found.end() for found in _PARAGRAPH.finditer(text.folded, start, end)), end]
    written = folded = ""
    is_later = is_new = is_aside = False
    for number, (first, last) in enumerate(pairwise(cuts)):
        raw, line = (re.sub("[\n\x01]", "", whole[first:last]) for whole in (text.written, text.folded))
        if (start and not number) or not line.strip():
            continue
        if line.startswith(HEADING) or (layout.commentary and layout.commentary.match(line)):
            is_aside = not line.startswith(HEADING) and not line.endswith("。")
            written = folded = ""
            is_new |= line.startswith(HEADING)
            continue
        later = _LATER.match(line)
        opening = later or (_PATIENT.match(line) if not folded or folded.endswith(("。", ")")) else None)
        if opening:
            written, folded, is_aside = raw[opening.end() :], line[opening.end() :], False
            is_later, is_new = bool(later), is_new or not later
        elif is_aside or (not folded and _AFTERWORD.match(line) and len(line) < 30):
            is_aside = is_aside and not line.endswith("。")
        else:
            written, folded = written + raw, folded + line
    return _without_plan(written, folded), is_later, is_new


def _without_plan(written: str, folded: str) -> str:
    names = builtin_rules().lexer("", "").names
    hidden = re.sub(r"\([^()]*\)?", lambda note: "\0" * len(note[0]), folded)
    kept = []
    for sentence in re.finditer("[^。]+", hidden):
        plan = _PLAN.search(sentence[0])
        for clause in re.finditer("[^,;]+[,;]?", sentence[0][: plan.start() if plan else None]):
            words = clause[0]
            if not any(words[at : at + size] in names.tables.herbs for size in (2, 3) for at in range(len(words) - 1)):
                at = sentence.start() + clause.start()
                kept += [written[at + offset] for offset, character in enumerate(words) if character != "\0"]
        kept.append("。")
        if plan and len(kept) > 4 * SHORTEST_VISIT:
            break
    symptoms = re.sub("[，,；;。]*。", "。", unmarked("".join(kept))).lstrip("。")[:400]
    return symptoms if len(symptoms) > SHORTEST_VISIT else ""


def _changed(earlier: str, changes: str) -> str:
    """The earlier list after 去X加Y; "" if there is none, or if it lacks what is to go."""
    rules = builtin_rules()
    items = {item.raw: item for item in parse_composition(earlier, rules).ingredients}
    added: list[str] = []
    for verb, names in re.findall(r"(减去|[去减]|加入?)((?:[^去加减（(]|[（(][^）)]*[）)])*)", changes):
        named = parse_composition(re.sub("[，,、]?[再另]$", "", names), rules).ingredients
        if verb.startswith("加"):
            added += dict.fromkeys(item.raw for item in named)
            continue
        for gone in named:
            meant = {gone.herb, *rules.lexer("", "").names.family(rules.fold(gone.name))} - {None}
            if not (found := [raw for raw, item in items.items() if item.herb in meant or gone.name in item.name]):
                return ""
            items = {raw: item for raw, item in items.items() if raw not in found}
    return " ".join([*items, *added]) if earlier else ""
