"""What every triage model does."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


class LabelledText(NamedTuple):
    text: str
    label: str


class Ranker(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...

    def scores(self, texts: Sequence[str]) -> Matrix:
        """[texts, labels]; higher is likelier."""

    def words_for(self, text: str, label: str) -> list[str]:
        """The text's words that speak for the label, strongest first."""

    def knows(self, text: str, labels: Sequence[str]) -> bool:
        """Whether the text gives any ground for choosing among these labels."""

    def save(self, folder: Path) -> None: ...


def description_key(text: str) -> str:
    """What copies of one description share, whatever their case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))
