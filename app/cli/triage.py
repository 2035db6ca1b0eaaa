"""`fangji triage`: specialties for a symptom text."""

from pathlib import Path
from typing import Annotated

import typer

from fangji.cli.console import WorkspaceOption, input_lines, optional_workspace, out, print_json, print_table
from fangji.plumbing.errors import UserError

commands = typer.Typer()


@commands.command()
def triage(
    text: Annotated[list[str] | None, typer.Argument(help="The symptoms. Default: each line of the input.")] = None,
    workspace: WorkspaceOption = None,
    data: Annotated[Path | None, typer.Option(help="Learn from this file. Default: fangji.toml's.")] = None,
    model: Annotated[str, typer.Option(help="ridge, keywords or keywords-softmax.")] = "ridge",
    keywords: Annotated[bool, typer.Option("--keywords", help="List each label's keywords instead.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each text.")] = False,
) -> None:
    """Name three specialties for a symptom text, with the words behind them. Not for emergencies."""
    from fangji.companions.triage.models.keywords import Keywords
    from fangji.companions.triage.router import Router
    from fangji.settings import Settings, load_settings

    if keywords and text:
        raise UserError("--keywords takes no text: to rank one by keywords, give --model keywords.")
    place = optional_workspace(workspace)
    options = (load_settings(place) if place else Settings()).triage.reading(data)
    router = Router(place, options, "keywords" if keywords and model == "ridge" else model)
    if keywords and isinstance(router.model, Keywords):
        lists = router.model.keywords
        if as_json:
            print_json(lists)
        else:
            rows = (
                (label, ", ".join(f"{word} {w:.2f}" for word, w in words.items())) for label, words in lists.items()
            )
            print_table(("Label", "Keywords and their weights"), rows)
        return
    for answer in map(router.triage, input_lines(" ".join(text) if text else None)):
        if as_json:
            print_json(answer.to_json())
            continue
        warnings = answer.warnings
        if answer.urgent:
            out.print(warnings.pop(0), style="bold red", soft_wrap=True)
        if answer.specialties:
            ranked = ((one.name, f"{one.score:.3f}", ", ".join(one.words)) for one in answer.specialties)
            print_table(("Specialty", "Score", "Words behind it"), ranked, answer.text[:200])
        for warning in warnings:
            out.print(warning, style="yellow", soft_wrap=True)
