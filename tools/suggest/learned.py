"""What a suggester takes from a trained model and the corpus behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from weakref import WeakValueDictionary

from pydantic import TypeAdapter

from fangji.clinic.patterns import Pattern
from fangji.models.base import Model
from fangji.models.matrices import blocks
from fangji.models.registry import model_code_digest
from fangji.normalization_rules.registry import SYMPTOMS
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.errors import UserError
from fangji.plumbing.progress import progress_bar
from fangji.tasks.evaluate.practice import library_patterns
from fangji.tasks.train.run import load_model, model_inputs
from fangji.tools.suggest.calibration import Calibration, Proposal, propose
from fangji.tools.suggest.evidence_rows import library_ids
from fangji.tools.suggest.relevance import Relevance, load_relevance
from fangji.warehouse.checksums import require_whole
from fangji.warehouse.runs import StoredModel, latest_models, list_models, serving_model
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.versions import Version, current_version, open_version
from fangji.warehouse.workspace import Workspace

CALIBRATION_ROWS = 1500
_PATTERNS = TypeAdapter(list[Pattern])
_in_use = WeakValueDictionary[tuple[Path, datetime], Model]()  # so that a new rule or version loads no model again


@dataclass(frozen=True)
class Learned:
    stored: StoredModel
    model: Model
    calibration: Calibration
    relevance: Callable[[], Relevance]
    starter: bool


def open_learned(workspace: Workspace, name: str | None, rulebook: Rulebook) -> Learned:
    stored = _choose(workspace, name)
    version = open_version(workspace, stored.record.version_id)
    require_whole(stored.folder)
    if (model := _in_use.get(key := (stored.folder, stored.record.stored_at))) is None:
        # One text at a time gains nothing from a GPU.
        model = _in_use[key] = load_model(stored, "cpu", workspace.root if name else None)
    calibration = _calibration(workspace, stored, model, version, rulebook)
    return Learned(stored, model, calibration, load_relevance(workspace, version), version.manifest.starter)


def load_library(workspace: Workspace, version: Version, rulebook: Rulebook) -> list[Pattern]:
    def produce(folder: Path) -> None:
        found = list(library_patterns(version, load_findings(rulebook), library_ids(version)))
        (folder / "patterns.json").write_bytes(_PATTERNS.dump_json(found))

    sources = {name: source.modern for name, source in version.manifest.sources.items()}
    fingerprint = digest(version.id, sources, rulebook.fingerprint(SYMPTOMS), code_digest(__name__))
    return _PATTERNS.validate_json(
        (cached_stage(workspace, "library", fingerprint, produce) / "patterns.json").read_bytes()
    )


def _calibration(
    workspace: Workspace, stored: StoredModel, model: Model, version: Version, rulebook: Rulebook
) -> Calibration:
    """On the dev rows of the model's own version: a later version's may be rows that it trained on."""

    def produce(folder: Path) -> None:
        inputs = model_inputs(model, version, "dev", load_findings(rulebook))[:CALIBRATION_ROWS]
        answers = version.table("dev", ["herbs"])["herbs"].to_pylist()[:CALIBRATION_ROWS]
        proposals: list[Proposal] = []
        hits: list[bool] = []
        with progress_bar("calibrating", len(inputs)) as bar:
            for block in blocks(len(inputs)):
                for herbs, found in zip(answers[block], propose(model, inputs[block]), strict=True):
                    proposals += found
                    hits += [proposal.label in herbs for proposal in found]
                bar.advance(len(inputs[block]))
        train = version.table("train", ["herbs"])["herbs"].to_pylist()
        (folder / "calibration.json").write_bytes(Calibration.fit(train, proposals, hits).model_dump_json().encode())

    code = code_digest(__name__), model_code_digest(stored.record.name)
    folder = cached_stage(
        workspace, "calibration", digest(stored.record.fingerprint, stored.record.trained_in, code), produce
    )
    return Calibration.model_validate_json((folder / "calibration.json").read_bytes())


def _choose(workspace: Workspace, name: str | None) -> StoredModel:
    """The serving model; or a named model's best seed, on the current version if it was trained there."""
    if name is None:
        if serving := serving_model(workspace):
            return serving
        raise UserError(f"{workspace.root} has no serving model yet: run `fangji run`.")
    stored = list_models(workspace)
    named = [model for model in stored if model.record.name == name]
    if not named:
        trained = ", ".join(sorted({model.record.name for model in stored})) or "none"
        raise UserError(f"{workspace.root} has no trained model called {name} (it has {trained}): run `fangji train`.")
    current = [model for model in latest_models(workspace, current_version(workspace).id) if model.record.name == name]
    return max(current, key=lambda model: model.record.merit, default=named[-1])
