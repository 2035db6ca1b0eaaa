"""`fangji extract`: saved pages to JSON lines."""

from pathlib import Path
from typing import Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, optional_workspace, print_json

commands = typer.Typer()


@commands.command()
def extract(
    files: Annotated[list[Path], typer.Argument(help="Saved pages or books, or folders of them.")],
    profile: Annotated[
        str, typer.Option(help="Such as zysj, table, kanripo, jicheng, plain-book or case-book; or a .toml file.")
    ],
    encoding: Annotated[str | None, typer.Option(help="The pages' encoding, if it is not the profile's.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Print the prescriptions on saved pages or in books as they are written there, one JSON line each."""
    from fangji.tasks.sources.records import Reject
    from fangji.tasks.sources.saved import extract_files

    for outcome in extract_files(files, profile, encoding, optional_workspace(workspace)):
        if isinstance(outcome, Reject):
            err.print(f"{outcome.url}: {outcome.reason.replace('_', ' ')}")
        else:
            print_json(outcome)
