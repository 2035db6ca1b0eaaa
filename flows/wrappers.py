"""The units of work as Prefect tasks. They pass paths, and Prefect caches none: fingerprints do that."""

from functools import partial
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from fangji.companions.hypertension.steps import build_cases, score_networks, train_networks
from fangji.companions.triage.steps import build_descriptions, score_rankers, train_rankers
from fangji.plumbing.cores import on_a_core
from fangji.tasks.clean.formulas import index_formulas
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.shard import clean_shard
from fangji.tasks.corpus.assemble import assemble_version
from fangji.tasks.corpus.gates import check_version
from fangji.tasks.evaluate.run import evaluate_models
from fangji.tasks.report.page import write_report
from fangji.tasks.sources.fetch import fetch_source
from fangji.tasks.sources.shards import Extracted, Shard, extract_shard, plan_shards
from fangji.tasks.train.run import train_model
from fangji.tasks.train.serving import promote
from fangji.tools.suggest.suggester import Suggester
from fangji.warehouse.workspace import Workspace

_unit = partial(task, cache_policy=NO_CACHE, persist_result=False)


@_unit(name="extract", task_run_name="extract {shard.source.name}, shard {shard.number}")
def extract(workspace: Workspace, shard: Shard) -> Extracted:
    return on_a_core(extract_shard, workspace, shard)


@_unit(name="clean", task_run_name="clean {shard.source.name}, shard {shard.number}")
def clean(workspace: Workspace, shard: Shard, extracted: Path, formulas: Path, options: CleanOptions) -> Path:
    return on_a_core(clean_shard, workspace, extracted, formulas, options, shard.source.role == "textbook")


@_unit(name="prepare", task_run_name="calibrate and index for suggestions")
def prepare_suggestions(workspace: Workspace) -> None:
    Suggester(workspace)  # opening one fills its caches, so the first suggestion need not wait


fetch = _unit(name="fetch", task_run_name="fetch {source.name}")(fetch_source)
plan = _unit(name="plan", task_run_name="plan the shards of {source.name}")(plan_shards)
index = _unit(name="index", task_run_name="index formulas")(index_formulas)
assemble = _unit(name="assemble", task_run_name="merge, group and split")(assemble_version)
check = _unit(name="gates", task_run_name="check gates")(check_version)
train = _unit(name="train", task_run_name="train {name}, seed {seed}")(train_model)
choose = _unit(name="promote", task_run_name="choose the serving model")(promote)
evaluate = _unit(name="evaluate", task_run_name="evaluate {version_id}")(evaluate_models)
report = _unit(name="report", task_run_name="report on {version_id}")(write_report)

cases = _unit(name="cases", task_run_name="read hypertension cases")(build_cases)
train_amounts = _unit(name="train-hypertension", task_run_name="train hypertension on {version.name}")(train_networks)
score_amounts = _unit(name="score-hypertension", task_run_name="score hypertension on {version.name}")(score_networks)
descriptions = _unit(name="descriptions", task_run_name="read triage descriptions")(build_descriptions)
train_triage = _unit(name="train-triage", task_run_name="train triage on {version.name}")(train_rankers)
score_triage = _unit(name="score-triage", task_run_name="score triage on {version.name}")(score_rankers)
