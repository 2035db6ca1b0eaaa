"""A small classifier of emergencies, for the endless wordings that no row of a table foresees.

It is a logistic regression on what the reader leaves standing: the characters or words of a text, without its denied
and past spans, and the names of its findings, alone and in pairs. A second layer names the danger. It learns from the
model-written `texts/`, and `benchmarks/urgency.py fit` makes its weights.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from fangji.clinic.case import Case
from fangji.clinic.urgency.dangers import DANGERS
from fangji.clinic.urgency.discriminators import may_be_happening
from fangji.normalization_rules.symptoms.findings import Findings
from fangji.normalization_rules.symptoms.spans import Mention

TEXTS = Path(__file__).with_name("texts")
WEIGHTS = Path(__file__).with_name("classifier.npz")
STEP = 1 / 16  # the weights are stored as whole numbers of this
LONGEST_GRAM, STEM, MOST_PAIRED = 3, 6, 25
LENGTH_POWER = 0.35  # a feature counts for less in a long text, but far less so than in a mean
_CHINESE, _LATIN = re.compile(r"[^\W\da-z_]+"), re.compile("[a-z]+")
_CLAUSE = re.compile(r"(?:[^,。;!?\n.]|\.(?=\d))+")
_BLANK = "\0"


class Verdict(NamedTuple):
    odds: float  # the log odds of an emergency
    danger: str
    words: str  # the clause that weighs most


def classify(case: Case, findings: Findings) -> Verdict:
    found = features(case, findings)
    urgency, dangers = _scores(found)
    weights, text = _weights(), standing_text(case)
    clauses = [(_scores(_grams(clause[0]))[0], clause.span()) for clause in _CLAUSE.finditer(text)]
    words = case.reading.text.quote(*max(clauses)[1]) if clauses else ""
    return Verdict(urgency * scale(len(found)) + float(weights["bias"]), list(DANGERS)[int(dangers.argmax())], words)


def features(case: Case, findings: Findings) -> set[str]:
    told = [one for one in case.mentions if one.kind not in ("tongue", "pulse", "value")]
    now = sorted(findings.with_implied(one.name for one in told if may_be_happening(one)))
    found = set(_grams(standing_text(case)))
    found |= {f"now:{name}" for name in now}
    found |= {f"both:{first}:{second}" for first, second in combinations(now[:MOST_PAIRED], 2)}
    found |= {f"{one.status}:{one.name}" for one in told if not may_be_happening(one)}
    found |= {f"cue:{cue.kind}" for cue in case.reading.cues}
    # Words that the user adds count as if the text had them.
    return found | {gram for one in told if one.end == 0 and may_be_happening(one) for gram in _grams(one.name)}


def standing_text(case: Case) -> str:
    """The plain text, with a blank for each letter of what is denied, over, or taken out by the user."""
    kept, letters = set(case.mentions), list(case.reading.text.plain)
    for mention in case.reading.mentions:
        if mention not in kept or _is_over(mention):
            letters[mention.start : mention.end] = _BLANK * (mention.end - mention.start)
    return "".join(letters)


def scale(count: int) -> float:
    return float((count + 3) ** -LENGTH_POWER)


def key(feature: str) -> int:
    return crc32(feature.encode(errors="replace"))


def _is_over(mention: Mention) -> bool:
    is_about_the_person = mention.kind in ("state", "value", "range")
    return not is_about_the_person and not may_be_happening(mention) and mention.time != "lasting"


def _grams(text: str) -> Iterator[str]:
    for run in _CHINESE.findall(text):
        for size in range(1, LONGEST_GRAM + 1):
            yield from (run[at : at + size] for at in range(len(run) - size + 1))
    for clause in re.split(f"[,.;{_BLANK}]", text):
        stems = [word[:STEM] for word in _LATIN.findall(clause)]
        yield from (*stems, *map(" ".join, pairwise(stems)))


def _scores(found: Iterable[str]) -> tuple[float, NDArray[np.int64]]:
    """The sum of the weights for urgency, and for each danger."""
    weights, keys = _weights(), np.array([key(feature) for feature in set(found)], np.uint32)
    rows = np.searchsorted(weights["keys"], keys).clip(max=len(weights["keys"]) - 1)
    rows = rows[weights["keys"][rows] == keys]
    return float(weights["urgency"][rows].sum() * STEP), weights["dangers"][rows].sum(0)


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)
