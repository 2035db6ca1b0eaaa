"""The companion tools' steps. A failure in one fails the run at its end, and stops nothing else."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fangji.companions.options import TableOptions
from fangji.flows import wrappers
from fangji.flows.runtime.job import Job, say, show_table
from fangji.plumbing.errors import describe
from fangji.tasks.evaluate.companions import TITLES, headline
from fangji.warehouse.companions import Task, read_dataset
from fangji.warehouse.metrics import Metric


def hypertension(job: Job) -> None:
    if (options := job.settings.hypertension).enabled:
        with _deferring_failure(job, "hypertension"):
            version = wrappers.cases(job.workspace, options, wait_for=_download(job, "hypertension", options))
            wrappers.train_amounts(job.workspace, version)
            _show_scores(job, "hypertension", version, wrappers.score_amounts(job.workspace, version, job.run.id))


def triage(job: Job) -> None:
    if (options := job.settings.triage).enabled:
        with _deferring_failure(job, "triage"):
            version = wrappers.descriptions(job.workspace, options, wait_for=_download(job, "triage", options))
            wrappers.train_triage(job.workspace, version)
            _show_scores(job, "triage", version, wrappers.score_triage(job.workspace, version, job.run.id))


@contextmanager
def _deferring_failure(job: Job, task: Task) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        job.failures.append(f"The {task} step failed: {describe(error)}")


def _download(job: Job, task: Task, options: TableOptions) -> list[object]:
    source, fetch = options.source(task), wrappers.fetch(job.settings.crawl)
    return [fetch(job.workspace, source, job.settings.gates)] if source and source.is_download else []


def _show_scores(job: Job, task: Task, version: Path, metrics: Sequence[Metric]) -> None:
    job.upstream.append(metrics)
    manifest = read_dataset(version).manifest
    rejected = "".join(f", {count} rejected ({reason})" for reason, count in manifest.rejects.items())
    say(f"{task}: version {manifest.id}, {manifest.rows} rows{rejected}{'' if metrics else '; too few to score'}.")
    if metrics:
        label = ", on synthetic data that shows only that the step works" * manifest.synthetic
        show_table(f"fangji-{task}", *headline(task, metrics), TITLES[task] + label)
