"""Where mapped tasks run: on this machine's cores, or on a Dask cluster that shares the workspace."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from prefect.context import FlowRunContext
from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from fangji.plumbing.cores import process_pool, workers_ended_on_interrupt
from fangji.plumbing.errors import UserError
from fangji.plumbing.progress import progress_bar

Result = TypeVar("Result")


@contextmanager
def mapping_on(cluster: TaskRunner[Any] | None, cores: int, processes: int = 1) -> Iterator[None]:
    """Choose the flow's task runner for a block. A flow's own is fixed before fangji.toml can be read."""
    with ExitStack() as stack:
        # Not ProcessPoolTaskRunner: each of its workers takes seconds to import Prefect and the whole flow.
        if not cluster and processes > 1:
            stack.enter_context(process_pool(processes, cores // processes))
            cores = processes
        runner = cluster or stack.enter_context(ThreadPoolTaskRunner[Any](max_workers=cores))
        stack.enter_context(workers_ended_on_interrupt())
        if flow_run := FlowRunContext.get():
            stack.enter_context(flow_run.model_copy(update={"task_runner": runner}))
        yield


def gather(description: str, futures: Sequence[PrefectFuture[Result]]) -> list[Result]:
    """Every result, in order, with a progress bar. The first failure is raised."""
    with progress_bar(description, len(futures)) as bar:
        for future in futures:
            future.result()
            bar.advance()
    return [future.result() for future in futures]


@contextmanager
def dask_cluster(address: str, cores: int) -> Iterator[TaskRunner[Any]]:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise UserError(
            'workers.dask is set, but Dask is missing: install the extra, `pip install ".[dask]"`.'
        ) from None
    local = {"n_workers": cores, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with DaskTaskRunner(cluster_kwargs=local) if address == "local" else DaskTaskRunner(address=address) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=120)
        except OSError:
            raise UserError(f"No Dask worker answers at {address}: start the cluster, or unset workers.dask.") from None
        yield runner
