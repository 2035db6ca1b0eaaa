"""Whether a version's test rows are like the corpus, and whether train gives any of them away."""

from pathlib import Path

import numpy as np
import typer

from fangji.tasks.corpus.likeness import ALIKE_HERBS_JACCARD, Likeness
from fangji.tasks.corpus.sets import herb_sets
from fangji.warehouse.schemas import NEAR_TEST
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

ROWS_AT_ONCE = 200


def shares(version: Version, herb: str) -> None:
    holds = {
        table: [herb in herbs for herbs in version.table(table, ["herbs"])["herbs"].to_pylist()]
        for table in ("train", "dev", "test", NEAR_TEST)
    }
    holds["corpus"] = [row for rows in holds.values() for row in rows]
    for table, rows in holds.items():
        print(f"{table}: {len(rows):,} pairs, {sum(rows) / max(len(rows), 1):.1%} with {herb}")


def leaks(version: Version) -> None:
    """By comparing every pair, where a build compares those that hashing proposes."""
    test, train = (version.table(split, ["name", "symptoms", "herbs"]).to_pydict() for split in ("test", "train"))
    names, texts, herbs = (test[column] + train[column] for column in test)
    likeness, sets, count, leaked = Likeness(names, texts, herbs), herb_sets(herbs), len(test["name"]), 0
    learned = sets.matrix[count:].T.tocsr()
    for start in range(0, count, ROWS_AT_ONCE):
        shared = (sets.matrix[start : min(start + ROWS_AT_ONCE, count)] @ learned).tocoo()
        left, right = shared.row + start, shared.col + count
        close = shared.data >= ALIKE_HERBS_JACCARD * (sets.sizes[left] + sets.sizes[right] - shared.data)
        leaked += len(np.unique(left[close][likeness.near_duplicates(left[close], right[close])]))
    print(f"{leaked} of {count:,} test rows ({leaked / count:.2%}) have a near-duplicate in train.")


def main(workspace: Path, herb: str = "甘草") -> None:
    version = current_version(Workspace(workspace))
    families, largest = (int(version.manifest.figures[name]) for name in ("families", "largest_group"))
    print(f"Version {version.id}: {families:,} families; the largest group has {largest} pairs.")
    shares(version, herb)
    leaks(version)


if __name__ == "__main__":
    typer.run(main)
