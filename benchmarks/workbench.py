"""Milliseconds for the workbench's pages, over HTTP from `fangji serve`, on a copy of a workspace.

python benchmarks/workbench.py WORKSPACE

Search words are drawn from the corpus itself. Then rules are saved and built, one at a time, while the pages are read.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
import requests
import typer
from timing import timed

from fangji.plumbing.terminal import print_table
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

DRAWS = 30
PAUSE, SETTLING = 0.2, 10  # seconds: between requests, and for a new version to load

Call = tuple[str, str, str, dict[str, str]]  # its kind, method, path and fields


def calls(version: Version) -> Iterator[Call]:
    draw = random.Random(0)
    books = dict(zip(*version.table("prescriptions", ["id", "origin"]).to_pydict().values(), strict=True))
    names = version.table("unresolved", ["raw"])["raw"].to_pylist()
    for number, row in enumerate(draw.sample(version.table("train").to_pylist(), DRAWS), 1):
        query = {
            "name": row["name"][-draw.randint(1, 3) :],
            "herb": " ".join(row["herbs"][:3]),
            "book": books[row["id"]],
            "symptom": row["symptoms"][:2],
        }
        for field, words in query.items():
            yield f"search by {field}", "POST", "/corpus", {field: words}
        yield "search by all four", "POST", "/corpus", query
        yield "record", "GET", f"/corpus/record/{row['id']}", {}
        yield "rejects", "GET", "/corpus/rejects", {"page": str(number)}
        yield "queue, one name", "GET", "/rules", {"name": draw.choice(names)}
        yield "queue, filtered", "GET", "/rules", {"q": draw.choice(names)[:1]}


def ask(session: requests.Session, url: str, call: Call) -> float:
    _, method, path, fields = call
    params, data = (fields, None) if method == "GET" else (None, fields)
    start = time.perf_counter()
    session.request(method, url + path, params, data).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def measure(place: Workspace, url: str, server: psutil.Process, versions: int) -> None:
    version, times, memory = current_version(place), defaultdict(list), []
    reads = list(calls(version))
    names = [name for name in version.table("unresolved")["raw"].to_pylist() if len(name) > 2 and name.isalpha()]
    with requests.Session() as session, ThreadPoolExecutor(1) as builder:
        time.sleep(SETTLING)
        session.trust_env = False
        session.cookies["fangji_name"] = "benchmark"
        for call in reads:
            times["a page, at rest"].append(ask(session, url, call))
        waiting = cycle(reads)
        for name in names[:versions]:
            decision = {"name": name, "herb": "甘草", "by": "benchmark"}
            for call in (
                ("preview a rule", "POST", "/rules/preview", decision),
                ("save it, with the next page", "POST", "/rules/save", decision),
                ("its diff", "GET", "/rules/diff", {}),
            ):
                times[call[0]].append(ask(session, url, call))
            build, settled = builder.submit(timed, "build", "-w", place.root), time.monotonic() + SETTLING
            while time.monotonic() < settled:
                times["a page, during a build and after"].append(took := ask(session, url, next(waiting)))
                times[f"  of those, {'as the version loads' if build.done() else 'in the build'}"].append(took)
                time.sleep(PAUSE)
                settled = settled if build.done() else time.monotonic() + SETTLING
            build.result()
            memory.append(f"{server.memory_info().rss / 2**30:.1f}")
    print_table(
        ("request", "count", "median ms", "95th percentile"),
        [(kind, len(found), *np.percentile(found, [50, 95]).round()) for kind, found in times.items()],
        f"{version.manifest.counts['prescriptions']:,} prescriptions",
    )
    print("GiB after each new version:", *memory)


def main(workspace: Path, versions: int = 20) -> None:
    with tempfile.TemporaryDirectory() as folder:
        copy = Workspace(shutil.copytree(workspace, Path(folder) / "copy", symlinks=True))
        timed("build", "-w", copy.root)
        command = [sys.executable, "-m", "fangji", "serve", "-w", str(copy.root), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                measure(copy, server.stdout.readline().strip(), psutil.Process(server.pid), versions)
            finally:
                server.terminate()


if __name__ == "__main__":
    typer.run(main)
