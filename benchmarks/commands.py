"""Whole commands, from a cold start, each as the median of three runs.

OLD is a folder with an earlier release: `pip install --no-deps --target OLD PATH_OF_ITS_CHECKOUT`.
"""

import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import typer
from timing import Cost, emptied, timed

from fangji.plumbing.formats import write_stored
from fangji.plumbing.tables import write_table
from fangji.warehouse.history import MODEL_RECORD, read_history, write_history
from fangji.warehouse.runs import list_models, recording
from fangji.warehouse.store import write_manifest
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace

RUNS = 3
NEWER_SETTINGS = re.compile(r"^(\[mirror\]|modern =).*", re.MULTILINE)  # 0.1.0 refuses them
commands = typer.Typer(help=__doc__, add_completion=False)


@contextmanager
def measuring() -> Iterator[tuple[Path, Callable[[str, Cost], None]]]:
    costs: defaultdict[str, list[Cost]] = defaultdict(list)

    def note(name: str, cost: Cost) -> None:
        costs[name].append(cost)
        print(f"  {name}: {cost.seconds:.1f} s, {cost.gib:.2f} GiB", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder), note
    first = next(iter(costs.values()))
    for name, found in costs.items():
        seconds, gib = zip(*found, strict=True)
        ratio = median(cost.seconds / beside.seconds for cost, beside in zip(found, first, strict=True))
        spread = f"{median(seconds):6.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"
        print(f"{name:36}{spread}, {median(gib):.2f} GiB, {ratio:.3f} of the first")


def records_in(place: Path) -> str:
    version = current_version(Workspace(place))
    return f"Version {version.id}: {version.manifest.counts['records']:,} records"


@commands.command()
def build(reference: Path, old: Path, full: Path | None = None, runs: int = RUNS) -> None:
    """From nothing; then one rule, for the commonest unresolved name. The settings files have absolute paths."""
    settings = reference.read_text("utf-8")
    with measuring() as (home, note):
        ours, theirs = home / "new", home / "old"
        timed("crawl", "-w", emptied(ours, settings))  # so that Prefect has made its database
        timed("crawl", "-w", emptied(theirs, NEWER_SETTINGS.sub("", settings)), release=old)
        for _ in range(runs):
            emptied(theirs, NEWER_SETTINGS.sub("", settings))
            note("build, earlier release", timed("build", "-w", theirs, release=old))
            note("build", timed("build", "-w", emptied(ours, settings)))
            print(records_in(ours))
            names = current_version(Workspace(ours)).table("unresolved")["raw"].to_pylist()
            timed("rules", "add", next(name for name in names if len(name) > 2 and name.isalpha()), "甘草", "-w", ours)
            note("rules diff, one rule", timed("rules", "diff", "-w", ours))
            note("build after one rule", timed("build", "-w", ours))
            if full:
                note("build, full corpus", timed("build", "-w", emptied(ours, full.read_text("utf-8"))))
                print(records_in(ours))


@commands.command()
def suggest(old: Path, old_workspace: Path, workspaces: list[Path]) -> None:
    """The first run fills the caches, and is not counted."""
    places = [("earlier release", old_workspace, old), *((place.name, place, None) for place in workspaces)]
    with measuring() as (_, note):
        for run in range(RUNS + 1):
            for name, place, release in places:
                cost = timed("suggest", "恶寒发热，无汗而喘", "-w", place, release=release)
                if run:
                    note(f"suggest, {name}", cost)


@commands.command()
def train(workspace: Path, epochs: int = 1, hidden: int = 300) -> None:
    """All eight models, in turn on one thread and side by side. The paper's stop after `epochs`."""
    paper = ("multilabel", "seq2seq", "seq2seq-coverage", "seq2seq-soft", "seq2seq-coverage-soft")
    options = "".join(f"train.options.{name} = {{ max_epochs = {epochs}, hidden_size = {hidden} }}\n" for name in paper)
    outputs = []
    with measuring() as (home, note):
        for name, cores in [("in turn", "workers.cores = 1\n"), ("side by side", "")] * RUNS:
            place = emptied(home / "work", cores + options + "hypertension.enabled = false\ntriage.enabled = false\n")
            version = current_version(Workspace(workspace))
            shutil.copytree(version.folder, place / "warehouse/versions" / version.id)
            (place / "warehouse/history.json").write_text(f'{{"format": 2, "current": "{version.id}"}}')
            note(name, timed("train", "-w", place))
            outputs.append({model.record.name: model.predictions() for model in list_models(Workspace(place))})
    same = sum(all(run[name] == found for run in outputs) for name, found in outputs[0].items())
    print(f"{same} of {len(outputs[0])} models give the same predictions in every run.")


@commands.command()
def prune(workspace: Path) -> None:
    """WORKSPACE is a small trained one. Each run repeats its version and its first model, under a new id."""
    with measuring() as (home, note):
        place = Workspace(shutil.copytree(workspace, home / "work", symlinks=True))
        model, version, made = list_models(Workspace(workspace))[0], current_version(Workspace(workspace)), 0
        for count in (30, 100, 300):
            for name in (f"{number:012}" for number in range(made, count)):
                folder = shutil.copytree(version.folder, place.versions / name)
                write_manifest(folder, version.manifest.model_copy(update={"id": name}))
                history = read_history(place)
                write_history(place, history.model_copy(update={"published": [*history.published, name]}))
                with recording(place, "train") as run:
                    run.version_id = name
                    folder = shutil.copytree(model.folder, place.runs / run.id / f"{model.folder.name}{name}")
                    write_stored(folder / MODEL_RECORD, model.record.model_copy(update={"version_id": name}))
            made = count
            for _ in range(RUNS):
                note(f"prune over {count} runs", timed("prune", "--keep", 300, "-w", place.root))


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
