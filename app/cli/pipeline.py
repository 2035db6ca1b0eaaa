"""`fangji init`, `run` and its parts, and `schedule`."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, locate_workspace, open_workspace, print_table
from fangji.plumbing.errors import UserError
from fangji.warehouse.workspace import Workspace

if TYPE_CHECKING:
    from fangji.tasks.sources.options import SourceOptions

commands = typer.Typer()

ModelsOption = Annotated[
    str | None,
    typer.Option(
        help="Models to train, separated by commas; your own as package.module:Class. Default: fangji.toml's."
    ),
]
VersionOption = Annotated[str, typer.Option(help="A version's id, or its start.")]
NEARLY_FULL_BYTES = 2**20


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    public: Annotated[bool, typer.Option("--public", help="List the downloadable public sets as its sources.")] = False,
    data: Annotated[Path | None, typer.Option(help="Read the reference corpus from this folder.")] = None,
    site: Annotated[str | None, typer.Option(help="With --data: crawl the first set from this URL instead.")] = None,
    full: Annotated[bool, typer.Option("--full", help="With --data: add its books and modern tables.")] = False,
) -> None:
    """Make a new workspace, by default on the starter site."""
    from fangji.new_workspace import corpus_sources, create_workspace, public_sources

    if (public and data) or ((site or full) and not data):
        raise UserError("Give either --public, or --data with or without --site and --full.")
    workspace = Workspace(folder.resolve())
    create_workspace(workspace, corpus_sources(data, site, full) if data else public_sources() if public else "")
    if public:
        from fangji.settings import load_settings

        print_table(["source", "terms", "url"], [(s.name, s.terms, s.url) for s in load_settings(workspace).sources])
    err.print(f"The settings are in {workspace.settings}. Next: fangji run -w {folder}")


@commands.command()
def run(workspace: WorkspaceOption = None, models: ModelsOption = None) -> None:
    """Crawl, build, train, evaluate and report. In a new or empty folder, use the starter site."""
    from fangji.new_workspace import create_workspace

    place = locate_workspace(workspace)
    if not any(place.root.glob("*")):
        create_workspace(place)
    _run_part(place.root, "run", models)


@commands.command()
def crawl(workspace: WorkspaceOption = None) -> None:
    """Fetch sites and downloads into the archive."""
    _run_part(workspace, "crawl")


@commands.command()
def build(
    workspace: WorkspaceOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Publish nothing; the exit status is 2 if a gate would hold it.")
    ] = False,
    rules: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --dry-run: these rules, in the place of the workspace's.")
    ] = None,
) -> None:
    """Make a version of the corpus from the archive and local files, with no network."""
    if rules and not (dry_run and rules.is_dir()):
        raise UserError(f"{rules} is no folder: check --rules." if dry_run else "--rules needs --dry-run.")
    if not dry_run:
        _run_part(workspace, "build")
        return
    with _ready(place := open_workspace(workspace), "build") as starter:
        from fangji.flows import trials

        trials.dry_run(str(place.root), str(rules.resolve()) if rules else None, starter)


@commands.command()
def reproduce(version: Annotated[str, typer.Argument()] = "current", workspace: WorkspaceOption = None) -> None:
    """Build a kept version again from the archive, and check that it has the same rows. A damaged one is mended."""
    from fangji.warehouse.versions import open_version

    name = open_version(place := open_workspace(workspace), version).id
    with _ready(place, "build"):
        from fangji.flows import trials

        trials.reproduce(str(place.root), name)


@commands.command()
def rebuild(workspace: WorkspaceOption = None) -> None:
    """Crawl, then build."""
    _run_part(workspace, "rebuild")


@commands.command()
def train(workspace: WorkspaceOption = None, models: ModelsOption = None, version: VersionOption = "current") -> None:
    """Train models on a version. Only those of the current one can serve."""
    _run_part(workspace, "train", models, version)


@commands.command()
def report(workspace: WorkspaceOption = None, version: VersionOption = "current") -> None:
    """Write report.html from the latest scores."""
    _run_part(workspace, "report", version=version)


@commands.command()
def schedule(
    workspace: WorkspaceOption = None,
    cron: Annotated[str | None, typer.Option(help="When to run everything.")] = None,
    rebuild_cron: Annotated[str | None, typer.Option(help="When to crawl and build.")] = None,
    retrain_cron: Annotated[str | None, typer.Option(help="When to retrain and report: a cron, or on-publish.")] = None,
    timezone: Annotated[str | None, typer.Option(help="Such as Asia/Shanghai.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of the local Prefect server and its UI.")] = 4200,
) -> None:
    """Run unattended until stopped. With no cron option, the schedule in fangji.toml applies."""
    from fangji.flows.runtime.server import prefect_server
    from fangji.settings import ON_PUBLISH, load_settings

    place = open_workspace(workspace)
    options = load_settings(place).schedule
    if not (cron or rebuild_cron or retrain_cron):
        rebuild_cron, retrain_cron = options.rebuild, options.retrain
    elif options.retrain == ON_PUBLISH:  # no cron, so only --retrain-cron replaces it
        retrain_cron = retrain_cron or ON_PUBLISH
    crons = {"run": cron, "rebuild": rebuild_cron, "retrain-and-report": retrain_cron}
    timezone = timezone or options.timezone
    with _starter(place) as starter, prefect_server(place, port, scheduling=True) as api:
        from fangji.flows.schedule import deployments, serve_deployments

        served = deployments(place, crons, timezone, starter)
        rows = [(found.name, when, timezone) for found, when in zip(served, crons.values(), strict=True) if when]
        print_table(["deployment", "when", "time zone"], rows)
        err.print(f"Prefect's UI is at {api.removesuffix('/api')}. Ctrl-C stops the schedule.")
        serve_deployments(served, options.webhook)


def _run_part(folder: Path | None, part: str, models: str | None = None, version: str = "current") -> None:
    from fangji.models.registry import listed_names
    from fangji.settings import load_settings, with_models
    from fangji.warehouse.versions import open_version

    workspace = open_workspace(folder)
    names = None if models is None else listed_names(models)
    with_models(load_settings(workspace), names)  # a mistake is refused before the server starts
    version = version if version == "current" else open_version(workspace, version).id
    with _ready(workspace, part) as starter:
        from fangji.flows.pipeline import pipeline

        pipeline(str(workspace.root), part, names, starter, version)


@contextmanager
def _ready(workspace: Workspace, part: str) -> Iterator[list["SourceOptions"]]:
    """The lock, a Prefect server and the starter's sources, for a flow that runs this part's steps."""
    from fangji.flows.runtime.server import prefect_server
    from fangji.warehouse.lock import exclusive

    loading = partial(_load, workspace, part)
    try:
        with exclusive(workspace), _starter(workspace) as starter, prefect_server(workspace, meanwhile=loading):
            yield starter
    except Exception as error:
        # Prefect's database shares the disk, and its errors do not say that it is full.
        if shutil.disk_usage(workspace.root).free < NEARLY_FULL_BYTES:
            raise OSError(errno.ENOSPC, "No space left on device") from error
        raise


def _load(workspace: Workspace, part: str) -> None:
    """The code and the rules, which the run then finds ready. A fault in them is for the run to record."""
    from fangji.flows.pipeline import steps_of
    from fangji.normalization_rules.checks import require_sound_rules

    steps_of(part)
    with suppress(UserError, OSError):
        require_sound_rules(workspace.rules)


@contextmanager
def _starter(workspace: Workspace) -> Iterator[list["SourceOptions"]]:
    """The starter's sources, with its site running, if the workspace has no source of its own."""
    from fangji.settings import STARTER, STARTER_TEXTBOOK, load_settings
    from fangji.starter.site import TEXTBOOK, serve_starter_site
    from fangji.tasks.sources.options import SourceOptions

    if load_settings(workspace).sources:
        yield []
        return
    err.print("Using the starter site: it is model-written, and its scores show only that the pipeline works.")
    with serve_starter_site() as url:
        yield [
            SourceOptions(name=STARTER, profile="zysj", url=url, rate=0, terms="model-written, MIT"),
            SourceOptions(
                name=STARTER_TEXTBOOK, role="textbook", path=str(TEXTBOOK), terms="model-written, MIT", public=True
            ),
            SourceOptions(
                name=f"{STARTER}-book",
                profile="plain-book",
                path=str(TEXTBOOK.with_name("book.txt")),
                encoding="utf-8",
                terms="model-written, MIT",
            ),
        ]
