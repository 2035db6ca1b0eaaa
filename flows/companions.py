"""The companion tools' steps. A failure in one fails the run at its end, and stops nothing else."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fangji.companions.hypertension.steps import build_cases, score_networks, train_networks
from fangji.companions.options import TableOptions
from fangji.companions.triage.steps import build_descriptions, score_rankers, train_rankers
from fangji.flows.fetching import fetch
from fangji.flows.runtime.job import Job, say, show_table
from fangji.flows.runtime.units import stage
from fangji.plumbing.errors import describe
from fangji.tasks.evaluate.companions import TITLES, headline
from fangji.warehouse.companions import Task, read_dataset
from fangji.warehouse.metrics import Metric

_cases = stage("cases", "read hypertension cases", build_cases)
_train_amounts = stage("train-hypertension", "train hypertension on {version.name}", train_networks)
_score_amounts = stage("score-hypertension", "score hypertension on {version.name}", score_networks)
_descriptions = stage("descriptions", "read triage descriptions", build_descriptions)
_train_triage = stage("train-triage", "train triage on {version.name}", train_rankers)
_score_triage = stage("score-triage", "score triage on {version.name}", score_rankers)


def hypertension(job: Job) -> None:
    if (options := job.settings.hypertension).enabled:
        with _deferring_failure(job, "hypertension"):
            version = _cases(job.workspace, options, wait_for=_download(job, "hypertension", options))
            _train_amounts(job.workspace, version)
            _show_scores(job, "hypertension", version, _score_amounts(job.workspace, version, job.run.id))


def triage(job: Job) -> None:
    if (options := job.settings.triage).enabled:
        with _deferring_failure(job, "triage"):
            version = _descriptions(job.workspace, options, wait_for=_download(job, "triage", options))
            _train_triage(job.workspace, version)
            _show_scores(job, "triage", version, _score_triage(job.workspace, version, job.run.id))


@contextmanager
def _deferring_failure(job: Job, task: Task) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        job.failures.append(f"The {task} step failed: {describe(error)}")


def _download(job: Job, task: Task, options: TableOptions) -> list[object]:
    if (source := options.source(task)) and source.is_download:
        return [fetch(job.settings.crawl)(job.workspace, source, job.settings.gates)]
    return []


def _show_scores(job: Job, task: Task, version: Path, metrics: Sequence[Metric]) -> None:
    job.upstream.append(metrics)
    manifest = read_dataset(version).manifest
    rejected = "".join(f", {count} rejected ({reason})" for reason, count in manifest.rejects.items())
    say(f"{task}: version {manifest.id}, {manifest.rows} rows{rejected}{'' if metrics else '; too few to score'}.")
    if metrics:
        label = ", on synthetic data that shows only that the step works" * manifest.synthetic
        show_table(f"fangji-{task}", *headline(task, metrics), TITLES[task] + label)
