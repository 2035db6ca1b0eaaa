"""What every prescription model takes, gives and must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict

MAX_HERBS = 20

Tokens = Sequence[str]  # the characters of a symptom text (a str will do), or a benchmark's symptom ids
Ranking = list[tuple[str, float]]  # herbs with their scores, best first
Device = Literal["auto", "cpu", "cuda"]
StopReason = Literal["complete", "early stop", "time budget", "max epochs"]


class Setting(NamedTuple):
    """The kind of source that a text comes from."""

    modern: bool = False  # in today's wording
    visit: bool = False  # one patient's, where a formulary speaks of a disease


@dataclass(frozen=True)
class Example:
    tokens: Tokens
    herbs: tuple[str, ...]  # in written order, no repeats
    group: str  # near-duplicates share a group


@dataclass(frozen=True)
class Epoch:
    """One point of a learning curve."""

    number: int
    seconds: float  # since training began
    loss: float
    dev_f1: float


@dataclass(frozen=True)
class FitSummary:
    stopped: StopReason = "complete"
    curve: tuple[Epoch, ...] = ()


@dataclass(frozen=True)
class FitContext:
    """The circumstances of one training run, as opposed to the model's own options."""

    checkpoints: Path  # an existing folder; what a killed run left there is resumed
    seed: int = 0
    budget_seconds: float | None = None
    device: Device = "auto"
    on_progress: Callable[[str, int, int], None] = lambda step, done, total: None


class ModelOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Model(ABC):
    """Proposes herbs for symptoms. Built as `cls(cls.Options(...))`."""

    Options: ClassVar[type[ModelOptions]] = ModelOptions
    stores_rows: ClassVar[bool] = True  # whether its training rows can be read back from what it saves

    def __init__(self, options: ModelOptions) -> None:
        self.options = options

    @abstractmethod
    def fit(self, train: Sequence[Example], dev: Sequence[Example], context: FitContext) -> FitSummary:
        """Learn from `train`, vocabularies included, and make every choice on `dev`."""

    @abstractmethod
    def predict(self, inputs: Sequence[Tokens]) -> list[list[str]]:
        """At most `MAX_HERBS` distinct herbs for each input."""

    @abstractmethod
    def rank(self, inputs: Sequence[Tokens], k: int) -> list[Ranking]:
        """The `k` likeliest herbs for each input, with scores from 0 to 1."""

    def predict_variants(self, inputs: Sequence[Tokens]) -> dict[str, list[list[str]]]:
        """Other ways to run the same weights, by variant name. These outputs may hold repeats."""
        return {}

    def annotated(self, text: str, findings: Callable[[], Iterable[str]], setting: Setting) -> Tokens:
        """This model's input for a text. One that can use them adds the text's findings, and its setting."""
        return text

    def served_setting(self) -> Setting:
        """That of a text which a practitioner has typed."""
        return Setting(modern=True)

    def on(self, device: Device) -> Self:
        """A loaded model starts on the CPU, and one that gains by it moves."""
        return self

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write all that `load` needs, options included, in formats that run no code when read."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...
