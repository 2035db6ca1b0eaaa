"""`fangji export`: prescriptions or a trained model, for use elsewhere."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fangji.cli import study as selecting
from fangji.cli.console import WorkspaceOption, err, open_workspace, print_table
from fangji.plumbing.errors import UserError

SERVING = "serving"

commands = typer.Typer()


@commands.command()
def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder, or that of an earlier export.")],
    form: Annotated[Literal["huggingface", "workbook"], typer.Option("--format")] = "huggingface",
    language: Annotated[Literal["en", "zh"], typer.Option(help="Of a workbook.")] = "en",
    symptom: selecting.Symptom = None,
    herb: selecting.Herb = None,
    without: selecting.Without = None,
    formula: selecting.Formula = None,
    pattern: selecting.Pattern = None,
    book: selecting.Book = None,
    dynasty: selecting.Dynasty = None,
    source: selecting.Source = None,
    route: selecting.Route = None,
    outcome: selecting.Outcome = None,
    where: selecting.Where = "",
    synonym: selecting.Synonym = None,
    not_synonym: selecting.NotSynonym = None,
    clinic: Annotated[list[str] | None, typer.Option(help="A private source that may leave too.")] = None,
    version: selecting.VersionName = "current",
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Export this trained model instead, or the `{SERVING}` one.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Export a selection or a whole version, as a Hugging Face data set or a workbook; or a model with its rules."""
    opened, selection = open_workspace(workspace), selecting.selection_of(context)
    if model is not None:
        if selection.conditions() or version != "current" or form != "huggingface":
            raise UserError("A model is exported whole: give --model no selection, format or version.")
        from fangji.tools.export.terms import sharing_warnings
        from fangji.tools.suggest.portable import export_model

        terms = export_model(opened, None if model == SERVING else model, folder, clinic or ())
        print(folder)
        for warning in sharing_warnings(terms):
            err.print(warning)
        return
    from fangji.tools.export.folder import export_corpus

    done = export_corpus(opened, folder, selection, form=form, clinics=clinic or (), version=version, language=language)
    sources = [(one.name, one.rows, one.terms, one.licence, one.duties) for one in done.sources]
    print_table(["source", "rows", "terms", "licence", "duties"], sources)
    splits = ", ".join(f"{count} {name}" for name, count in done.splits.items())
    print(f"{done.rows.num_rows} prescriptions ({splits}): {folder}")
    for warning in done.warnings:
        err.print(warning)
