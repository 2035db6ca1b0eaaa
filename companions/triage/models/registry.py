"""The triage models by name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fangji.companions.triage.models.base import LabelledText, Ranker
from fangji.companions.triage.models.keywords import Keywords, fit_keywords
from fangji.companions.triage.models.ridge import Ridge, fit_ridge
from fangji.models.storage import load_record


class RankerKind(NamedTuple):
    fit: Callable[[Sequence[LabelledText]], Ranker]
    load: Callable[[Path], Ranker]


DEFAULT = "ridge"
MODELS = {
    DEFAULT: RankerKind(fit_ridge, Ridge.load),
    "keywords": RankerKind(partial(fit_keywords, loss="perceptron"), partial(load_record, kind=Keywords)),
    "keywords-softmax": RankerKind(partial(fit_keywords, loss="softmax"), partial(load_record, kind=Keywords)),
}
