"""The triage models by name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fangji.models.storage import load_record
from fangji.models.triage.base import Example, Ranker
from fangji.models.triage.keywords import Keywords, fit_keywords
from fangji.models.triage.ridge import Ridge, fit_ridge


class Kind(NamedTuple):
    fit: Callable[[Sequence[Example]], Ranker]
    load: Callable[[Path], Ranker]


DEFAULT = "ridge"
MODELS = {
    DEFAULT: Kind(fit_ridge, Ridge.load),
    "keywords": Kind(partial(fit_keywords, loss="perceptron"), partial(load_record, kind=Keywords)),
    "keywords-softmax": Kind(partial(fit_keywords, loss="softmax"), partial(load_record, kind=Keywords)),
}
