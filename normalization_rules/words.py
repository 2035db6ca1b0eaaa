"""A stretch of text with no dose, bracket or separator in it, as names, joining words and preparation."""

from enum import Enum, auto
from typing import NamedTuple

from fangji.normalization_rules import phrases
from fangji.normalization_rules.names import LONGEST_NAME, Names

LONGEST_STRETCH = 120


class Kind(Enum):
    NAME = auto()  # known or not
    FORMULA = auto()
    DOSE = auto()
    EACH = auto()
    NOTE = auto()
    OPERATOR = auto()
    SEASON = auto()
    IGNORED = auto()
    PROSE = auto()
    INSTRUCTION = auto()
    USAGE = auto()


class Word(NamedTuple):
    kind: Kind
    text: str


def read_words(text: str, names: Names, depth: int = 0) -> list[Word]:
    """Words whose texts add up to `text`. A name is split off only if all the rest makes sense too."""
    if not text:
        return []
    if names.resolve(text) or len(text) > LONGEST_STRETCH or depth > 12:
        return [Word(Kind.NAME, text)]
    if text in names.tables.ignored:
        return [Word(Kind.IGNORED, text)]
    if formula_name(text) in names.tables.formulas:
        return [Word(Kind.FORMULA, text)]
    if phrases.SEASON.fullmatch(text):
        return [Word(Kind.SEASON, text)]
    if words := _changed_formula(text, names, depth):
        return words
    if phrases.USAGE.match(text):
        return [Word(Kind.USAGE, text)]
    if phrases.INSTRUCTION.match(text):
        return [Word(Kind.INSTRUCTION, text)]
    if words := _after_operator(text, names, depth):
        return words
    if _is_preparation(text):
        return [Word(Kind.NOTE, text)]
    return _run_together(text, names, depth) or _unknown(text, names, depth)


def formula_name(text: str) -> str:
    lead = phrases.FORMULA_LEAD.match(text)
    name = text[lead.end() :] if lead else text
    if phrases.FORMULA_ENDING.search(bare := phrases.FORMULA_TAIL.sub("", name)):
        name = bare
    return name[:-1] + "丸" if name.endswith("圆") else name


def _is_preparation(text: str) -> bool:
    return len(text) <= 30 and phrases.PREPARATION.fullmatch(text) is not None


def _changed_formula(text: str, names: Names, depth: int) -> list[Word]:
    """A formula and what is done to it. The longest known name wins, since names hold 加 and 去 too."""
    cuts = [
        found
        for start in range(2, len(text))
        if (found := phrases.OPERATOR.match(text, start)) and found.lastgroup not in ("using", "same", "alternative")
    ]
    known = [cut for cut in reversed(cuts) if formula_name(text[: cut.start()]) in names.tables.formulas]
    for cut in known or cuts:
        left = text[: cut.start()]
        name = formula_name(left)
        if known or (len(name) > 2 and phrases.FORMULA_ENDING.search(name) and not names.resolve(name)):
            if not known and (phrases.PROSE.search(name) or cut.lastgroup == "also" or _inner_cut(left, names)):
                continue
            rest = read_words(text[cut.end() :], names, depth + 1)
            return [Word(Kind.FORMULA, left), Word(Kind.OPERATOR, cut[0]), *rest]
    return []


def _inner_cut(text: str, names: Names) -> bool:
    """Whether a joining word leads the text, or a known formula inside it: 合四物汤, 大黄合益元散."""
    return any(
        (found.start() == 0 and found.lastgroup != "same" and not text.startswith("加味") and text[:2] != "加减")
        or text[found.end() :] in names.tables.formulas
        for found in phrases.OPERATOR.finditer(text)
        if found.lastgroup in ("add", "join")
    )


def _after_operator(text: str, names: Names, depth: int) -> list[Word]:
    found = phrases.OPERATOR.match(text)
    if found is None or text.startswith(("加味", "加减")):
        return []
    rest = read_words(text[found.end() :], names, depth + 1)
    operator = Word(Kind.OPERATOR, found[0])
    if not rest:
        return [operator]
    kind, first = rest[0]
    known = kind is Kind.NAME and names.resolve(first) is not None
    if found.lastgroup == "remove":
        fits = (known or first in names.tables.families) and first not in ("油", "土", "皮", "心", "毛", "灰")
    else:
        fits = known or kind is Kind.FORMULA or (kind is Kind.NAME and found[0][-1] in "加或")
    return [operator, *rest] if fits else []


def _run_together(text: str, names: Names, depth: int) -> list[Word]:
    """Known names with no separator, as in 木香甘草, and whatever may follow a name."""
    readings: dict[int, list[Word]] = {}

    def read(start: int) -> list[Word]:
        if start not in readings:
            readings[start] = []
            for end in range(min(len(text), start + LONGEST_NAME), start, -1):
                name, rest = text[start:end], text[end:]
                if (len(name) == 1 and start) or not names.resolve(name):
                    continue
                after = follow(end, len(name) > 1) if rest else []
                if after or not rest:
                    readings[start] = [Word(Kind.NAME, name), *after]
                    break
        return readings[start]

    def follow(start: int, by_name: bool) -> list[Word]:
        rest = text[start:]
        if by_name and len(rest) > 1 and names.resolve(rest):
            return [Word(Kind.NAME, rest)]
        if phrases.SEASON.fullmatch(rest):
            return [Word(Kind.SEASON, rest)]
        if joined := _after_operator(rest, names, depth + 4):
            return joined
        # Alone, a character such as 片 or 皮 may be the end of another drug's name.
        if _is_preparation(rest) and rest not in ("霜", "泡", "包", "罗", "酿", "化", "汗", "干", "炭") and by_name:
            return [Word(Kind.NOTE, rest)]
        if (by_name and phrases.MEDIUM.match(rest)) or rest[0] == "去":
            return [Word(Kind.NOTE, rest)]
        if by_name and (more := read(start)):
            return more
        if by_name and len(rest) > 2 and (phrases.INSTRUCTION.match(rest) or phrases.USAGE.match(rest)):
            return read_words(rest, names, depth + 4)
        return [Word(Kind.NOTE, rest)] if by_name and len(rest) > 2 and rest[0] in "用以同如不" else []

    return read(0)


def _unknown(text: str, names: Names, depth: int) -> list[Word]:
    for found in phrases.OPERATOR.finditer(text, 1):
        if found.lastgroup in ("add", "join") and found[0][-1] in "加合":
            rest = read_words(text[found.end() :], names, depth + 4)
            if rest and (rest[0].text in names.tables.formulas or (found[0][-1] == "加" and names.resolve(rest[0].text))):
                return [*read_words(text[: found.start()], names, depth + 4), Word(Kind.OPERATOR, found[0]), *rest]
    if phrases.MEDIUM.match(text):
        return [Word(Kind.NOTE, text)]
    name = formula_name(text)
    if not phrases.PROSE.search(name) and (
        phrases.SURE_FORMULA.fullmatch(name) or (text[0] == "即" and phrases.FORMULA_ENDING.search(name))
    ):
        return [Word(Kind.FORMULA, text)]
    if len(text) > 3 and phrases.PROSE.search(text):
        return [Word(Kind.PROSE, text)]
    return [Word(Kind.NAME, text)]
