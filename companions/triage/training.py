"""A triage model for a set of examples."""

from collections.abc import Sequence
from importlib.metadata import version

from fangji.companions.triage.models.base import Example, Ranker
from fangji.companions.triage.models.registry import MODELS
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.errors import UserError
from fangji.warehouse.companions import trained
from fangji.warehouse.workspace import Workspace


def recipe() -> str:
    """Lemmas and stop words come from libraries, so their versions count too."""
    return digest(code_digest("fangji.companions.triage.models"), version("simplemma"), version("scikit-learn"))


def model_for(workspace: Workspace | None, name: str, examples: Sequence[Example]) -> Ranker:
    """A workspace keeps it, so that the same examples are learned only once."""
    if name not in MODELS:
        raise UserError(f"There is no triage model called {name}: use one of {', '.join(MODELS)}.")
    kind = MODELS[name]
    if workspace is None:
        return kind.fit(examples)
    fingerprint = digest(name, examples, recipe())
    return kind.load(trained(workspace, "triage", name, fingerprint, lambda folder: kind.fit(examples).save(folder)))
