"""The command line. Commands import what they need when they run, so that the light ones start at once."""

import importlib
import pkgutil
import sys

import typer

from fangji.files.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(__path__):
    if hasattr(loaded := importlib.import_module(f"{__name__}.{module.name}"), "commands"):
        app.add_typer(loaded.commands)


def main() -> None:
    try:
        app()
    except UserError as error:
        print(f"fangji: {error}", file=sys.stderr)
        raise SystemExit(2) from None
