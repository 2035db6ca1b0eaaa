"""`fangji suggest`: herbs for symptoms, for a practitioner to review."""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli.console import (
    WorkspaceOption,
    input_lines,
    open_workspace,
    optional_workspace,
    out,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from fangji.clinic.guard_tables import Dose
    from fangji.clinic.suggestion import Formula, Suggestion

commands = typer.Typer()

BATCH = 64


@commands.command()
def suggest(
    text: Annotated[str | None, typer.Argument(help="Symptoms in Chinese. Default: each line of the input.")] = None,
    workspace: WorkspaceOption = None,
    model: Annotated[str | None, typer.Option(help="A trained model's name. Default: the serving model.")] = None,
    pregnant: Annotated[
        bool | None, typer.Option("--pregnant/--not-pregnant", help="Default: as the text says, or else possibly.")
    ] = None,
    age: Annotated[float | None, typer.Option(help="In years, whatever the text says.")] = None,
    sex: Annotated[str | None, typer.Option(help="male or female.")] = None,
    condition: Annotated[
        list[str] | None, typer.Option("--condition", "--medicine", help="One that the text leaves out.")
    ] = None,
    without: Annotated[list[str] | None, typer.Option(help="A condition or medicine that was misread.")] = None,
    despite_urgent: Annotated[
        bool, typer.Option("--despite-urgent", help="For practitioners: answer an emergency too.")
    ] = False,
    plain: Annotated[bool, typer.Option("--plain", help="The model's own list of herbs, with no formulas.")] = False,
    evidence: Annotated[int, typer.Option(min=0, help="How many source prescriptions to show.")] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each text.")] = False,
) -> None:
    """Propose formulas and herbs for a patient, with their sources, for a practitioner to review."""
    from fangji.clinic.patient import Overrules
    from fangji.tools.suggest.portable import EXPORTED
    from fangji.tools.suggest.suggester import Suggester

    if workspace and (workspace / EXPORTED).exists():
        suggester = Suggester(workspace)
    else:
        suggester = Suggester(open_workspace(workspace) if model else optional_workspace(workspace), model)
    given = Overrules(pregnant, age, sex, condition or (), without or ())
    for texts in _batches(text):
        for suggestion in suggester.suggest_many(
            texts, evidence=evidence, patient=given, despite_urgent=despite_urgent, plain=plain
        ):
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
    if suggestion.urgent_notice:
        out.print(suggestion.urgent_notice, style="bold red", soft_wrap=True)
    out.print(f"{suggestion.text[:200]}  ({suggestion.model})", style="bold")
    patient = suggestion.patient
    age = "child" if patient.child else "age unknown" if patient.age is None else f"age {patient.age:g}"
    read = [age, f"sex {patient.sex}", f"pregnancy {patient.pregnancy}", *patient.conditions, *patient.medicines]
    out.print(f"Patient: {', '.join(read)}")
    if suggestion.findings:
        out.print(
            f"Findings: {'、'.join(one.finding + ' (denied)' * (not one.present) for one in suggestion.findings)}",
            soft_wrap=True,
        )
    for number, formula in enumerate(suggestion.formulas, 1):
        _show_formula(number, formula)
    if suggestion.question:
        out.print(suggestion.question, style="bold", soft_wrap=True)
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
    for warning in suggestion.warnings[bool(suggestion.urgent_notice) :]:
        out.print(warning, style="yellow", soft_wrap=True)
    out.print()


def _show_formula(number: int, formula: "Formula") -> None:
    about = "  ".join(filter(None, [formula.name, formula.disease, formula.pattern, formula.principle]))
    out.print(f"{number}. {about}", style="bold", soft_wrap=True)
    lines = {
        "Herbs": [herb.form + (f" {herb.grams:g} g" if herb.grams else "") for herb in formula.herbs],
        "For": formula.supporting,
        "Against": formula.against,
        "Added": [f"{change.herb} ({change.reason})" for change in formula.added],
        "Removed": [f"{change.herb} ({change.reason})" for change in formula.removed],
        "Take care": formula.cautions if number > 1 else (),  # the first one's close the answer
        "Sources": formula.sources,
    }
    for label, parts in lines.items():
        if parts:
            out.print(f"   {label}: {'、'.join(parts)}", soft_wrap=True)


def _dose(herb: str, dose: "Dose") -> str:
    amount = "" if dose.min_g is None else f"{dose.min_g:g}-{dose.max_g:g} g"
    return " ".join(filter(None, (dose.form if dose.form != herb else "", amount, dose.remark and f"({dose.remark})")))
