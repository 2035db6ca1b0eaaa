"""`fangji normalize`: clean herbs for a researcher's own table."""

from pathlib import Path
from typing import Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, optional_workspace

SHOWN = 15

commands = typer.Typer()


@commands.command()
def normalize(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, JSON or Parquet table of prescriptions.")],
    folder: Annotated[
        Path | None, typer.Option("--out", "-o", help="The folder for the results. Default: FILE-normalized.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="The header over the herbs, or numbers such as 3-18.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="With one herb a row: the header over the prescription's id.")] = None,
    encoding: Annotated[str, typer.Option(help="Of a CSV. Chinese Windows often saves gb18030.")] = "utf-8",
    sheet: Annotated[str | None, typer.Option(help="Of a workbook.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Give a table back with standard herb names, a list of renamings, a 0/1 matrix and frequencies."""
    from fangji.normalization_rules.compositions.loading import load_rules
    from fangji.tools.annotate.own_table import normalize_table

    opened = optional_workspace(workspace)
    rules = load_rules(opened.rules if opened else None)
    folder = folder or file.with_name(f"{file.stem}-normalized")
    result = normalize_table(file, folder, rules, column or (), by, encoding, sheet)
    print(
        f"{result.prescriptions} prescriptions with {result.herbs} herbs; {result.resolved:.1%} of the names resolve."
    )
    print(f"Columns: {result.columns}")
    for path in result.files:
        print(path)
    if result.unresolved:
        names = "、".join(name for name, _ in result.unresolved.most_common(SHOWN))
        err.print(f"{len(result.unresolved)} names are unresolved, and not in the matrix or the counts: {names}")
