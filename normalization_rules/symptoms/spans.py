"""What the reader finds in a text, and what it decides of each thing found."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    PRESENT = "present"
    DENIED = "denied"
    PAST = "past"
    DOUBTFUL = "doubtful"
    OTHER = "other"  # someone else's


class Time(StrEnum):
    """When the text says that it happened. This tells a new weakness of one side from an old stroke."""

    TODAY = "today"
    UNDATED = "undated"
    EARLIER = "earlier"  # some days or weeks ago
    LASTING = "lasting"  # it has gone on for long, or is told as part of an old story
    LONG_AGO = "long-ago"


@dataclass(slots=True)
class Span:
    """A stretch of a `Text`'s plain form that means something. Each step of the reader may change its status."""

    start: int
    end: int
    name: str  # "" for a word that is understood and says nothing
    kind: str
    gaps: tuple[tuple[int, int], ...] = ()  # stretches within it that are not its own words
    value: float | None = None
    status: Status = Status.PRESENT
    time: Time = Time.UNDATED
    is_current: bool = False  # it stands in the part of the text that tells how things are now
    denial: int | None = None  # where the word that denies it begins, if that stands right before it


class Mention(NamedTuple):
    name: str
    kind: str  # that of its row in symptoms.csv or patient_words.csv, or `value`, or `range`
    status: Status
    words: str  # as the text has them
    time: Time = Time.UNDATED
    value: float | None = None
    start: int = 0  # in the plain text
    end: int = 0
