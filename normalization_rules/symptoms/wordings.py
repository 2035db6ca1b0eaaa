"""The one syntax of wordings, in every table that the reader uses, and the search for them in a text.

、 parts the items of a cell. Within an item, + joins parts and / offers a choice: 头/脑袋+疼/痛 stands for four
wordings, and in 头+/部+痛 the middle may be absent. A wording may hold these signs:

    …  a few characters of the same clause      #  a number
    ~  up to two marks of punctuation           ^ and $  the start and the end of a phrase, or of a Latin word
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from fangji.normalization_rules.rule_tables import RuleRow
from fangji.normalization_rules.symptoms.text import plain
from fangji.plumbing.errors import UserError

MOST_WORDINGS = 5000
SIGNS = "…#~^$"
_SIGN = re.compile(f"([{SIGNS}])")
_NUMERALS = "零一二两三四五六七八九十百"
_EXACT = rf"\d+(?:\.\d+)?|[{_NUMERALS}]+(?:点[{_NUMERALS}])?|半"
_VAGUE = "[几数多]"
_NOT_IN_A_NUMBER = rf"(?<!\d)(?<!\d\.)(?!(?<=[{_NUMERALS}])[{_NUMERALS}])"
_CHINESE_GAP, _LATIN_GAP = "([^,。;!?\n]{0,9}?)", "([^,.。;!?\n]{0,24}?)"
_PUNCTUATION = r"[\W_]{0,2}"


def wordings(row: RuleRow, column: str = "words") -> list[str]:
    """Every wording that a cell stands for, as it is written."""
    found: list[str] = []
    for item in re.split("[、,，;；\n]", row[column]):
        parts = [part.split("/") for part in item.strip().split("+")]
        if prod(map(len, parts)) > MOST_WORDINGS:
            raise UserError(f"{row.where}: {item[:20]}… makes over {MOST_WORDINGS:,} wordings; split it.")
        found += filter(None, map("".join, product(*parts)))
    return found


def folded(wording: str) -> str:
    """The wording as a `Text` would have it, with its signs kept."""
    if not _SIGN.search(wording):
        return plain(wording)
    # Beside a sign, a space is kept or dropped as it is beside a letter.
    pieces = _SIGN.split(wording)
    pieces[::2] = [plain(f"0{piece}0")[1:-1] for piece in pieces[::2]]
    return "".join(pieces)


def folded_all(written: list[str]) -> list[str]:
    """`folded` for each. A cell mostly has letters alone, and those are far quicker to fold at once."""
    if "".join(written).isalpha():
        return plain("\n".join(written)).split("\n")
    return [plain(word) if word.isalpha() else folded(word) for word in written]


def letters(wording: str) -> list[str]:
    """The stretches of a wording that a text must hold as they are."""
    return list(filter(None, _SIGN.split(wording)[::2]))


class Match(NamedTuple):
    start: int
    end: int
    wording: int  # its place among the matcher's wordings
    gaps: tuple[tuple[int, int], ...] = ()  # what each … stands for
    numbers: tuple[str, ...] = ()  # and each #


class Matcher:
    """Finds folded wordings, however they overlap. One with signs is tried only where its letters are."""

    def __init__(self, wordings: Sequence[str], exact: bool = False) -> None:
        """With `exact`, 几 and 数 are no numbers."""
        self._wordings, self._number = wordings, _EXACT if exact else f"{_EXACT}|{_VAGUE}"
        holders: defaultdict[str, list[int]] = defaultdict(list)
        for number, wording in enumerate(wordings):
            holders[wording if wording.isalpha() else max(letters(wording), key=len, default="")].append(number)
        self._without_letters = holders.pop("", [])
        self._holders = list(holders.values())
        self._is_literal = [word.isalpha() or not _SIGN.search(word.strip("^$")) for word in wordings]
        self._finder = AhoCorasick(list(holders), implementation=Implementation.ContiguousNFA)  # quick to build

    def find(self, text: str, spaces: Container[int] = ()) -> Iterator[Match]:
        """`spaces` are further places where a phrase may begin or end."""
        to_try = set(self._without_letters)
        for index, start, end in self._finder.find_matches_as_indexes(text, overlapping=True):
            for number in self._holders[index]:
                if not self._is_literal[number]:
                    to_try.add(number)
                elif _has_its_edges(self._wordings[number], text, start, end, spaces):
                    yield Match(start, end, number)
        for number in sorted(to_try):
            if all(piece in text for piece in letters(self._wordings[number])):
                yield from self._with_signs(number, text, spaces)

    def _with_signs(self, number: int, text: str, spaces: Container[int]) -> Iterator[Match]:
        wording = self._wordings[number]
        pattern, signs = _compiled(wording, self._number)
        for found in pattern.finditer(text):
            if found[0] and _has_its_edges(wording, text, *found.span(), spaces):
                gaps = tuple(found.span(group) for group, sign in enumerate(signs, 1) if sign == "…")
                numbers = tuple(found[group] for group, sign in enumerate(signs, 1) if sign == "#")
                yield Match(*found.span(), number, gaps, numbers)


@lru_cache(maxsize=1 << 14)
def _compiled(wording: str, number: str) -> tuple[re.Pattern[str], list[str]]:
    """The pattern, and the sign that each of its groups stands for."""
    pattern = ""
    for piece in _SIGN.split(wording):
        if piece == "…":
            pattern += _LATIN_GAP if wording.replace("…", "").isascii() else _CHINESE_GAP
        elif piece == "#":
            goes_on = pattern[-1:].isdecimal()  # 血压14# is 140 to 149
            pattern += ("" if goes_on else _NOT_IN_A_NUMBER) + f"((?>{number}))[余多几]?"
        elif piece == "~":
            pattern += _PUNCTUATION
        elif piece not in ("^", "$"):
            pattern += re.escape(piece)
    return re.compile(pattern), re.findall("[…#]", wording)


def _has_its_edges(wording: str, text: str, start: int, end: int, spaces: Container[int]) -> bool:
    """A Latin wording always begins a word, and may go on: pregnan finds pregnancy."""
    if (wording[0] == "^" or _is_latin(wording[0])) and start and not _is_edge(text[start], text[start - 1]):
        return start in spaces and (wording[-1] != "$" or _ends(text, end, spaces))
    return wording[-1] != "$" or _ends(text, end, spaces)


def _ends(text: str, end: int, spaces: Container[int]) -> bool:
    return end == len(text) or end in spaces or _is_edge(text[end - 1], text[end])


def _is_edge(inside: str, outside: str) -> bool:
    return not (_is_latin(outside) if _is_latin(inside) else outside.isalnum())


def _is_latin(character: str) -> bool:
    return "a" <= character <= "z"
