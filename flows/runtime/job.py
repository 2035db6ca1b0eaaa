"""What surrounds the steps of every run: its settings, the lock, its record, its log and the webhook."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from prefect.artifacts import create_table_artifact
from prefect.logging import get_run_logger

from fangji.flows.runtime.notify import post_outcome
from fangji.flows.runtime.workers import Workers
from fangji.plumbing.errors import UserError
from fangji.plumbing.terminal import err, print_table
from fangji.settings import Settings, load_settings, with_models
from fangji.tasks.sources.options import SourceOptions
from fangji.warehouse.builds import BuildRecord
from fangji.warehouse.lock import exclusive
from fangji.warehouse.runs import RunRecord, recording
from fangji.warehouse.workspace import Workspace


@dataclass
class Job:
    workspace: Workspace
    settings: Settings
    starter: Sequence[SourceOptions]
    run: RunRecord
    resources: ExitStack
    build: BuildRecord = field(default_factory=BuildRecord)
    failures: list[str] = field(default_factory=list)  # these fail the run, but only at its end

    @property
    def sources(self) -> Sequence[SourceOptions]:
        if not (sources := self.settings.sources or self.starter):
            raise UserError(f"{self.workspace.settings} names no source: add a [[sources]] entry.")
        return sources

    @cached_property
    def workers(self) -> Workers:
        return Workers(self.settings.workers, self.resources)


def say(message: str) -> None:
    get_run_logger().info("%s", message)
    err.print(message)


def show_table(key: str, header: Sequence[str], rows: Sequence[Sequence[object]], description: str) -> None:
    """On stdout, and as an artifact in Prefect."""
    print_table(header, rows, description)
    create_table_artifact([dict(zip(header, row, strict=True)) for row in rows], key, description)


@contextmanager
def open_job(
    workspace: Workspace, asked: str, models: Sequence[str] | None, starter: Sequence[SourceOptions]
) -> Iterator[Job]:
    settings = with_models(load_settings(workspace), models)
    run = None
    try:
        with exclusive(workspace, wait=True), recording(workspace, asked) as run, ExitStack() as resources:
            job = Job(workspace, settings, starter, run, resources)
            yield job
            if job.failures:
                raise UserError(" ".join(job.failures))
    finally:
        webhook = settings.schedule.webhook
        if run and webhook and (problem := post_outcome(webhook, workspace, run)):
            say(f"The webhook was not told of this run: {problem}.")
