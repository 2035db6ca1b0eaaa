"""`fangji benchmark`."""

import statistics
from pathlib import Path
from typing import Annotated, Literal

import typer

from fangji.cli.console import print_json, print_table
from fangji.plumbing.errors import UserError

commands = typer.Typer()


@commands.command()
def benchmark(
    name: Annotated[Literal["ptm", "smgcn"], typer.Argument(help="The benchmark.")],
    data: Annotated[
        Path,
        typer.Option(help="Its folder: data/ of yao8839836/PTM, or Data/Set2Set/ of yuanyuansiyuan/ICDE-2020-SMGCN."),
    ],
    models: Annotated[str, typer.Option(help="Model names, separated by commas.")] = "popular,neighbours,flagship",
    seeds: Annotated[int, typer.Option(min=1, help="Train each model this many times, with seeds from 0.")] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each model and seed.")] = False,
) -> None:
    """Train on a public benchmark's fixed split, and print P@k and R@k beside the published figures."""
    from fangji.models.registry import check_name, listed_names
    from fangji.tasks.evaluate.ratios import CUTOFFS
    from fangji.tools.benchmark import PUBLISHED, read_split, run_benchmark

    chosen = [check_name(model) for model in listed_names(models)]
    if not chosen:
        raise UserError("--models names no model: try --models flagship.")
    train, test = read_split(name, data, "train"), read_split(name, data, "test")
    metrics = [f"{letter}@{k}" for letter in "PR" for k in CUTOFFS]
    rows = []
    for model in chosen:
        runs = []
        for seed in range(seeds):
            scores = run_benchmark(model, train, test, seed, data)
            runs.append(scores.precision + scores.recall)
            if as_json:
                print_json({"model": model, "seed": seed, **dict(zip(metrics, runs[-1], strict=True))})
        rows.append([model, *map(_mean_and_spread, zip(*runs, strict=True))])
    if not as_json:
        published = PUBLISHED[name]
        rows.append([published.model, *("–" if value is None else f"{value:.4f}" for value in published.precision)])
        title = f"{name}: {len(train):,} training and {len(test):,} test rows; mean ± deviation over {seeds} seed(s)"
        print_table(["model", *metrics], rows, title)


def _mean_and_spread(values: tuple[float, ...]) -> str:
    return f"{statistics.fmean(values):.4f}" + (f" ± {statistics.stdev(values):.4f}" if len(values) > 1 else "")
