"""Where tasks run: on this machine's cores, or on a Dask cluster that shares the workspace."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from prefect import Task
from prefect.futures import PrefectFuture
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from fangji.plumbing.cores import using_cores
from fangji.plumbing.errors import UserError
from fangji.plumbing.progress import progress_bar
from fangji.settings import WorkerOptions

Result = TypeVar("Result")
Calls = Sequence[Mapping[str, object]]

FEW_SHARDS = 4  # starting processes would cost more than they save


class Workers:
    def __init__(self, options: WorkerOptions, resources: ExitStack) -> None:
        self._cores = options.cores or os.cpu_count() or 1
        self._cluster = resources.enter_context(_dask(options.dask, self._cores)) if options.dask else None

    @contextmanager
    def processes(self, shards: int) -> Iterator[None]:
        with ExitStack() as stack:
            if not self._cluster and self._cores > 1 and shards > FEW_SHARDS:
                stack.enter_context(using_cores(min(self._cores, shards)))
            yield

    def map(self, task: Task[..., Result], calls: Calls, threads: int | None = None) -> list[Result]:
        """Every call's result, in order. The first failure is raised."""
        with self._runner(threads or self._cores) as runner, progress_bar(task.name, len(calls)) as bar:
            futures: list[PrefectFuture[Result]] = [runner.submit(task, dict(call)) for call in calls]
            results = []
            for future in futures:
                results.append(future.result())
                bar.advance()
            return results

    def each(self, task: Task[..., Result], calls: Calls) -> Iterator[Result | BaseException]:
        """Every call's result or failure, for work that needs a whole machine: locally, one call at a time."""
        if self._cluster:
            for future in [self._cluster.submit(task, dict(call)) for call in calls]:
                yield future.result(raise_on_failure=False)
        else:
            for call in calls:
                try:
                    yield task(**call)
                except Exception as error:
                    yield error

    @contextmanager
    def _runner(self, threads: int) -> Iterator[TaskRunner[Any]]:
        if self._cluster:
            yield self._cluster
        else:
            with ThreadPoolTaskRunner[Any](max_workers=threads) as runner:
                yield runner


@contextmanager
def _dask(address: str, cores: int) -> Iterator[TaskRunner[Any]]:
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
