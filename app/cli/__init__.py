"""The command line. Commands import what they need when they run, so that the light ones start at once."""

import gc
import importlib
import io
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from fangji.plumbing.cores import collect_seldom
from fangji.plumbing.errors import mendable

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(__path__):
    if hasattr(loaded := importlib.import_module(f"{__name__}.{module.name}"), "commands"):
        app.add_typer(loaded.commands)


@app.callback(invoke_without_command=True)
def options(show_version: Annotated[bool, typer.Option("--version", help="Show the release.")] = False) -> None:
    if show_version:
        print(f"fangji {version('fangji')}")
        raise typer.Exit


def main() -> None:
    collect_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # a locale's encoding may lack Chinese
    try:
        app()
    except Exception as error:
        if (message := mendable(error)) is None:
            raise
        print(f"fangji: {message}", file=sys.stderr)
        raise SystemExit(2) from None
    finally:
        gc.freeze()  # or Python searches all that we made for cycles, on its way out
