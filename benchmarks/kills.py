"""Kill a command before each of its renames and commits, and at random moments. POSIX only.

After each kill `verify` must pass, and a rerun must end in the state that an unbroken run ends in.
Each process is forked from this one, which has imported everything and started one Prefect server.
"""

import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import typer

from fangji.cli import app
from fangji.flows.runtime.server import prefect_server
from fangji.plumbing.tables import read_table, write_table
from fangji.starter.site import TEXTBOOK
from fangji.warehouse.database import Database
from fangji.warehouse.history import read_history
from fangji.warehouse.runs import serving_model
from fangji.warehouse.versions import held_versions
from fangji.warehouse.workspace import Workspace

SETTINGS = """
splits = { dev = 0.2 }
train = { models = ["popular"] }
hypertension.enabled = false
triage.enabled = false
[[sources]]
name = "table"
path = "table.csv"
"""


def run(place: Workspace, words: list[str], before_step: int = 0, after_seconds: float = 0) -> int:
    """The exit status, which is negative if the process was killed."""
    if child := os.fork():
        if after_seconds:
            time.sleep(after_seconds)
            os.kill(child, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps = itertools.count(1)

    def fatal(work: Callable[..., object]) -> Callable[..., object]:
        def step(*args: object, **kwargs: object) -> object:
            if next(steps) == before_step:
                os.kill(os.getpid(), signal.SIGKILL)
            return work(*args, **kwargs)

        return step

    for owner, name in ((os, "rename"), (os, "replace"), (Database, "commit")):
        setattr(owner, name, fatal(getattr(owner, name)))
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    try:
        app([*words, "-w", str(place.root)], standalone_mode=False)
    except BaseException:
        os._exit(1)
    os._exit(0)


def state(place: Workspace) -> object:
    history, serving = read_history(place), serving_model(place)
    versions = sorted(folder.name for folder in place.versions.glob("[!.]*"))
    return (
        history.current,
        history.withdrawn,
        versions,
        place.current.resolve().name,
        serving and serving.record.version_id,
    )


def starting_points(home: Path) -> dict[str, tuple[Workspace, list[str]]]:
    """A workspace on which each command has work to do."""
    place, table = Workspace(home / "work"), read_table(TEXTBOOK.with_name("formulas.tsv"))
    rows = [list(row.cells.values()) for row in table.rows]
    place.root.mkdir()
    place.settings.write_text(SETTINGS)
    points = {}

    def keep(*words: str) -> None:
        points[words[0]] = Workspace(shutil.copytree(place.root, home / words[0], symlinks=True)), list(words)
        assert run(place, list(words)) == 0, words

    write_table(place.root / "table.csv", table.header, rows[:-10])
    assert run(place, ["build"]) == 0
    keep("train")
    write_table(place.root / "table.csv", table.header, rows)
    keep("build")
    write_table(place.root / "table.csv", table.header, rows[:150])
    assert run(place, ["build"]) == 1
    keep("accept", held_versions(place)[0].id)
    assert run(place, ["train"]) == run(place, ["accept", "--model", "popular"]) == 0
    keep("rollback")
    keep("prune", "--keep", "1")
    return points


def trial(start: Workspace, words: list[str], expected: object, before_step: int = 0, after_seconds: float = 0) -> str:
    place = Workspace(start.root.with_name("trial"))
    shutil.rmtree(place.root, ignore_errors=True)
    shutil.copytree(start.root, place.root, symlinks=True)
    if run(place, words, before_step, after_seconds) >= 0:
        return "finished"
    if run(place, ["verify"]):
        return "VERIFY FAILED"
    # A rollback that had taken effect is not repeated, since that would go back once more.
    is_done = words == ["rollback"] and read_history(place).current != read_history(start).current
    return "recovered" if (is_done or run(place, words) == 0) and state(place) == expected else "WRONG STATE"


def main(moments: int = 200, only: str = "", seed: int = 0) -> None:
    draw, failed = random.Random(seed), False
    with tempfile.TemporaryDirectory() as folder, prefect_server(Workspace(Path(folder))):
        import fangji.flows.pipeline  # noqa: F401

        for name, (start, words) in starting_points(Path(folder)).items():
            if only and name not in only.split(","):
                continue
            whole, began = (
                Workspace(shutil.copytree(start.root, Path(folder) / f"{name}-whole", symlinks=True)),
                time.monotonic(),
            )
            run(whole, words)
            seconds, expected = time.monotonic() - began, state(whole)
            at_steps = (trial(start, words, expected, before_step=step) for step in itertools.count(1))
            outcomes = list(itertools.takewhile(lambda outcome: outcome != "finished", at_steps))
            at_random = (
                trial(start, words, expected, after_seconds=draw.uniform(0.001, seconds)) for _ in itertools.count()
            )
            steps = len(outcomes)
            outcomes += itertools.islice((outcome for outcome in at_random if outcome != "finished"), moments // 5)
            bad = [f"{number}: {outcome}" for number, outcome in enumerate(outcomes, 1) if outcome != "recovered"]
            print(
                f"{name}: killed before {steps} steps and at {len(outcomes) - steps} moments; {len(bad)} failed",
                *bad,
                flush=True,
            )
            failed |= bool(bad)
    raise SystemExit(failed)


if __name__ == "__main__":
    typer.run(main)
