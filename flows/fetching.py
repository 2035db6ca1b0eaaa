"""The task that fetches a source, and when it is tried again."""

import re
from typing import Any

from prefect import State, Task
from prefect.client.schemas import TaskRun

from fangji.flows.runtime.units import unit
from fangji.plumbing.errors import UserError
from fangji.tasks.corpus.gates import check_fetches, enforce
from fangji.tasks.corpus.options import GateOptions
from fangji.tasks.sources.fetch import fetch_source
from fangji.tasks.sources.options import CrawlOptions, SourceOptions
from fangji.tasks.sources.summary import FetchSummary
from fangji.tasks.sources.transport import FetchError
from fangji.warehouse.workspace import Workspace

PASSING_FAULTS = re.compile(r"http_(408|429|5..)|timeout|connection_failed|tls_error|robots_unreadable")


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
