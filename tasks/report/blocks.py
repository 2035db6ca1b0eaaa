"""What a section of the report is made of. Every string is shown as text; only a plot's SVG is markup."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Tile:
    figure: str
    label: str


@dataclass(frozen=True)
class Tiles:
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Shaded:
    text: str
    shade: float  # from 0 to 1
    bold: bool = False


@dataclass(frozen=True)
class Grid:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Shaded]]
    labels: int = 1  # leading columns of words; the rest hold numbers
    spans: Sequence[tuple[str, int]] = ()  # a row above the header: titles, and how many columns each covers
    folded: bool = False


@dataclass(frozen=True)
class Plot:
    caption: str
    svg: str


@dataclass(frozen=True)
class Attempt:
    model: str
    herbs: Sequence[str]
    missed: Sequence[str]
    f1: float


@dataclass(frozen=True)
class Comparison:
    split: str
    name: str
    symptoms: str
    reference: Sequence[str]
    seen: bool
    attempts: Sequence[Attempt]  # the leading model first


@dataclass(frozen=True)
class Browser:
    cases: Sequence[Comparison]
    letters: Mapping[str, str]  # for its search: each other form of a character of the cases, with the form they use
    aliases: Mapping[str, str]  # and each other name of their herbs


Block = Text | Tiles | Grid | Plot | Comparison | Browser


@dataclass(frozen=True)
class Chapter:
    title: str
    blocks: Sequence[Block]
