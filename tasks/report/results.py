"""The sections on scores: the summary, the results with their tests, and the slices."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from fangji.tasks.evaluate.headline import Scores, headline, interval
from fangji.tasks.evaluate.progress import SIGNIFICANCE
from fangji.tasks.evaluate.ratios import CUTOFFS
from fangji.tasks.evaluate.resampling import DRAWS
from fangji.tasks.evaluate.scoring import AGAINST
from fangji.tasks.report.blocks import Block, Chapter, Grid, Plot, Shaded, Text, Tile, Tiles, p_text
from fangji.tasks.report.material import Material
from fangji.tasks.report.plots import colour, plot


def summary(material: Material) -> Chapter:
    counts, leader = material.version.manifest.counts, material.leader
    tiles = [Tile(f"{counts['train']:,}", "training prescriptions")]
    if leader is None:
        return Chapter("Summary", [Tiles(tiles), Text("No model has been trained on this version: run fangji train.")])
    for split in material.scores.splits:
        f1 = material.scores.percent(leader, split, "f1")
        tiles.append(Tile(f"{f1}%", f"{split} F1 of {leader}, on {counts[split]:,} rows"))
    text = f"Of the models trained on this version, {leader} has the best dev F1."
    if material.version.manifest.split == "random":
        text += " The split is random, so near-duplicates of test rows are in train, which flatters every model."
    if unrecorded := material.unrecorded:
        text += (
            f" The metrics table lacks the scores of {', '.join(unrecorded)}: this report has worked them out from the "
            "stored predictions, and its trend has none of them. fangji evaluate records them."
        )
    return Chapter("Summary", [Tiles(tiles), Text(text)])


def results(material: Material) -> Chapter | None:
    scores = material.scores
    if not scores.models:
        return None
    blocks: list[Block] = [
        _f1_plot(scores),
        Text(
            "Precision (P), recall (R) and F1 count herbs over all rows. Models make their choices on dev, so test and "
            "textbook are the fair scores. Unmasked is F1 when a decoder may repeat herbs, as in the paper; guarded "
            "is F1 after the safety guards. With several seeds, a figure is their mean ± standard deviation."
        ),
        Grid("Micro scores, %", *headline(material.metrics), labels=2),
        *_paired_tests(material),
        *(_other_metrics(scores, split) for split in scores.splits),
    ]
    return Chapter("Results", blocks)


def slices(material: Material) -> Chapter | None:
    scores = material.scores
    if not material.test_splits:
        return None
    explanation = Text(
        "A row is seen when train holds a near-identical herb set (Jaccard 0.8 or more), so textbook scores on seen "
        "rows partly measure memory; on test, they tend to be short lists that recur by chance. "
        "Length is the reference's number of herbs. A short indication has at most three characters. "
        "Common herbs are in at least 1% of training rows and rare ones in under 0.1%; there, n counts herbs, not rows."
    )
    return Chapter("Slices", [explanation, *(_slice_table(scores, split) for split in material.test_splits)])


def _f1_plot(scores: Scores) -> Plot:
    def draw(axes: Sequence[Axes]) -> None:
        for axis, split in zip(axes, scores.splits, strict=True):
            for place, model in enumerate(scores.models):
                if f1 := scores.get(model, split, "f1"):
                    axis.barh(place, 100 * f1.value, 0.62, color=colour(model), alpha=0.85)
                    if f1.low is not None and f1.high is not None:
                        axis.hlines(place, 100 * f1.low, 100 * f1.high, color="black", linewidth=1.2)
                    end = 100 * max(f1.value, f1.high or 0), place
                    axis.annotate(f"{100 * f1.value:.1f}", end, (4, 0), textcoords="offset points", va="center")
            axis.set_yticks(range(len(scores.models)), scores.models if axis is axes[0] else [""] * len(scores.models))
            axis.set(title=split, xlabel="F1, %", ylim=(len(scores.models) - 0.5, -0.5))
            axis.grid(False, axis="y")
        widest = max(axis.get_xlim()[1] for axis in axes)
        for axis in axes:
            axis.set_xlim(0, 1.15 * widest)

    caption = "Micro F1, with 95% bootstrap intervals over groups of near-duplicates."
    return plot(caption, draw, 0.9 + 0.3 * len(scores.models), len(scores.splits))


def _paired_tests(material: Material) -> list[Grid]:
    scores, rows = material.scores, []
    for split in material.test_splits:
        rivals = [name for name in scores.slices(split) if name.startswith(AGAINST)]
        for model in scores.models:
            for rival in rivals:
                difference, p = (scores.get(model, split, metric, rival) for metric in ("f1_difference", "p_value"))
                if difference and p:
                    verdict = "unclear" if p.value >= SIGNIFICANCE else "better" if difference.value > 0 else "worse"
                    shown = p_text(p.value)
                    points = f"{100 * difference.value:+.1f}"
                    rows.append(
                        [
                            split,
                            model,
                            rival.removeprefix(AGAINST),
                            verdict,
                            points,
                            interval(difference, " to "),
                            shown,
                        ]
                    )
    header = ["Split", "Model", "Best other", "Verdict", "F1 difference", "95% interval", "p"]
    caption = f"Each model against the best other one: a paired test of {DRAWS:,} random swaps of groups"
    return [Grid(caption, header, rows, labels=4)] if rows else []


def _other_metrics(scores: Scores, split: str) -> Grid:
    shares = {f"{name[0].upper()}@{k}": f"{name}@{k}" for name in ("precision", "recall") for k in CUTOFFS}
    shares |= {"Jaccard": "jaccard", "Exact": "exact_match", "Incompatible pair": "incompatible"}

    def count(model: str, metric: str, variant: str = "raw") -> str:
        found = scores.get(model, split, metric, variant=variant)
        return f"{found.value:.1f}" if found else ""

    rows = [
        [
            model,
            *(scores.percent(model, split, metric) for metric in shares.values()),
            count(model, "mean_length"),
            count(model, "mean_repeats", "unmasked") or count(model, "mean_repeats"),
        ]
        for model in scores.models
        if scores.get(model, split, "f1")
    ]
    spans = [("", 1), ("Ranking, %", 2 * len(CUTOFFS)), ("Output, %", 3), ("Herbs per output", 2)]
    header = ["Model", *shares, "Distinct", "Repeats, unmasked"]
    return Grid(f"Other metrics on {split}", header, rows, spans=spans, folded=split != "test")


def _slice_table(scores: Scores, split: str) -> Grid:
    models = [model for model in scores.models if scores.get(model, split, "f1")]
    rows: list[list[str | Shaded]] = []
    for name in scores.slices(split):
        found = [scores.get(model, split, "f1", name) for model in models]
        if sizes := [f1.n for f1 in found if f1]:
            best = max(f1.value for f1 in found if f1)
            cells: list[str | Shaded] = [
                Shaded(f"{100 * f1.value:.1f}", f1.value, bold=f1.value == best > 0) if f1 else "" for f1 in found
            ]
            rows.append([name.replace(":", ": ", 1), f"{sizes[0]:,}", *cells])
    return Grid(f"F1 on {split}, %", ["Slice", "n", *models], rows)
