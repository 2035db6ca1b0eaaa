"""The sections on time: learning curves, and scores over earlier runs."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fangji.tasks.evaluate.headline import Scores
from fangji.tasks.report.blocks import Block, Chapter, Grid, Text
from fangji.tasks.report.material import Material
from fangji.tasks.report.plots import colour, plot
from fangji.warehouse.metrics import Metric

TREND_RUNS = 30


def training(material: Material) -> Chapter | None:
    records = [model.record for model in material.models]
    if not records:
        return None

    def draw(axes: Sequence[Axes]) -> None:
        for record in filter(lambda record: record.curve, records):
            epochs = range(1, len(record.curve) + 1)
            f1 = [100 * point.dev_f1 for point in record.curve]
            first_loss = record.curve[0].loss or 1.0
            series = (
                (epochs, f1),
                ([point.seconds / 60 for point in record.curve], f1),
                (epochs, [point.loss / first_loss for point in record.curve]),
            )
            for axis, (across, up) in zip(axes, series, strict=True):
                axis.plot(across, up, ".-", color=colour(record.name), label=record.name, markersize=4, linewidth=1.3)
        axes[0].set(title="Dev F1, %", xlabel="epoch")
        axes[1].set(title="Dev F1, %", xlabel="minutes")
        axes[2].set(title="Training loss, as a share of the first", xlabel="epoch")
        for axis in axes[0], axes[2]:
            axis.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))

    blocks: list[Block] = []
    if any(record.curve for record in records):
        caption = "Learning curves. A network keeps its best epoch on dev; a model's several networks follow in turn."
        blocks.append(plot(caption, draw, 3.4, 3))
    rows = [
        [
            record.name,
            record.stopped,
            record.trained_in,
            str(record.seed),
            str(len(record.curve) or ""),
            f"{int(record.seconds // 60)}:{int(record.seconds % 60):02}",
            f"{100 * record.dev_f1:.1f}",
        ]
        for record in records
    ]
    header = ["Model", "End", "Run", "Seed", "Epochs", "Min:s", "Dev F1, %"]
    return Chapter("Training", [*blocks, Grid("Each model's training", header, rows, labels=3)])


def trend(material: Material) -> Chapter | None:
    wanted = {"task": "prescription", "variant": "raw", "slice": "all", "metric": "f1"}
    history = material.history
    for column, value in wanted.items():
        history = history.filter(pc.field(column) == value)
    by_run: dict[str, list[Metric]] = defaultdict(list)
    for row in history.to_pylist():
        by_run[row["run_id"]].append(Metric(**row))
    runs = list(by_run.values())[-TREND_RUNS:]
    if not runs:
        return None
    scores, everything = [Scores(run) for run in runs], Scores(metric for run in runs for metric in run)

    def draw(axes: Sequence[Axes]) -> None:
        for axis, split in zip(axes, everything.splits, strict=True):
            for model in everything.models:
                found = {number: run.get(model, split, "f1") for number, run in enumerate(scores, 1)}
                points = {number: 100 * f1.value for number, f1 in found.items() if f1}
                axis.plot(list(points), list(points.values()), ".-", color=colour(model), label=model, linewidth=1.3)
            axis.set(title=f"F1 on {split}, %", xlabel="evaluation")
            axis.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    split = "test" if "test" in everything.splits else everything.splits[0]
    rows = [
        [str(number), f"{run[0].created_at:%Y-%m-%d}", run[0].dataset_version]
        + [scored.percent(model, split, "f1") for model in everything.models]
        for number, (run, scored) in enumerate(zip(runs, scores, strict=True), 1)
    ]
    table = Grid(f"F1 on {split}, %", ["No.", "Date", "Version", *everything.models], rows, labels=3)
    if len(runs) == 1:
        return Chapter("Trend", [Text("This workspace has one evaluation so far. Later ones are plotted here."), table])
    caption = f"The last {len(runs)} evaluations. A new version of the corpus changes the test rows too."
    return Chapter("Trend", [plot(caption, draw, 3.4, len(everything.splits)), table])
