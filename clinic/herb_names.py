"""Finds the herbs that running text names, as in 对黄芪过敏 or 痰多加半夏."""

import re
from collections.abc import Iterator
from functools import cached_property

from ahocorasick_rs import AhoCorasick, MatchKind

from fangji.normalization_rules.compositions.rules import Rules

_ITEM = re.compile(r"[^\W对和及与或跟吃服用也是除外]+")
LONGEST_NAME = 20


class HerbNames:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules

    def within(self, clause: str) -> Iterator[str]:
        """A name of one character counts only as a whole item: 对姜过敏."""
        for name in [*self._finder.find_matches_as_strings(clause), *_ITEM.findall(clause)]:
            if found := self._rules.resolve(name[:LONGEST_NAME]):
                yield from found.herbs

    def are_all_of(self, clause: str) -> bool:
        items = _ITEM.findall(clause)
        return bool(items) and all(self._rules.resolve(item[:LONGEST_NAME]) for item in items)

    @cached_property
    def _finder(self) -> AhoCorasick:
        return AhoCorasick([name for name in self._rules.spellings() if len(name) > 1], MatchKind.LeftmostLongest)
