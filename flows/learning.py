"""The steps from the current version to trained models, scores and a report."""

from functools import partial
from itertools import product

from prefect import unmapped
from prefect.artifacts import create_link_artifact
from prefect.transactions import CommitMode, transaction

from fangji.flows.runtime.job import Job, say, show_table
from fangji.flows.runtime.units import show_as_cached, stage, unit
from fangji.flows.runtime.workers import mapping_on
from fangji.plumbing.cores import run_in_process
from fangji.plumbing.errors import describe
from fangji.tasks.evaluate.headline import headline
from fangji.tasks.evaluate.run import evaluate_models
from fangji.tasks.report.page import write_report
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import check_options, side_by_side, train_model
from fangji.tasks.train.serving import promote
from fangji.tools.suggest.suggester import Suggester
from fangji.warehouse.builds import write_build
from fangji.warehouse.history import read_history
from fangji.warehouse.runs import StoredModel, latest_models
from fangji.warehouse.stages import Tracked, track_reuse
from fangji.warehouse.versions import open_version
from fangji.warehouse.workspace import Workspace

_choose_serving = unit("promote", "choose the model that suggests")(promote)
_evaluate = unit("evaluate", "evaluate {version_id}")(evaluate_models)
_report = unit("report", "report on {version_id}")(write_report)


def train(job: Job) -> None:
    workspace, version_id = job.workspace, _version_id(job)
    processes = side_by_side(open_version(workspace, version_id), job.settings.train, job.cores)
    with mapping_on(job.cluster, job.cores, processes):
        at_once = bool(job.cluster) or processes > 1
        models, failures = _train_all(
            workspace, version_id, job.run.id, job.settings.train, at_once, wait_for=job.upstream
        )
    job.failures += failures
    job.upstream = [models]
    candidates = [model.folder for model in models if model.record.may_serve]
    if models and version_id != read_history(workspace).current:
        say(f"Version {version_id} is not current, so none of its models serves.")
    elif models and not candidates:
        say("Your own models never serve: `fangji suggest --model NAME` asks one.")
    elif models:
        promotion = _choose_serving(workspace, version_id, candidates, job.settings.train.device, wait_for=[models])
        job.build.serving = promotion.reason
        write_build(workspace, job.run.id, job.build)
        say(promotion.reason)
        _prepare_suggestions(workspace, wait_for=[promotion])


@unit("training", "train models on {version_id}")
def _train_all(
    workspace: Workspace, version_id: str, run_id: str, options: TrainOptions, at_once: bool
) -> tuple[list[StoredModel], list[str]]:
    """The parent of each model's task. Unless `at_once`, they take turns in this thread, where Ctrl-C reaches them."""
    check_options(workspace, options)
    names, seeds = zip(*product(options.models, options.seeds), strict=True)
    shared, models, failures, reused = (workspace, version_id, run_id), [], [], True
    with transaction(commit_mode=CommitMode.EAGER):  # or one model's failure would show the others as rolled back
        if at_once:
            states = iter(_train.map(*shared, names, seeds, unmapped(options), return_state=True))
        else:
            states = (_train(*shared, *pair, options, return_state=True) for pair in zip(names, seeds, strict=True))
        for name, state in zip(names, states, strict=True):
            reused &= state.name == "Cached"
            if isinstance(model := state.result(raise_on_failure=False), BaseException):
                failures.append(f"Training {name} failed: {describe(model)}")
                continue
            models.append(model)
            record = model.record
            how = f"{record.stopped} after {record.seconds:.0f} s" if record.trained_in == run_id else "unchanged"
            say(f"{name}: {how}, dev F1 {record.dev_f1:.1%}.")
    return show_as_cached(Tracked((models, failures), reused))


@unit("train", "train {name}, seed {seed}")
def _train(
    workspace: Workspace, version_id: str, run_id: str, name: str, seed: int, options: TrainOptions
) -> StoredModel:
    return show_as_cached(run_in_process(track_reuse, train_model, workspace, version_id, run_id, name, seed, options))


@partial(stage, "prepare", "calibrate and index for suggestions")
def _prepare_suggestions(workspace: Workspace) -> None:
    Suggester(workspace)  # opening one fills its caches, so the first suggestion need not wait


def evaluate(job: Job) -> None:
    version_id = _version_id(job)
    if folders := [model.folder for model in latest_models(job.workspace, version_id)]:
        scores = _evaluate(job.workspace, version_id, job.run.id, folders, wait_for=job.upstream, return_state=True)
        show_table(
            "fangji-scores", *headline(scores.result()), f"Micro-averaged scores on version {version_id}, in percent"
        )
        job.upstream = [scores]


def report(job: Job) -> None:
    path = _report(job.workspace, _version_id(job), job.run.id, wait_for=job.upstream)
    create_link_artifact(path.as_uri(), "report.html", "fangji-report", f"The report, at `{path}`")
    say(f"Report: {path}")


def _version_id(job: Job) -> str:
    job.run.version_id = open_version(job.workspace, job.version).id
    return job.run.version_id
