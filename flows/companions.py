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
        with _apart(job, "hypertension"):
            _download(job, "hypertension", options)
            version = wrappers.cases(job.workspace, options)
            wrappers.train_amounts(job.workspace, version)
            _show("hypertension", version, wrappers.score_amounts(job.workspace, version, job.run.id))


def triage(job: Job) -> None:
    if (options := job.settings.triage).enabled:
        with _apart(job, "triage"):
            _download(job, "triage", options)
            version = wrappers.descriptions(job.workspace, options)
            wrappers.train_triage(job.workspace, version)
            _show("triage", version, wrappers.score_triage(job.workspace, version, job.run.id))


@contextmanager
def _apart(job: Job, task: Task) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        job.failures.append(f"The {task} step failed: {describe(error)}")


def _download(job: Job, task: Task, options: TableOptions) -> None:
    if (source := options.source(task)) and source.is_download:
        wrappers.fetch(job.workspace, source, job.settings.crawl)


def _show(task: Task, version: Path, metrics: Sequence[Metric]) -> None:
    manifest = read_dataset(version).manifest
    rejected = "".join(f", {count} rejected ({reason})" for reason, count in manifest.rejects.items())
    say(f"{task}: version {manifest.id}, {manifest.rows} rows{rejected}{'' if metrics else '; too few to score'}.")
    if metrics:
        label = ", on synthetic data that shows only that the step works" * manifest.synthetic
        show_table(f"fangji-{task}", *headline(task, metrics), TITLES[task] + label)
