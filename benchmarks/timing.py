"""One fangji command as a user starts it, from nothing if need be: its seconds, and its memory."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    gib: float  # the most that was resident in all our processes together, Prefect's server included


def timed(*words: object, release: Path | None = None) -> Cost:
    """`release` is a folder into which another release of fangji was installed."""
    # An installed package has its bytecode.
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(release or "")}
    began, peak = time.monotonic(), 0
    command = [sys.executable, "-m", "fangji", *map(str, words)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=settings)
    while True:
        with suppress(subprocess.TimeoutExpired):
            if child.wait(0.1):
                raise SystemExit(child.returncode)
            return Cost(time.monotonic() - began, peak / 2**30)
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in psutil.Process().children(recursive=True)))


def emptied(place: Path, settings: str) -> Path:
    """Prefect's own data stays, since its first start is no part of a build."""
    place.mkdir(exist_ok=True)
    for name in ("cache", "warehouse", "runs", "rules"):
        shutil.rmtree(place / name, ignore_errors=True)
    (place / "fangji.toml").write_text(settings, "utf-8")
    return place
