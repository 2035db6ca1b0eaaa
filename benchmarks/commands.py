"""Whole commands, from a cold start, each as the median of three runs.

OLD is a folder with an earlier release: `pip install --no-deps --target OLD PATH_OF_ITS_CHECKOUT`.
"""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import typer
from timing import Cost, timed

from fangji.plumbing.tables import write_table
from fangji.warehouse.runs import list_models, recording, write_run
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace

RUNS = 3
commands = typer.Typer(help=__doc__, add_completion=False)


@contextmanager
def measuring() -> Iterator[tuple[Path, Callable[[str, Cost], None]]]:
    costs: defaultdict[str, list[Cost]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder), lambda name, cost: costs[name].append(cost)
    for name, found in costs.items():
        seconds, gib = zip(*found, strict=True)
        print(f"{name:36}{median(seconds):6.1f} s ({min(seconds):.1f} to {max(seconds):.1f}), {median(gib):.2f} GiB")


def emptied(place: Path, settings: str) -> Path:
    """Prefect's own data stays, since its first start is no part of a build."""
    place.mkdir(exist_ok=True)
    for name in ("cache", "warehouse", "runs", "rules"):
        shutil.rmtree(place / name, ignore_errors=True)
    (place / "fangji.toml").write_text(settings, "utf-8")
    return place


@commands.command()
def build(settings: Path, old: Path | None = None, runs: int = RUNS) -> None:
    """From nothing; then one rule, for the commonest unresolved name. SETTINGS has absolute paths."""
    with measuring() as (home, note):
        for _ in range(runs):
            if old:
                place = emptied(home / "old", settings.read_text("utf-8"))
                note("build, earlier release", timed("build", "-w", place, release=old))
            note("build", timed("build", "-w", place := emptied(home / "new", settings.read_text("utf-8"))))
            version = current_version(Workspace(place))
            names = version.table("unresolved")["raw"].to_pylist()
            timed("rules", "add", next(name for name in names if len(name) > 2 and name.isalpha()), "甘草", "-w", place)
            note("rules diff, one rule", timed("rules", "diff", "-w", place))
            note("build after one rule", timed("build", "-w", place))
        print(f"Version {version.id}: {version.manifest.counts['records']:,} records")


@commands.command()
def suggest(workspace: Path, old: Path | None = None, old_workspace: Path | None = None) -> None:
    """The first run fills the caches, and is not counted."""
    with measuring() as (_, note):
        for run in range(RUNS + 1):
            for name, place, release in (("suggest", workspace, None), ("earlier release", old_workspace, old)):
                if place and (cost := timed("suggest", "恶寒发热，无汗而喘", "-w", place, release=release)) and run:
                    note(name, cost)


@commands.command()
def train(workspace: Path, epochs: int = 1) -> None:
    """All eight models, in turn on one thread and side by side. The paper's stop after `epochs`."""
    paper = ("multilabel", "seq2seq", "seq2seq-coverage", "seq2seq-soft", "seq2seq-coverage-soft")
    options = "".join(f"train.options.{name}.max_epochs = {epochs}\n" for name in paper)
    outputs = []
    with measuring() as (home, note):
        for name, cores in (("in turn", "workers.cores = 1\n"), ("side by side", "")):
            place = emptied(home / "work", cores + options + "hypertension.enabled = false\ntriage.enabled = false\n")
            version = current_version(Workspace(workspace))
            shutil.copytree(version.folder, place / "warehouse/versions" / version.id)
            (place / "warehouse/history.json").write_text(f'{{"format": 2, "current": "{version.id}"}}')
            note(name, timed("train", "-w", place))
            outputs.append({model.record.name: model.predictions() for model in list_models(Workspace(place))})
    print(f"{sum(outputs[0][name] == found for name, found in outputs[1].items())} models give the same predictions.")


@commands.command()
def prune(workspace: Path) -> None:
    """WORKSPACE is a small trained one, whose last model every run repeats."""
    with measuring() as (home, note):
        place = Workspace(shutil.copytree(workspace, home / "work", symlinks=True))
        model, made = list_models(place)[0], 0
        for count in (100, 300):
            for _ in range(count - made):
                with recording(place, "train") as run:
                    run.version_id = model.record.version_id
                    write_run(place, run)
                    shutil.copytree(model.folder, place.runs / run.id / model.folder.name)
            made = count
            for _ in range(RUNS):
                note(f"prune over {count} runs", timed("prune", "--keep", 300, "--dry-run", "-w", place.root))


@commands.command()
def normalize(workspace: Path, rows: int = 4000) -> None:
    texts = current_version(Workspace(workspace)).table("records", ["composition"])["composition"].to_pylist()
    with measuring() as (home, note):
        for count in (rows, 10 * rows):
            write_table(file := home / f"{count}.csv", ["组成"], [[text] for text in texts[:count]])
            for _ in range(RUNS):
                note(f"normalize {count:,} rows", timed("normalize", file))


if __name__ == "__main__":
    commands()
