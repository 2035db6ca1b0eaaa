"""Progress bars on stderr, one display for all the threads of a process."""

import multiprocessing
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from fangji.plumbing.terminal import err

LOG_EVERY_SECONDS = 30

_display = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    MofNCompleteColumn(),
    TimeElapsedColumn(),
    console=err,
    transient=True,
    redirect_stdout=False,
    disable=not err.is_terminal,
)
_lock = threading.Lock()


class Bar:
    """Where stderr is a log and not a terminal, a line now and then stands in for the bar."""

    def __init__(self, task: TaskID, description: str, total: int | None) -> None:
        self._task, self._description, self._done, self._total = task, description, 0, total
        self._logged = time.monotonic()

    def advance(self, steps: int = 1) -> None:
        self.update(self._done + steps)

    def update(self, done: int, total: int | None = None, description: str | None = None) -> None:
        self._done, self._total, self._description = done, total or self._total, description or self._description
        _display.update(self._task, completed=done, total=self._total, description=self._description)
        if _display.disable and time.monotonic() - self._logged > LOG_EVERY_SECONDS:
            self._logged = time.monotonic()
            err.print(f"{self._description}: {done}/{self._total or '?'}")


@contextmanager
def progress_bar(description: str, total: int | None = None) -> Iterator[Bar]:
    with _lock:
        _display.disable |= multiprocessing.parent_process() is not None  # several would draw over each other
        task = _display.add_task(description, total=total)
        _display.start()
    try:
        yield Bar(task, description, total)
    finally:
        with _lock:
            _display.remove_task(task)
            if not _display.tasks and not _display.disable:
                _display.stop()
