"""What a run leaves in `runs/<run id>/`: its record, a folder for each model and seed, and the report."""

import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pyarrow as pa
from filelock import FileLock, Timeout
from pydantic import BaseModel, JsonValue

from fangji.plumbing.atomic import link_or_copy
from fangji.plumbing.errors import DamagedFileError
from fangji.plumbing.formats import read_all_stored, read_stored, write_stored
from fangji.warehouse.history import MODEL_RECORD, mend_links, read_history, write_history
from fangji.warehouse.parquet import read_parquet, write_rows
from fangji.warehouse.problems import set_problem
from fangji.warehouse.stages import begin_use, is_whole
from fangji.warehouse.workspace import Workspace

FORMAT = 3  # from here on, no run's record or report holds the text of a private source
RUN_RECORD = "run.json"
WEIGHTS = "model"
PREDICTIONS_FILE = "predictions.parquet"
MODEL_FILES = (MODEL_RECORD, PREDICTIONS_FILE, f"{WEIGHTS}/model.json")

PREDICTIONS = pa.schema(
    [
        *[(name, pa.string()) for name in ("split", "variant", "id")],
        *[(name, pa.list_(pa.string())) for name in ("herbs", "ranking")],
    ]
)


class RunRecord(BaseModel):
    format: int = FORMAT
    id: str
    number: int = 0  # orders the runs, whatever the clock said; 0 in format 1
    asked: str
    started_at: datetime
    ended_at: datetime | None = None
    outcome: Literal["running", "succeeded", "failed", "interrupted", "skipped"] = "running"
    error: str = ""
    version_id: str | None = None
    published: bool = False  # it made that version current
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
    number: int = 0  # orders the models, as a run's does
    fingerprint: str  # the recipe, a hyphen and the seed
    options: dict[str, JsonValue]
    budget_minutes: float | None
    stopped: str
    seconds: float
    curve: list[CurvePoint]
    dev_f1: float
    modern_dev_f1: float | None = None  # on the dev rows in today's wording, if there are enough

    @property
    def merit(self) -> float:
        """What models are chosen by: today's wording counts as much as all the rest."""
        return self.dev_f1 if self.modern_dev_f1 is None else (self.dev_f1 + self.modern_dev_f1) / 2

    @property
    def may_serve(self) -> bool:
        """A user's own model (package.module:Class) runs their code, so nothing may choose it for them."""
        return ":" not in self.name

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


def is_sound(model: StoredModel) -> bool:
    return is_whole(model.folder, MODEL_FILES)


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"


def write_run(workspace: Workspace, run: RunRecord) -> None:
    write_stored(workspace.runs / run.id / RUN_RECORD, run)


def list_runs(workspace: Workspace) -> list[RunRecord]:
    """Oldest first."""
    found = read_all_stored(workspace.runs.glob(f"[!.]*/{RUN_RECORD}"), RunRecord, FORMAT)
    return sorted(found.values(), key=lambda run: (run.number, run.started_at))


def runs_as_they_stand(workspace: Workspace) -> list[RunRecord]:
    """Oldest first. One that was killed could not record that, and shows as interrupted all the same."""
    idle = {run.id for run in list_runs(workspace) if run.outcome == "running" and not _is_at_work(workspace, run.id)}
    return [
        run.model_copy(update={"outcome": "interrupted"}) if run.outcome == "running" and run.id in idle else run
        for run in list_runs(workspace)  # again, since one may just have ended
    ]


def _is_at_work(workspace: Workspace, run_id: str) -> bool:
    try:
        with _sign_of_life(workspace, run_id).acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # a read-only disk, on which nothing runs
        return False


def _sign_of_life(workspace: Workspace, run_id: str) -> FileLock:
    """The system frees it when its holder dies."""
    return FileLock(workspace.runs / run_id / ".lock")


def new_run(workspace: Workspace, asked: str, flow_run_id: str | None) -> RunRecord:
    number = 1 + max((run.number for run in list_runs(workspace)), default=0)
    return RunRecord(id=new_run_id(), number=number, asked=asked, started_at=datetime.now(UTC), flow_run_id=flow_run_id)


@contextmanager
def recording(workspace: Workspace, asked: str, flow_run_id: str | None = None) -> Iterator[RunRecord]:
    """A new run, whose end is recorded however it comes. The caller holds the workspace's lock."""
    for earlier in list_runs(workspace):
        if earlier.outcome == "running":  # yet the lock was free, so it was killed
            write_run(workspace, earlier.model_copy(update={"outcome": "interrupted"}))
    run = new_run(workspace, asked, flow_run_id)
    (alive := _sign_of_life(workspace, run.id)).acquire()
    try:
        write_run(workspace, run)
        begin_use(workspace, run.number)
        mend_links(workspace)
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
        try:
            write_run(workspace, run)
        finally:
            alive.release()


def report_path(workspace: Workspace, run_id: str) -> Path:
    return workspace.runs / run_id / "report.html"


def model_folder(workspace: Workspace, run_id: str, name: str, seed: int) -> Path:
    return workspace.runs / run_id / f"{name.replace(':', '.')}-seed{seed}"  # Windows allows no colon


def link_weights(model: StoredModel, folder: Path) -> None:
    """As hard links or copies, so that any run can be deleted."""
    shutil.copytree(model.weights, folder / WEIGHTS, copy_function=link_or_copy)


def write_results(folder: Path, record: ModelRecord, predictions: Iterable[Prediction]) -> None:
    write_rows(folder / PREDICTIONS_FILE, PREDICTIONS, map(vars, predictions))
    write_stored(folder / MODEL_RECORD, record)


def read_model(folder: Path) -> StoredModel:
    return StoredModel(folder, read_stored(folder / MODEL_RECORD, ModelRecord, FORMAT))


def list_models(workspace: Workspace) -> list[StoredModel]:
    """Oldest first."""
    found = read_all_stored(workspace.runs.glob(f"[!.]*/[!.]*/{MODEL_RECORD}"), ModelRecord, FORMAT)
    models = (StoredModel(path.parent, record) for path, record in found.items())
    return sorted(models, key=lambda model: (model.record.number, model.record.stored_at))


def latest_models(workspace: Workspace, version_id: str) -> list[StoredModel]:
    """The newest folder of each model and seed for this version, whichever run made it."""
    return latest_of([model for model in list_models(workspace) if model.record.version_id == version_id])


def latest_of(models: Sequence[StoredModel]) -> list[StoredModel]:
    """Seeds left from an earlier recipe are no longer the same model, and must not enter its mean."""
    recipes = {model.record.name: model.record.recipe for model in models}
    models = [model for model in models if model.record.recipe == recipes[model.record.name]]
    return list({(model.record.name, model.record.seed): model for model in models}.values())


def serving_model(workspace: Workspace) -> StoredModel | None:
    name = read_history(workspace).serving
    return read_model(workspace.root / name) if name else None


def serving_record(workspace: Workspace) -> ModelRecord | None:
    """None also if it is damaged."""
    with suppress(DamagedFileError):
        if serving := serving_model(workspace):
            return serving.record
    return None


def model_name(workspace: Workspace, model: StoredModel) -> str:
    return f"{workspace.runs.name}/{model.folder.parent.name}/{model.folder.name}"


def serve(workspace: Workspace, model: StoredModel) -> None:
    write_history(workspace, read_history(workspace).model_copy(update={"serving": model_name(workspace, model)}))
    set_problem(workspace, "model", "")
