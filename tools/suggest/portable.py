"""A trained model with its rules, in a folder that needs no workspace."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.atomic import creating_folder
from fangji.plumbing.errors import UserError
from fangji.plumbing.formats import read_stored, write_stored
from fangji.tasks.sources.privacy import ids_of, private_sources, require_sources
from fangji.tasks.train.run import load_model
from fangji.tools.suggest.calibration import Calibration
from fangji.tools.suggest.learned import Learned, open_learned
from fangji.tools.suggest.relevance import Relevance, fit_relevance
from fangji.warehouse.checksums import seal
from fangji.warehouse.history import MODEL_RECORD
from fangji.warehouse.runs import WEIGHTS, read_model
from fangji.warehouse.versions import open_version
from fangji.warehouse.workspace import Workspace

FORMAT = 2
EXPORTED = "exported.json"


class Exported(BaseModel):
    format: int = FORMAT
    terms: dict[str, str]  # of each source that it learned from
    starter: bool
    calibration: Calibration
    relevance: Relevance


def export_model(workspace: Workspace, name: str | None, folder: Path, clinics: Sequence[str] = ()) -> dict[str, str]:
    """Returns the terms of each source that the model learned from. `clinics` are private ones that may leave."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty: name a new folder for the model.")
    rulebook = open_rulebook(workspace.rules)
    learned = open_learned(workspace, name, rulebook)
    version = open_version(workspace, learned.stored.record.version_id)
    require_sources(version, clinics)
    terms = {source: about.terms for source, about in version.manifest.sources.items() if about.role == "corpus"}
    private = sorted(private_sources(workspace, version).intersection(terms).difference(clinics))
    if private and learned.model.stores_rows:
        raise UserError(
            f"{learned.stored.record.name} stores the rows that it learned from, and {', '.join(private)} is private: "
            f"export another model, or share those rows on purpose with --clinic {private[0]}."
        )
    relevance = fit_relevance(version, ids_of(version, private)) if private else learned.relevance()
    if folder.exists():
        folder.rmdir()
    with creating_folder(folder) as partial:
        shutil.copytree(learned.stored.weights, partial / WEIGHTS)
        shutil.copyfile(learned.stored.folder / MODEL_RECORD, partial / MODEL_RECORD)
        write_stored(
            partial / EXPORTED,
            Exported(terms=terms, starter=learned.starter, calibration=learned.calibration, relevance=relevance),
        )
        seal(partial)  # before the rules, which the receiver may edit
        (rules := Workspace(partial).rules).mkdir()
        for path in {row.path for row in rulebook.own if row.table != "corrections"}:
            shutil.copyfile(path, rules / path.name)
    return terms


def open_exported(folder: Path, name: str | None = None) -> Learned:
    exported, stored = read_stored(folder / EXPORTED, Exported, FORMAT), read_model(folder)
    model = load_model(stored, "cpu", folder if name == stored.record.name else None)
    return Learned(stored, model, exported.calibration, lambda: exported.relevance, exported.starter)
