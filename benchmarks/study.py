"""Seconds for a whole `fangji study`, each in a new process, and how much of a corpus the property table covers."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from fangji.normalization_rules.records.properties import load_properties
from fangji.tools.select.collection import open_collection
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--symptom", default="失眠")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    command = [sys.executable, "-m", "fangji", "study", "-w", options.workspace, "--symptom", options.symptom, "--json"]
    seconds, processor = [], []
    with TemporaryDirectory() as folder:
        # An installed package has its bytecode, which a checkout may lack. One run that is not timed writes it.
        compiled = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/bytecode"}
        run = partial(subprocess.run, [*command, "--out", folder], capture_output=True, check=True, env=compiled)
        found = json.loads(run().stdout)
        for _ in range(options.repeats):
            began, before = time.perf_counter(), os.times()
            run()
            seconds.append(time.perf_counter() - began)
            processor.append(sum(os.times()[2:4]) - sum(before[2:4]))
    print(" → ".join(f"{step['included']:,}" for step in found["steps"]), f"rows; {len(found['rules']):,} rules")
    print(f"median {median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f}); CPU {median(processor):.1f} s")

    workspace = Workspace(options.workspace)
    mentions = Counter(open_collection(current_version(workspace)).herb_mentions["herb"].to_pylist())
    properties = load_properties(workspace.rules)
    for column in ("nature", "flavours", "meridians", "action"):
        known = sum(count for herb, count in mentions.items() if properties.get(herb, {}).get(column))
        print(f"{column}: {known / mentions.total():.1%} of {mentions.total():,} herb mentions")


if __name__ == "__main__":
    main()
