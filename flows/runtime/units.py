"""Units of work as Prefect tasks. They pass paths, and fingerprints decide which of them show as cached."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.transactions import Transaction, get_transaction

from fangji.warehouse.stages import Tracked, track_reuse

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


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
