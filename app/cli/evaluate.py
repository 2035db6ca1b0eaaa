"""`fangji evaluate`: scores from stored predictions, with no Prefect and no torch."""

from pathlib import Path
from typing import Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, open_workspace, print_json, print_table

commands = typer.Typer()


@commands.command()
def evaluate(
    folder: WorkspaceOption = None,
    predictions: Annotated[
        Path | None,
        typer.Option(help="An outside model's answers: JSON Lines, CSV, TSV, xlsx or Parquet with id and herbs."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="What to call the outside model. Default: the file's name.")] = None,
    version: Annotated[str, typer.Option(help="The version of the corpus.")] = "current",
    as_json: Annotated[bool, typer.Option("--json", help="Print every metric, one JSON line each.")] = False,
) -> None:
    """Score the latest trained models, or an outside model's predictions, and record the scores."""
    from fangji.tasks.evaluate.headline import headline
    from fangji.tasks.evaluate.run import evaluate_models, evaluate_outside
    from fangji.warehouse.lock import exclusive
    from fangji.warehouse.runs import latest_models, recording
    from fangji.warehouse.versions import open_version

    workspace = open_workspace(folder)
    corpus = open_version(workspace, version)
    with exclusive(workspace), recording(workspace, "evaluate") as run:
        run.version_id = corpus.id
        if predictions is None:
            folders = [model.folder for model in latest_models(workspace, corpus.id)]
            metrics = evaluate_models(workspace, corpus.id, run.id, folders)
        else:
            outside, metrics = evaluate_outside(workspace, corpus.id, run.id, predictions, name or predictions.stem)
            for note in outside.notes:
                err.print(note)
    if as_json:
        for metric in metrics:
            print_json(vars(metric) | {"created_at": metric.created_at.isoformat()})
    else:
        print_table(*headline(metrics), title=f"Micro precision, recall and F1 in %, on version {corpus.id}")
    if corpus.manifest.starter:
        err.print("The starter data is model-written: these scores show only that the pipeline works.")
