"""A host's rate limit, shared through a file by every thread and process that uses the workspace."""

import threading
import time
from pathlib import Path

from filelock import FileLock

from fangji.plumbing.digest import digest
from fangji.tasks.sources.transport import FetchError

_LONGEST_HOLD = 3600  # a later time than this comes from a clock that was put back


class Pacer:
    def __init__(self, folder: Path) -> None:
        self._folder, self._stopped = folder, threading.Event()

    def take_turn(self, host: str, interval: float) -> None:
        """Return when a request may start, at least `interval` seconds before the next one may."""
        while wait := self._claim(host, interval, only_if_free=True):
            self.pause(wait)

    def hold(self, host: str, seconds: float) -> None:
        """Keep everyone away from a host that asked for a rest."""
        self._claim(host, seconds, only_if_free=False)

    def pause(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise FetchError("stopped")

    def stop(self) -> None:
        """End every pause, so that Ctrl-C takes effect at once."""
        self._stopped.set()

    def _claim(self, host: str, seconds: float, only_if_free: bool) -> float:
        """How long the host was still taken for."""
        self._folder.mkdir(parents=True, exist_ok=True)
        file = self._folder / digest(host)
        with FileLock(file.with_suffix(".lock")).acquire(poll_interval=0.002):
            now = time.time_ns()
            free_at = int.from_bytes(file.read_bytes()) if file.exists() else 0
            wait = (free_at - now) / 1e9
            wait = wait if 0 < wait <= _LONGEST_HOLD else 0
            if not (wait and only_if_free):
                file.write_bytes((now + int(max(seconds, wait) * 1e9)).to_bytes(8))
            return wait
