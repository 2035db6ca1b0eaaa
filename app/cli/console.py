"""What all commands share: the workspace option, and results on stdout."""

import json
import locale
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fangji.plumbing.errors import UserError
from fangji.plumbing.terminal import err as err
from fangji.plumbing.terminal import out as out
from fangji.plumbing.terminal import print_table as print_table
from fangji.warehouse.workspace import Workspace

DEFAULT_WORKSPACE = Path("workspace")

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        "-w",
        envvar="FANGJI_WORKSPACE",
        help="The workspace's folder. Default: this folder if it has a fangji.toml, else ./workspace.",
    ),
]


def locate_workspace(folder: Path | None) -> Workspace:
    """The workspace that the user means, whether or not it exists."""
    here = Workspace(Path.cwd())
    if folder is None and here.settings.exists():
        return here
    return Workspace((folder or DEFAULT_WORKSPACE).resolve())


def open_workspace(folder: Path | None) -> Workspace:
    workspace = locate_workspace(folder)
    if not workspace.settings.exists():
        raise UserError(f"{workspace.root} has no fangji.toml: name a workspace with -w, or run `fangji init DIR`.")
    return workspace


def optional_workspace(folder: Path | None) -> Workspace | None:
    """For commands that work without a workspace. One that the user names must still exist."""
    return open_workspace(folder) if folder or locate_workspace(None).settings.exists() else None


def input_lines(text: str | None) -> Iterable[str]:
    """The argument if there is one, else each line of standard input, empty ones too."""
    if text is not None:
        yield text
        return
    for number, line in enumerate(sys.stdin.buffer, 1):
        yield _decoded(line, number).rstrip("\r\n")


def _decoded(line: bytes, number: int) -> str:
    for encoding in ("utf-8-sig", locale.getencoding()):  # a Chinese Windows pipes cp936
        with suppress(UnicodeDecodeError):
            return line.decode(encoding)
    raise UserError(f"Line {number} of the input is not UTF-8 text: save the file as UTF-8.")


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False), flush=True)
