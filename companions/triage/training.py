"""A triage model for a set of examples."""

from collections.abc import Sequence
from pathlib import Path

from fangji.companions.triage.models.base import LabelledText, Ranker
from fangji.companions.triage.models.registry import MODELS
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.errors import UserError
from fangji.warehouse.companions import companion_model
from fangji.warehouse.workspace import Workspace


def stored_model(workspace: Workspace, name: str, examples: Sequence[LabelledText]) -> Path:
    fingerprint = digest(name, examples, code_digest("fangji.companions.triage.models"))
    return companion_model(workspace, "triage", fingerprint, lambda folder: MODELS[name].fit(examples).save(folder))


def model_for(workspace: Workspace | None, name: str, examples: Sequence[LabelledText]) -> Ranker:
    """A workspace keeps it, so that the same examples are learned only once."""
    if name not in MODELS:
        raise UserError(f"There is no triage model called {name}: use one of {', '.join(MODELS)}.")
    kind = MODELS[name]
    return kind.load(stored_model(workspace, name, examples)) if workspace else kind.fit(examples)
