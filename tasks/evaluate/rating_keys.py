"""When two ratings come from one rater, and when they concern one output."""

import unicodedata
from collections.abc import Sequence

from fangji.plumbing.digest import digest


def rater_key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def output_key(symptoms: str, reference: Sequence[str], herbs: Sequence[str]) -> str:
    """A hash of what the rater sees, which tells nothing about the model."""
    return digest(symptoms, list(reference), list(herbs))
