"""A symptom text as terms: its tokens, with the denied ones marked, their pairs, and the text's outline."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import log2

from fangji.models.base import Setting, Tokens
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.ngrams import ngrams

# A term's first character is its kind.
TOKEN, PAIR, LOOSE_PAIR, HEADING, PHRASE, OPENING, LENGTH = KINDS = "12~^=<#"

DENIED = "¬"
NOTE, VISIT, MODERN = "@", "@visit", "@today"  # tokens after the text: its findings, and then its setting
# A classical negator governs the next word, and a modern one the rest of its phrase.
WORD_NEGATORS = frozenset("不无未非没勿莫")
PHRASE_NEGATORS = ("无明显", "没有", "否认", "未见", "不伴", "并无")
CONJUNCTIONS = frozenset("而但或则且却及者")
LOOSE_REACH = 3
HEADING_REACH = 8
OPENING_REACH = 4


def setting_of(tokens: Tokens) -> Setting:
    last = tuple(tokens[-2:])
    return Setting(modern=MODERN in last, visit=VISIT in last)


def terms(tokens: Tokens, options: FlagshipOptions) -> list[str]:
    notes = [token for token in tokens if len(token) > 1 and token[0] == NOTE]
    tokens = tokens[: len(tokens) - len(notes)]
    marked: list[str] = []
    phrases: list[list[str]] = []
    for is_phrase, run in groupby(tokens, str.isalnum):
        written = list(run)
        part = mark_denied(written) if is_phrase and options.negation else written
        marked += part
        if is_phrase:
            phrases.append(part)
    found = [(PAIR if " " in gram[1:] else TOKEN) + gram for gram in ngrams(marked)]
    if options.loose_pairs:
        found += [LOOSE_PAIR + pair for phrase in phrases for pair in _loose_pairs(phrase)]
    if options.outline and phrases:
        found += _outline(phrases, len(marked))
    found += [PHRASE + note for note in notes]
    if MODERN in notes:  # once more, as terms that only texts of today share
        found += [PHRASE + MODERN + note for note in notes]
    return found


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
            yield f"{first} {second}" if first < second else f"{second} {first}"


def _outline(phrases: Sequence[Sequence[str]], length: int) -> Iterator[str]:
    """The first phrase names the disease or pattern, and so counts apart. Set phrases and length tell of the book."""
    heading = phrases[0]
    yield from (HEADING + gram for gram in ngrams(heading[:HEADING_REACH]))
    yield from (OPENING + " ".join(heading[:size]) for size in range(1, min(len(heading), OPENING_REACH) + 1))
    yield from (PHRASE + " ".join(phrase) for phrase in phrases)
    yield f"{LENGTH}{int(2 * log2(length))}"
