"""What a source's terms ask of someone who passes its rows on. A reading of words, and no legal advice.

Every word of the terms must be a known licence, a known condition, a filler, or the address of the source. Anything
else may be a condition too, so it brings the duty to read the terms:

    seolhw/openTcm; MIT declared     MIT: keep the notice
    MIT, except for the tables       Not wholly recognised; names MIT: read the terms, keep the notice
"""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from fangji.normalization_rules.compositions.rules import builtin_script
from fangji.plumbing.messages import Message
from fangji.tools.export.licences import CONDITIONS, FILLERS, LICENCES, Duty, Known

NONE_STATED = "no terms stated"

_WARNINGS = {
    Duty.NO_SHARING: Message("These sources forbid sharing"),
    Duty.RESEARCH_ONLY: Message("These sources are for research only, which may forbid sharing"),
    Duty.ASK: Message("These sources state no terms, so you have no stated right to share them"),
    Duty.READ: Message("These sources have terms of their own: read them before you share"),
    Duty.NO_DERIVATIVES: Message("These sources allow no changed copy to be shared, and cleaned rows are changed"),
    Duty.NON_COMMERCIAL: Message("These sources allow no commercial use"),
    Duty.SHARE_ALIKE: Message("Share these sources' rows, and what you make of them, only under the same licence"),
    Duty.CREDIT: Message("Credit these sources, name their licence, and say that the rows were changed"),
    Duty.KEEP_NOTICE: Message("Pass on the licence text and copyright notice of these sources with their rows"),
    Duty.CONFIRM: Message("These sources' licences are known only at second hand: confirm them with the owner"),
}


_EDGE = "(?:(?<![a-z])|(?![a-z]))"  # not inside an English word


def _words(spellings: str) -> str:
    """A pattern that starts with a word, and in which each space is optional."""
    return f"{_EDGE}(?:{spellings.replace(' ', ' ?')})"


_VERSION = r"(?:(?: ?licen[cs]e)?[ ,/]*(?:v|version )?(?P<version>[1-4](?:\.\d)?)(?!\d))?"
_PATTERNS = {known: re.compile(_words(known.spellings) + _VERSION + _EDGE) for known in LICENCES}
_PATTERNS |= {known: re.compile(_words(known.spellings) + _EDGE) for known in CONDITIONS}
_SAYS_NOTHING = re.compile(rf"{_words(FILLERS)}{_EDGE}|[\s,.;:/()、。]")
# A site or a repository, such as kanripo.org or owner/name.
_ADDRESS = r"(?:https?://)?[\w-]+(?:[./][\w-]+)+/?"
_SOURCE = re.compile(rf"{_ADDRESS}(?:,? (?:from|by way of) {_ADDRESS})* *;", re.ASCII)


@dataclass(frozen=True)
class Reading:
    licence: str
    duties: tuple[Duty, ...]  # the gravest first; none only if the terms are wholly known to ask nothing

    @property
    def duties_in_words(self) -> str:
        return ", ".join(self.duties) or "none"


def read_terms(terms: str) -> Reading:
    """Where the terms name several licences or conditions, the duties of them all."""
    text = _plain(_without_address(terms) or NONE_STATED)
    names: list[str] = []
    duties: set[Duty] = set()
    wholly_read = True
    at = 0
    while at < len(text):
        if found := _known_at(text, at):
            known, match = found
            duties.update(known.duties)
            if known.name:
                names.append(f"{known.name} {match['version'] or ''}".strip())
            at = match.end()
        elif filler := _SAYS_NOTHING.match(text, at):
            at = filler.end()
        else:
            wholly_read = False
            at += 1

    licence = ", ".join(dict.fromkeys(names))
    if not licence and duties == {Duty.ASK}:
        licence = Message("None stated")
    elif not licence:
        licence = Message("Terms of its own")
        duties.add(Duty.READ)  # a condition alone does not say what is allowed
    elif not wholly_read:
        licence = Message("Not wholly recognised; names {licence}", licence=licence)
        duties.add(Duty.READ)
    return Reading(licence, tuple(duty for duty in Duty if duty in duties))


def sharing_warnings(terms: Mapping[str, str]) -> list[str]:
    """From each source's terms, a sentence for each duty that names its sources. The gravest come first."""
    duties = {name: read_terms(text).duties for name, text in terms.items()}
    bound = {duty: [name for name in terms if duty in duties[name]] for duty in Duty}
    return [
        Message("{duty}: {sources}.", duty=_WARNINGS[duty], sources=", ".join(names))
        for duty, names in bound.items()
        if names
    ]


def _plain(text: str) -> str:
    """As the spellings of `licences` expect it."""
    simple = builtin_script().simplify(unicodedata.normalize("NFKC", text)).lower()
    return re.sub(r"[\s_\-‐‑‒–—─]+", " ", simple)


def _without_address(terms: str) -> str:
    """Terms may open with where the source is, up to a semicolon. MIT/GPL only looks like an address."""
    terms = terms.strip()
    if source := _SOURCE.match(terms):
        address = _plain(source[0])
        if not any(pattern.search(address) for pattern in _PATTERNS.values()):
            return terms[source.end() :].strip()
    return terms


def _known_at(text: str, at: int) -> tuple[Known, re.Match[str]] | None:
    for known, pattern in _PATTERNS.items():
        if match := pattern.match(text, at):
            return known, match
    return None
