"""What a run leaves in `runs/<run id>/`: its record, a folder for each model and seed, and the report."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pyarrow as pa
from pydantic import BaseModel, JsonValue

from fangji.plumbing.atomic import switch_link
from fangji.plumbing.formats import read_stored, write_stored
from fangji.warehouse.parquet import read_parquet, write_rows
from fangji.warehouse.workspace import Workspace

FORMAT = 1
RUN_RECORD = "run.json"
MODEL_RECORD = "trained.json"
WEIGHTS = "model"
PREDICTIONS_FILE = "predictions.parquet"
SCORED_SPLITS = ("dev", "test", "textbook")

PREDICTIONS = pa.schema(
    [
        *[(name, pa.string()) for name in ("split", "variant", "id")],
        *[(name, pa.list_(pa.string())) for name in ("herbs", "ranking")],
    ]
)


class RunRecord(BaseModel):
    format: int = FORMAT
    id: str
    asked: str
    started_at: datetime
    ended_at: datetime | None = None
    outcome: Literal["running", "succeeded", "failed", "interrupted", "skipped"] = "running"
    error: str = ""
    version_id: str | None = None
    flow_run_id: str | None = None  # Prefect's


class CurvePoint(BaseModel):
    number: int
    seconds: float
    loss: float
    dev_f1: float


class ModelRecord(BaseModel):
    format: int = FORMAT
    name: str
    seed: int
    version_id: str
    trained_in: str  # a run's id
    stored_at: datetime
    fingerprint: str  # the recipe, a hyphen and the seed
    options: dict[str, JsonValue]
    budget_minutes: float | None
    stopped: str
    seconds: float
    curve: list[CurvePoint]
    dev_f1: float

    @property
    def recipe(self) -> str:
        """A hash of the rows learned from, the options, the budget and the code."""
        return self.fingerprint.rpartition("-")[0]


@dataclass(frozen=True)
class Prediction:
    split: str
    variant: str
    id: str
    herbs: list[str]  # as the model wrote them, repeats included
    ranking: list[str] | None = None  # the likeliest herbs, best first; for the raw variant only


@dataclass(frozen=True)
class StoredModel:
    folder: Path
    record: ModelRecord

    @property
    def weights(self) -> Path:
        """The folder that the model saved itself into, with its vocabulary."""
        return self.folder / WEIGHTS

    def predictions(self) -> list[Prediction]:
        return [Prediction(**row) for row in read_parquet(self.folder / PREDICTIONS_FILE).to_pylist()]


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"


def write_run(workspace: Workspace, run: RunRecord) -> None:
    write_stored(workspace.runs / run.id / RUN_RECORD, run)


def list_runs(workspace: Workspace) -> list[RunRecord]:
    """Oldest first."""
    found = [read_stored(path, RunRecord, FORMAT) for path in workspace.runs.glob(f"[!.]*/{RUN_RECORD}")]
    return sorted(found, key=lambda run: run.started_at)


@contextmanager
def recording(workspace: Workspace, asked: str, flow_run_id: str | None = None) -> Iterator[RunRecord]:
    """A new run, whose end is recorded however it comes. The caller holds the workspace's lock."""
    for earlier in list_runs(workspace):
        if earlier.outcome == "running":  # yet the lock was free, so it was killed
            write_run(workspace, earlier.model_copy(update={"outcome": "interrupted"}))
    run = RunRecord(id=new_run_id(), asked=asked, started_at=datetime.now(UTC), flow_run_id=flow_run_id)
    write_run(workspace, run)
    try:
        yield run
        run.outcome = "succeeded"
    except Exception as error:
        run.outcome, run.error = "failed", str(error) or type(error).__name__
        raise
    except BaseException:
        run.outcome = "interrupted"
        raise
    finally:
        run.ended_at = datetime.now(UTC)
        write_run(workspace, run)


def report_path(workspace: Workspace, run_id: str) -> Path:
    return workspace.runs / run_id / "report.html"


def model_folder(workspace: Workspace, run_id: str, name: str, seed: int) -> Path:
    return workspace.runs / run_id / f"{name}-seed{seed}"


def link_weights(model: StoredModel, folder: Path) -> None:
    """As hard links, so that any run can be deleted."""
    shutil.copytree(model.weights, folder / WEIGHTS, copy_function=os.link)


def write_results(folder: Path, record: ModelRecord, predictions: Iterable[Prediction]) -> None:
    write_rows(folder / PREDICTIONS_FILE, PREDICTIONS, map(vars, predictions))
    write_stored(folder / MODEL_RECORD, record)


def read_model(folder: Path) -> StoredModel:
    return StoredModel(folder, read_stored(folder / MODEL_RECORD, ModelRecord, FORMAT))


def list_models(workspace: Workspace) -> list[StoredModel]:
    """Oldest first."""
    found = [read_model(path.parent) for path in workspace.runs.glob(f"[!.]*/[!.]*/{MODEL_RECORD}")]
    return sorted(found, key=lambda model: model.record.stored_at)


def latest_models(workspace: Workspace, version_id: str) -> list[StoredModel]:
    """The newest folder of each model and seed for this version, whichever run made it.

    Seeds left from an earlier recipe are no longer the same model, and must not enter its mean.
    """
    models = [model for model in list_models(workspace) if model.record.version_id == version_id]
    recipes = {model.record.name: model.record.recipe for model in models}
    models = [model for model in models if model.record.recipe == recipes[model.record.name]]
    return list({(model.record.name, model.record.seed): model for model in models}.values())


def serving_model(workspace: Workspace) -> StoredModel | None:
    return read_model(workspace.serving.resolve()) if workspace.serving.exists() else None


def serve(workspace: Workspace, model: StoredModel) -> None:
    switch_link(workspace.serving, model.folder)
