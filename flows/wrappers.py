"""The units of work as Prefect tasks. They pass paths, and fingerprints decide which of them show as cached."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from prefect import State, Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import TaskRun
from prefect.transactions import Transaction, get_transaction

from fangji.companions.hypertension.steps import build_cases, score_networks, train_networks
from fangji.companions.triage.steps import build_descriptions, score_rankers, train_rankers
from fangji.normalization_rules.checks import require_sound_rules
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.cores import run_in_process
from fangji.plumbing.errors import UserError
from fangji.tasks.clean.formulas import index_formulas
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.shard import clean_shard
from fangji.tasks.corpus.assemble import assemble_version
from fangji.tasks.corpus.gates import check_fetches, enforce
from fangji.tasks.corpus.options import GateOptions
from fangji.tasks.evaluate.run import evaluate_models
from fangji.tasks.report.page import write_report
from fangji.tasks.sources.fetch import fetch_source
from fangji.tasks.sources.options import CrawlOptions, SourceOptions
from fangji.tasks.sources.shards import Extracted, Shard, extract_shard, plan_shards
from fangji.tasks.sources.summary import FetchSummary
from fangji.tasks.sources.transport import FetchError
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import train_model
from fangji.tasks.train.serving import promote
from fangji.tools.suggest.suggester import Suggester
from fangji.warehouse.runs import StoredModel
from fangji.warehouse.stages import Tracked, track_reuse
from fangji.warehouse.workspace import Workspace

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

PASSING_FAULTS = re.compile(r"http_(408|429|5..)|timeout|connection_failed|tls_error|robots_unreadable")


def unit(name: str, run_name: str) -> Callable[[Callable[Arguments, Result]], Task[Arguments, Result]]:
    """A task that Prefect itself never caches: its key for a path would stay the same when the file changes."""
    return lambda work: Task(work, name=name, task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False)


def show_as_cached(tracked: Tracked[Result]) -> Result:
    if tracked.reused and isinstance(transaction := get_transaction(), Transaction):
        transaction.commit()  # Prefect names a task's state Cached if its transaction is committed when it returns
    return tracked.value


def stage(name: str, run_name: str, work: Callable[Arguments, Result]) -> Task[Arguments, Result]:
    """A task that shows as cached when `work` finds its output ready."""

    @wraps(work)
    def tracked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return show_as_cached(track_reuse(work, *args, **kwargs))

    return unit(name, run_name)(tracked)


class UnsoundSiteError(UserError):
    summary: FetchSummary


def _may_pass(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
    """An outage is worth another try. A login page, a new design or a wrong checksum is not."""
    if isinstance(error := state.data, UnsoundSiteError):
        return bool(error.summary.problem) and any(map(PASSING_FAULTS.fullmatch, error.summary.failures))
    return isinstance(cause := getattr(error, "__context__", None), FetchError) and cause.transient


def fetch(crawl: CrawlOptions) -> Task[[Workspace, SourceOptions, GateOptions], FetchSummary]:
    @unit("fetch", "fetch {source.name}")
    def fetch_and_check(workspace: Workspace, source: SourceOptions, gates: GateOptions) -> FetchSummary:
        summary = fetch_source(workspace, source, crawl)
        try:
            enforce(check_fetches([summary], gates))
        except UserError as refusal:
            error = UnsoundSiteError(refusal)
            error.summary = summary
            raise error from None
        return summary

    waits = [10 * crawl.backoff, 40 * crawl.backoff]
    return fetch_and_check.with_options(
        retries=min(crawl.retries, 2), retry_delay_seconds=waits, retry_condition_fn=_may_pass
    )


@unit("plan", "plan the shards of {source.name}")
def plan(workspace: Workspace, source: SourceOptions) -> list[Shard]:
    planned = track_reuse(plan_shards, workspace, source)
    return show_as_cached(planned) if source.profile is None else planned.value  # only a table's plan is stored


@unit("extract", "extract {shard.source.name}, shard {shard.number}")
def extract(workspace: Workspace, shard: Shard, rules: Rulebook) -> Extracted:
    return show_as_cached(run_in_process(track_reuse, extract_shard, workspace, shard, rules))


@unit("clean", "clean {shard.source.name}, shard {shard.number}")
def clean(
    workspace: Workspace, rules: Rulebook, shard: Shard, extracted: Extracted, formulas: Path, options: CleanOptions
) -> Path:
    textbook = shard.source.role != "corpus"
    return show_as_cached(
        run_in_process(track_reuse, clean_shard, workspace, rules, extracted.folder, formulas, options, textbook)
    )


@unit("train", "train {name}, seed {seed}")
def train(
    workspace: Workspace, version_id: str, run_id: str, name: str, seed: int, options: TrainOptions
) -> StoredModel:
    return show_as_cached(run_in_process(track_reuse, train_model, workspace, version_id, run_id, name, seed, options))


def _prepare_suggestions(workspace: Workspace) -> None:
    Suggester(workspace)  # opening one fills its caches, so the first suggestion need not wait


check_rules = unit("rules", "check the rules")(require_sound_rules)
index = stage("index", "index formulas", index_formulas)
assemble = stage("assemble", "merge, group and split", assemble_version)
prepare_suggestions = stage("prepare", "calibrate and index for suggestions", _prepare_suggestions)
choose_serving = unit("promote", "choose the model that suggests")(promote)
evaluate = unit("evaluate", "evaluate {version_id}")(evaluate_models)
report = unit("report", "report on {version_id}")(write_report)

cases = stage("cases", "read hypertension cases", build_cases)
train_amounts = stage("train-hypertension", "train hypertension on {version.name}", train_networks)
score_amounts = stage("score-hypertension", "score hypertension on {version.name}", score_networks)
descriptions = stage("descriptions", "read triage descriptions", build_descriptions)
train_triage = stage("train-triage", "train triage on {version.name}", train_rankers)
score_triage = stage("score-triage", "score triage on {version.name}", score_rankers)
