"""Seconds for each step of the annotator's loop, on a copy of a workspace that was built by this release.

python benchmarks/rule_edit.py WORKSPACE
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fangji.plumbing.tables import read_table, write_table
from fangji.warehouse.workspace import Workspace

SHEET_ROWS = 200


def cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def timed(workspace: Workspace, label: str, *words: str) -> None:
    start, cpu_start = time.perf_counter(), cpu_seconds()
    command = [str(Path(sys.executable).with_name("fangji")), "rules", *words, "-w", str(workspace.root)]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds = f"{time.perf_counter() - start:6.1f} s, {cpu_seconds() - cpu_start:5.1f} s of CPU"
    print(f"{label:24}{seconds}  {printed.splitlines()[0] if words[0] == 'diff' else ''}")


def main(original: Workspace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        copy, sheet = Workspace(Path(folder)), Path(folder) / "todo.csv"
        shutil.copy(original.settings, copy.settings)
        shutil.copytree(original.current, copy.current)
        if original.rules.exists():
            shutil.copytree(original.rules, copy.rules)
        timed(copy, "todo", "todo", "--csv", str(sheet), "--limit", str(SHEET_ROWS))
        names = [row.cells["name"] for row in read_table(sheet).rows if row.cells["name"].isalpha()]
        timed(copy, "add one rule", "add", names[0], "甘草")
        timed(copy, "diff", "diff")
        write_table(sheet, ("name", "herb"), [(name, "甘草") for name in names])
        timed(copy, f"add {len(names)} rules", "add", str(sheet))
        timed(copy, "diff", "diff")
        timed(copy, "check", "check")


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1])))
