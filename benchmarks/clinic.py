"""How models do in a clinic, before and after it brings some visits. One physician's case book stands in for it.

The book leaves train and dev, and its visits are marked as today's. Its test rows are never used.
"""

import random
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean

import typer

from fangji.models.base import Example, FitContext, Model, Setting
from fangji.models.overlap import micro_f1
from fangji.models.registry import build_model
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tasks.train.run import model_input, read_examples
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace


def part_book(model: Model, version: Version, book: str) -> tuple[dict[str, list[Example]], list[Example]]:
    """Train and dev without the book; and its visits, patient by patient in a random order."""
    findings = load_findings()
    books = dict(zip(*version.table("prescriptions", ["id", "book"]).to_pydict().values(), strict=True))
    others: dict[str, list[Example]] = {"train": [], "dev": []}
    visits = []
    for split, kept in others.items():
        rows = version.table(split, ["id", "symptoms"]).to_pylist()
        for row, example in zip(rows, read_examples(model, version, split, findings), strict=True):
            if books[row["id"]] == book:
                tokens = model_input(model, row["symptoms"], findings, Setting(modern=True, visit=True))
                visits.append(replace(example, tokens=tokens))
            else:
                kept.append(example)
    return others, sorted(visits, key=lambda visit: random.Random(visit.group).random())


def main(
    workspace: Path, book: str = "吴鞠通医案", visits: int = 300, models: str = "popular,neighbours,flagship"
) -> None:
    version = current_version(Workspace(workspace))
    for name in models.split(","):
        others, clinic = part_book(build_model(name), version, book)
        patients = {visit.group for visit in clinic[:visits]}
        brought = [visit for visit in clinic if visit.group in patients]
        scored = [visit for visit in clinic if visit.group not in patients]
        print(f"{name}, on {len(scored)} visits of {mean(len(visit.herbs) for visit in scored):.1f} herbs:")
        for own in ([], brought):
            model = build_model(name)
            with tempfile.TemporaryDirectory() as folder:
                model.fit(others["train"] + own, others["dev"], FitContext(Path(folder)))
            outputs = model.predict([visit.tokens for visit in scored])
            f1, length = micro_f1(outputs, scored), mean(map(len, outputs))
            print(f"  with {len(own)} of its visits: F1 {f1:.1%}, {length:.1f} herbs", flush=True)


if __name__ == "__main__":
    typer.run(main)
