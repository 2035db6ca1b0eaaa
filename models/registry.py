"""Every prescription model by name. A model's module is imported only when it is asked for."""

import importlib
from collections.abc import Mapping

from fangji.models.base import Model, ModelOptions
from fangji.plumbing.documents import validated
from fangji.plumbing.errors import UserError

MODELS = {
    "popular": "fangji.models.popular:Popular",
    "neighbours": "fangji.models.neighbours:Neighbours",
    "multilabel": "fangji.models.paper.multilabel:MultiLabel",
    "seq2seq": "fangji.models.paper.seq2seq:Seq2Seq",
    "seq2seq-coverage": "fangji.models.paper.seq2seq:Seq2SeqCoverage",
    "seq2seq-soft": "fangji.models.paper.seq2seq:Seq2SeqSoft",
    "seq2seq-coverage-soft": "fangji.models.paper.seq2seq:Seq2SeqCoverageSoft",
    "flagship": "fangji.models.flagship.model:Flagship",
}


def check_name(name: str) -> str:
    if name not in MODELS:
        raise UserError(f"There is no model called {name!r}: choose from {', '.join(MODELS)}.")
    return name


def model_class(name: str) -> type[Model]:
    module, _, attribute = MODELS[check_name(name)].partition(":")
    found: type[Model] = getattr(importlib.import_module(module), attribute)
    return found


def model_options(name: str, values: Mapping[str, object], where: str = "") -> ModelOptions:
    """The model's options with its defaults filled in, or one sentence on the first fault in `values`."""
    return validated(model_class(name).Options, dict(values), where or f"The options of {name}")


def build_model(name: str, values: Mapping[str, object] | None = None) -> Model:
    return model_class(name)(model_options(name, values or {}))
