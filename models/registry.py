"""Every prescription model by name. A model's module is imported only when it is asked for."""

import importlib
from collections.abc import Mapping
from pathlib import Path

from fangji.models.base import Model, ModelOptions
from fangji.models.own import import_own_model, is_own_model
from fangji.plumbing.digest import code_digest
from fangji.plumbing.documents import validated
from fangji.plumbing.errors import UserError
from fangji.plumbing.foreign_code import foreign_code_digest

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
CHOICES = f"choose from {', '.join(MODELS)}, or name your own as package.module:Class"


def is_model_name(name: str) -> bool:
    return name in MODELS or is_own_model(name)


def listed_names(text: str) -> list[str]:
    """The names in `--models`. Letter case matters only in a user's own, which Python imports."""
    names = text.replace("，", " ").replace(",", " ").replace("：", ":").split()
    return list(dict.fromkeys(name if is_own_model(name) else name.lower() for name in names))


def check_name(name: str) -> str:
    if not is_model_name(name):
        raise UserError(f"There is no model called {name!r}: {CHOICES}.")
    return name


def model_class(name: str, asked_in: Path | None = None) -> type[Model]:
    """A user's own model is imported only if they have asked for it, and never from `asked_in`, their workspace."""
    if is_own_model(check_name(name)):
        if asked_in is None:
            raise UserError(
                f"{name} is not one of fangji's models, and runs only when you name it: add --model {name}."
            )
        return import_own_model(name, asked_in)
    module, _, attribute = MODELS[name].partition(":")
    found: type[Model] = getattr(importlib.import_module(module), attribute)
    return found


def model_code_digest(name: str) -> str:
    """A hash of the code that the model runs. A user's own model must have been imported."""
    module = MODELS.get(name, name).partition(":")[0]
    return foreign_code_digest(module) if is_own_model(name) else code_digest(module)


def model_options(
    name: str, values: Mapping[str, object], where: str = "", asked_in: Path | None = None
) -> ModelOptions:
    """The model's options with its defaults filled in, or one sentence on the first fault in `values`."""
    return validated(model_class(name, asked_in).Options, dict(values), where or f"The options of {name}")


def build_model(name: str, values: Mapping[str, object] | None = None, asked_in: Path | None = None) -> Model:
    return model_class(name, asked_in)(model_options(name, values or {}, asked_in=asked_in))
