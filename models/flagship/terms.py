"""A symptom text as terms: its tokens, with the denied ones marked, and their pairs."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fangji.models.base import Tokens
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.ngrams import ngrams

DENIED = "¬"
# A classical negator governs the next word, and a modern one the rest of its phrase.
WORD_NEGATORS = frozenset("不无未非没勿莫")
PHRASE_NEGATORS = ("无明显", "没有", "否认", "未见", "不伴", "并无")
CONJUNCTIONS = frozenset("而但或则且却及者")
LOOSE_REACH = 3


def terms(tokens: Tokens, options: FlagshipOptions) -> list[str]:
    found: list[str] = []
    marked: list[str] = []
    for is_phrase, run in groupby(tokens, str.isalnum):
        phrase = list(run)
        if is_phrase and options.negation:
            phrase = mark_denied(phrase)
        if is_phrase and options.loose_pairs:
            found += _loose_pairs(phrase)
        marked += phrase
    return ngrams(marked) + found


def mark_denied(phrase: Sequence[str]) -> list[str]:
    """无汗而喘 → 无, ¬汗, 而, 喘."""
    marked = list(phrase)
    for position, token in enumerate(phrase):
        if token in WORD_NEGATORS or token in "否并":
            for denied in _scope(phrase, position):
                if phrase[denied] in CONJUNCTIONS or phrase[denied] in WORD_NEGATORS:
                    break
                marked[denied] = DENIED + phrase[denied]
    return marked


def _scope(phrase: Sequence[str], position: int) -> range:
    for negator in PHRASE_NEGATORS:
        if "".join(phrase[position : position + len(negator)]) == negator:
            return range(position + len(negator), len(phrase))
    if phrase[position] not in WORD_NEGATORS:
        return range(0)
    # Words come in twos. With an odd number of characters left, the negator completes one: 无汗恶寒, but 不恶寒.
    left = len(phrase) - position - 1
    return range(position + 1, position + 1 + min(left, 1 if left % 2 else 2))


def _loose_pairs(phrase: Sequence[str]) -> Iterator[str]:
    for distance in range(1, LOOSE_REACH + 1):
        for first, second in zip(phrase, phrase[distance:], strict=False):
            yield f"{first}~{second}" if first < second else f"{second}~{first}"
