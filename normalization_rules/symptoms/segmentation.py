"""Where the words of an unpunctuated text begin and end.

Words that overlap cannot both be meant. The best reading explains the most characters with the fewest words.
胸膈消化 holds 胸膈, 膈消 and 消化: the first and the last explain all of it, so 膈消 (a kind of diabetes) is not there.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Word(NamedTuple):
    """A stretch of text that may be one word, and what it would mean there."""

    start: int
    end: int
    worth: int
    findings: tuple[str, ...]  # none for an ordinary word
    wording: str  # as the lexicon has it
    gaps: tuple[tuple[int, int], ...] = ()  # what each … of the wording stands for


def worth(length: int) -> int:
    """What a word adds to a reading: two for each character that it explains, less one for being a word more."""
    return 2 * length - 1


def best_path(candidates: Iterable[Word]) -> list[Word]:
    """The words, in order and without overlap, that are worth most together.

    Of equal readings, the one whose words begin sooner and are longer wins.
    """
    words = sorted(candidates)
    if not words:
        return []
    # Filled from the end: the most that the text from each place on is worth, and the word that it then opens with.
    length = max(word.end for word in words)
    best = [0] * (length + 1)
    opening: list[Word | None] = [None] * length
    for at in range(length - 1, -1, -1):
        most, chosen = best[at + 1], None
        while words and words[-1].start == at:
            word = words.pop()
            total = word.worth + best[word.end]
            if total > most or (total == most and chosen is None):
                most, chosen = total, word
        best[at], opening[at] = most, chosen
    path, at = [], 0
    while at < length:
        if chosen := opening[at]:
            path.append(chosen)
        at = chosen.end if chosen else at + 1
    return path
