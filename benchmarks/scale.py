"""Time and peak memory of `fangji build` on a workspace's records, and on a varied corpus ten times their size.

python benchmarks/scale.py WORKSPACE
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import typer

from fangji.flows.runtime.server import prefect_server
from fangji.warehouse.schemas import TEXT_FIELDS
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace

Record = dict[str, str]
CLAUSE = re.compile(r"(?:[^，、。；（]|（[^）]*）|（)+[，、。；]*")


def varied(record: Record, donor: Record, copy: int, draw: random.Random) -> Record:
    """Another prescription: half of the ingredients and half of the symptoms come from a second record."""

    def mixed(field: str) -> str:
        own, other = CLAUSE.findall(record[field]), CLAUSE.findall(donor[field])
        return "".join(draw.choice(other) if other and draw.random() < 0.5 else part for part in own).replace(
            "。", "，"
        )

    name = f"{chr(ord('甲') + copy)}{record['name']}"
    return record | {"name": name, "composition": mixed("composition"), "indication": mixed("indication")}


def write_corpus(records: list[Record], times: int, folder: Path) -> None:
    draw, sources = random.Random(0), sorted({record["source"] for record in records})
    folder.mkdir()
    # Mixed records do contradict each other. The check still runs, and is timed.
    settings = ["[gates]\nmax_disagreement = 1\n"]
    for copy in range(times):
        for source in sources:
            name = f"{source}-{copy}"
            own = [record for record in records if record["source"] == source]
            rows = [varied(record, draw.choice(records), copy, draw) for record in own] if copy else own
            lines = (json.dumps({field: row[field] for field in TEXT_FIELDS}, ensure_ascii=False) for row in rows)
            (folder / f"{name}.jsonl").write_text("\n".join(lines), "utf-8")
            settings.append(f'[[sources]]\nname = "{name}"\npath = "{name}.jsonl"\n')
    (folder / "fangji.toml").write_text("".join(settings))


def timed_build(folder: Path) -> tuple[float, int]:
    """Seconds, and the most resident bytes in all our processes together, the Prefect server's included."""
    began, peak = time.monotonic(), 0
    build = subprocess.Popen([sys.executable, "-m", "fangji", "build", "-w", folder], stdout=subprocess.DEVNULL)
    while build.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
        time.sleep(0.2)
    if build.returncode:
        raise SystemExit(build.returncode)
    return time.monotonic() - began, peak


def main(workspace: Path, times: int = 10) -> None:
    version = current_version(Workspace(workspace))
    textbook = set(version.table("textbook")["id"].to_pylist())
    records = [record for record in version.table("records").to_pylist() if record["id"] not in textbook]
    # One server for both builds, so that its start does not flatter the ratio.
    with tempfile.TemporaryDirectory() as scratch, prefect_server(Workspace(Path(scratch))):
        seconds = []
        for size in (1, times):
            write_corpus(records, size, folder := Path(scratch) / f"x{size}")
            took, peak = timed_build(folder)
            counts = current_version(Workspace(folder)).manifest.counts
            kept = counts["train"] + counts["dev"] + counts["test"]
            print(f"{counts['records']} records, {kept} pairs: {took:.0f} s, {peak / 2**30:.2f} GiB", flush=True)
            seconds.append(took)
    print(f"{times} times the records took {seconds[1] / seconds[0]:.1f} times as long, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    typer.run(main)
