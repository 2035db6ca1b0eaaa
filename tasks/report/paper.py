"""Our figures beside those of Li, Sun and Yang 2018 (arXiv 1801.09030v2), who used another corpus."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from fangji.models.base import MAX_HERBS
from fangji.tasks.evaluate.headline import Scores
from fangji.tasks.report.blocks import Block, Chapter, Grid, Text
from fangji.tasks.report.material import Material
from fangji.warehouse.versions import Version

# Precision, recall and F1 in %, on their crawled test set and on the textbook set.
PUBLISHED = {
    "multilabel": {"test": (10.83, 29.72, 15.87), "textbook": (13.51, 40.49, 20.26)},
    "seq2seq": {"test": (26.03, 13.52, 17.80), "textbook": (30.97, 23.70, 26.85)},
    "seq2seq-coverage": {"test": (26.69, 12.88, 17.37), "textbook": (37.09, 24.12, 29.23)},
    "seq2seq-soft": {"test": (29.30, 17.26, 21.72), "textbook": (37.90, 27.63, 31.96)},
    "seq2seq-coverage-soft": {"test": (29.57, 17.30, 21.83), "textbook": (38.22, 30.18, 33.73)},
}
PUBLISHED_LENGTHS = {"Crawled": ("7.2", "108", "97.99"), "Textbook": ("6.7", "16", "100")}
RESULTS = ("multilabel", "seq2seq", "seq2seq-coverage-soft")
ABLATION = ("seq2seq", "seq2seq-coverage", "seq2seq-soft", "seq2seq-coverage-soft")
PRF = ("precision", "recall", "f1")


def paper(material: Material) -> Chapter:
    blocks: list[Block] = [
        Text(
            "Li, Sun and Yang (2018, arXiv 1801.09030) trained on 82,044 pairs of another corpus, split at random. "
            "Compare the order of the models, not the levels. Their decoders may repeat herbs, as our unmasked ones do."
        ),
        _lengths(material.version),
    ]
    if any(model in PUBLISHED for model in material.scores.models):
        splits = [split for split in material.test_splits if split in PUBLISHED["seq2seq"]]
        blocks.append(_comparison("Results, %", RESULTS, material.scores, splits))
        caption = "Ablation of coverage and the soft loss, %"
        blocks.append(_comparison(caption, ABLATION, material.scores, splits))
    return Chapter("Beside the paper", blocks)


def _lengths(version: Version) -> Grid:
    rows = []
    for name, splits in (("Crawled", ("train", "dev", "test")), ("Textbook", ("textbook",))):
        lengths = np.concatenate([pc.list_value_length(version.table(s, ["herbs"])["herbs"]) for s in splits])
        if len(lengths):
            ours = f"{lengths.mean():.1f}", f"{lengths.max():.0f}", f"{100 * np.mean(lengths <= MAX_HERBS):.2f}"
            rows.append([name, *ours, *PUBLISHED_LENGTHS[name]])
    header = ["Data", *["Mean", "Most", f"Up to {MAX_HERBS}, %"] * 2]
    spans = [("", 1), ("This corpus", 3), ("Published: another corpus", 3)]
    return Grid("Herbs per prescription", header, rows, spans=spans)


def _comparison(caption: str, models: Sequence[str], scores: Scores, splits: Sequence[str]) -> Grid:
    rows = [
        [
            split,
            model,
            *(scores.percent(model, split, m, variant=variant) for variant in ("raw", "unmasked") for m in PRF),
            *(f"{figure:.2f}" for figure in PUBLISHED[model][split]),
        ]
        for split in splits
        for model in models
    ]
    spans = [("", 2), ("This corpus", 3), ("This corpus, unmasked", 3), ("Published: another corpus", 3)]
    return Grid(caption, ["Split", "Model", *["P", "R", "F1"] * 3], rows, labels=2, spans=spans)
