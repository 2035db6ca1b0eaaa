"""A text as the reader sees it, and the way back to the words as they were written."""

import re
from collections.abc import Sequence

from fangji.normalization_rules.compositions.rules import builtin_script

_INVISIBLE = re.compile("[\0\ud800-\udfff\u200b-\u200f\u202a-\u202e\u2061-\u2069]")
# Spaces mean something only between Latin words and numbers. One of those is kept.
_DROPPED = re.compile(r"(?<![a-z\d.])[^\S\n]+|(?>[^\S\n]+)(?![a-z\d])|" + _INVISIBLE.pattern)


class Text:
    """`plain` is Simplified and lower case, with narrow punctuation, and with no spaces between Chinese characters.

    Such a space may part two clauses, or may be a slip within a word. So `spaces` has the places that followed one.
    """

    def __init__(self, written: str) -> None:
        self.written = written
        self.plain = aligned = builtin_script().align(written).replace("\t", " ")
        self.spaces: set[int] = set()
        self._places: Sequence[int] = range(len(written))
        if dropped := {at for found in _DROPPED.finditer(aligned) for at in range(*found.span())}:
            self._places = [at for at in self._places if at not in dropped]
            self.plain = "".join(aligned[at] for at in self._places)
            after_one = (
                place for place, at in enumerate(self._places) if at - 1 in dropped and aligned[at - 1].isspace()
            )
            self.spaces = {place for place in after_one if self.plain[place - 1 : place].isalnum()}

    def quote(self, start: int, end: int) -> str:
        """What was written for this stretch of `plain`."""
        return self.written[self._places[start] : self._places[end - 1] + 1]


def plain(written: str) -> str:
    aligned = builtin_script().align(written)
    return _DROPPED.sub("", aligned)
