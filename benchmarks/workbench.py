"""Milliseconds for the workbench's pages, over HTTP from `fangji serve`, on a copy of a workspace's current version.

python benchmarks/workbench.py WORKSPACE

The first request of each kind counts too. Search words are drawn from the corpus itself.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import requests

from fangji.plumbing.terminal import print_table
from fangji.tools.browse.search import PAGE
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

DRAWS = 30
DECISIONS = 5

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
    for page in range(len(names) // PAGE):
        yield "queue, page by page", "GET", "/rules", {"page": str(page + 1)}
    for name in [name for name in names if name.isalpha()][:DECISIONS]:
        decision = {"name": name, "herb": "甘草", "by": "benchmark"}
        yield "preview a rule", "POST", "/rules/preview", decision
        yield "save it, with the next page", "POST", "/rules/save", decision


def measure(url: str, version: Version) -> dict[str, list[float]]:
    times = defaultdict(list)
    with requests.Session() as session:
        session.trust_env = False
        session.cookies["fangji_name"] = "benchmark"
        for kind, method, path, fields in calls(version):
            params, data = (fields, None) if method == "GET" else (None, fields)
            start = time.perf_counter()
            session.request(method, url + path, params, data).raise_for_status()
            times[kind].append(1000 * (time.perf_counter() - start))
    return times


def main(original: Workspace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        copy = Workspace(Path(folder))
        shutil.copy(original.settings, copy.settings)
        shutil.copytree(original.current, copy.current)
        if original.rules.exists():
            shutil.copytree(original.rules, copy.rules)
        version = current_version(copy)
        command = [sys.executable, "-m", "fangji", "serve", "-w", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                times = measure(server.stdout.readline().strip(), version)
            finally:
                server.terminate()
    counts = version.manifest.counts
    print_table(
        ("request", "count", "median ms", "slowest ms"),
        [(kind, len(found), round(median(found)), round(max(found))) for kind, found in times.items()],
        f"{counts['prescriptions']:,} prescriptions, {counts['unresolved']:,} unresolved names",
    )


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])))
