"""`fangji suggest`: herbs for symptoms, for a practitioner to review."""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli.console import WorkspaceOption, input_lines, open_workspace, out, print_json, print_table

if TYPE_CHECKING:
    from fangji.normalization_rules.safety.safety_tables import Dose
    from fangji.tools.suggest.suggestion import Suggestion

commands = typer.Typer()

BATCH = 64


@commands.command()
def suggest(
    text: Annotated[str | None, typer.Argument(help="Symptoms in Chinese. Default: each line of the input.")] = None,
    workspace: WorkspaceOption = None,
    model: Annotated[str | None, typer.Option(help="A trained model's name. Default: the serving model.")] = None,
    pregnant: Annotated[bool, typer.Option("--pregnant", help="Withhold herbs forbidden in pregnancy.")] = False,
    evidence: Annotated[int, typer.Option(min=0, help="How many source prescriptions to show.")] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each text.")] = False,
) -> None:
    """Propose herbs for symptoms, with the closest source prescriptions, for a practitioner to review."""
    from fangji.tools.suggest.suggester import Suggester

    suggester = Suggester(open_workspace(workspace), model)
    for texts in _batches(text):
        for suggestion in suggester.suggest_many(texts, pregnant=pregnant, evidence=evidence):
            if as_json:
                print_json(suggestion.to_json())
            else:
                _show(suggestion)


def _batches(text: str | None) -> Iterator[list[str]]:
    """A terminal or a pipe may wait for each answer before it sends the next line; a file does not."""
    lines = iter(input_lines(text))
    size = BATCH if text is None and not sys.stdin.isatty() and sys.stdin.seekable() else 1
    while batch := list(islice(lines, size)):
        yield batch


def _show(suggestion: "Suggestion") -> None:
    out.print(f"{suggestion.text[:200]}  ({suggestion.model})", style="bold")
    if suggestion.details:
        print_table(
            ("Herb", "Probability", "Pinyin", "Latin", "Reference dose", "Toxicity", "In pregnancy"),
            (
                (
                    herb.herb,
                    f"{herb.probability:.0%}",
                    herb.pinyin,
                    herb.latin,
                    "; ".join(_dose(herb.herb, dose) for dose in (herb.dose, *herb.other_doses) if dose),
                    herb.toxicity,
                    herb.pregnancy,
                )
                for herb in suggestion.details
            ),
        )
    if suggestion.evidence:
        out.print("Closest source prescriptions", style="bold")
    for source in suggestion.evidence:
        out.print(f"  {source.name}  {source.origin}  {source.url or source.source}", soft_wrap=True)
        for line in (source.symptoms, "、".join(source.herbs), *(f"! {warning}" for warning in source.warnings)):
            out.print(f"    {line}", soft_wrap=True)
    for warning in suggestion.warnings:
        out.print(warning, style="yellow", soft_wrap=True)
    out.print()


def _dose(herb: str, dose: "Dose") -> str:
    amount = "" if dose.min_g is None else f"{dose.min_g:g}-{dose.max_g:g} g"
    return " ".join(filter(None, (dose.form if dose.form != herb else "", amount, dose.remark and f"({dose.remark})")))
