"""`fangji normalize`: clean herbs for a researcher's own table."""

from pathlib import Path
from typing import Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, optional_workspace

SHOWN = 15

commands = typer.Typer()


@commands.command()
def normalize(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx, xls, JSON or Parquet table of prescriptions.")],
    folder: Annotated[
        Path | None, typer.Option("--out", "-o", help="The folder for the results. Default: FILE-normalized.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(help="The header over the herbs, numbers such as 3-18, or another column's role: dose=数量."),
    ] = None,
    by: Annotated[str | None, typer.Option(help="With one herb a row: the header over the prescription's id.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of a CSV, such as gb18030. Default: what its bytes show.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Of a workbook.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Give a table back with standard herb names, a list of renamings, a 0/1 matrix, frequencies and doses."""
    from fangji.tools.own.normalizing import normalize_table
    from fangji.tools.own.parsing import table_options

    opened = optional_workspace(workspace)
    folder = folder or file.with_name(f"{file.stem}-normalized")
    options = table_options(file, column or (), by, encoding, sheet)
    result = normalize_table(file, folder, options, opened.rules if opened else None)
    print(
        f"{result.prescriptions} prescriptions with {result.herbs} herbs; {result.resolved:.1%} of the names resolve."
    )
    print(*result.account, sep="\n")
    for path in result.files:
        print(path)
    if result.unresolved:
        names = "、".join(name for name, _ in result.unresolved.most_common(SHOWN))
        err.print(f"{len(result.unresolved)} names are unresolved, and not in the matrix or the counts: {names}")
