"""`fangji suggest`: herbs for symptoms, for a practitioner to review."""

import sys
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli import patient_options as options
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
    from fangji.clinic.suggestion import Formula, FormulaHerb, Suggestion

commands = typer.Typer()

BATCH = 64


@commands.command()
def suggest(
    text: Annotated[str | None, typer.Argument(help="Symptoms in Chinese. Default: each line of the input.")] = None,
    workspace: WorkspaceOption = None,
    model: Annotated[str | None, typer.Option(help="A trained model's name. Default: the serving model.")] = None,
    pregnant: options.PregnantOption = None,
    age: options.AgeOption = None,
    sex: options.SexOption = None,
    condition: options.ConditionOption = None,
    allergy: options.AllergyOption = None,
    present: options.WithOption = None,
    deny: options.DenyOption = None,
    without: options.WithoutOption = None,
    despite_urgent: Annotated[
        bool, typer.Option("--despite-urgent", help="For practitioners: the emergency is ruled out.")
    ] = False,
    plain: Annotated[bool, typer.Option("--plain", help="The model's own list of herbs, with no formulas.")] = False,
    evidence: Annotated[int, typer.Option(min=0, help="How many source prescriptions to show.")] = 3,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each text.")] = False,
) -> None:
    """Propose formulas and herbs for a patient, with their sources, for a practitioner to review."""
    from fangji.clinic.case import Corrections
    from fangji.tools.suggest.portable import EXPORTED
    from fangji.tools.suggest.suggester import Suggester

    if workspace and (workspace / EXPORTED).exists():
        suggester = Suggester(workspace)
    else:
        suggester = Suggester(open_workspace(workspace) if model else optional_workspace(workspace), model)
    given = Corrections(pregnant, age, sex, condition or (), without or (), present or (), deny or (), allergy or ())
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
    options.show_alarms(suggestion)
    out.print(f"{suggestion.text[:200]}  ({suggestion.model})", style="bold")
    options.show_patient(suggestion.patient)
    if suggestion.findings:
        read = (one.finding if one.present else f"{one.finding} ({one.status})" for one in suggestion.findings)
        out.print(f"Findings: {'、'.join(read)}", soft_wrap=True)
    if suggestion.unread:
        out.print(f"Not understood: {'、'.join(suggestion.unread)[:200]}", soft_wrap=True)
    shown = bool(suggestion.urgent_notice) + len(suggestion.rule_out) + len(suggestion.conflicts)
    for warning in suggestion.warnings[shown : -len(suggestion.notices)]:
        out.print(warning, style="yellow", soft_wrap=True)
    for number, formula in enumerate(suggestion.formulas, 1):
        _show_formula(number, formula)
    for question in suggestion.questions:
        out.print(question.sentence, style="bold", soft_wrap=True)
    if suggestion.details:
        print_table(
            ("Herb", "Probability", "Pinyin", "Latin", "Reference dose", "Toxicity", "In pregnancy"),
            (
                (
                    herb.herb,
                    f"{herb.probability:.0%}" if suggestion.model != "patterns" else "",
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
    for notice in suggestion.notices:
        out.print(notice, style="yellow", soft_wrap=True)
    out.print()


def _show_formula(number: int, formula: "Formula") -> None:
    about = "  ".join(filter(None, [formula.name, formula.disease, formula.pattern, formula.principle]))
    out.print(f"{number}. {about}  (fit {formula.fit:.0%})", style="bold", soft_wrap=True)
    lines = {
        "Herbs": [_line(herb) for herb in formula.herbs],
        "For": formula.supporting,
        "Against": formula.against,
        "Added": [f"{change.herb} ({change.reason})" for change in formula.added],
        "Removed": [f"{change.herb} ({change.reason})" for change in formula.removed],
        "Take care": formula.cautions if number > 1 else (),  # the first one's stand above it
        "Sources": formula.sources,
        "Earliest": [f"{one.origin} ({one.year}): {one.symptoms[:40]}" for one in formula.earliest],
        "Recorded cases": [f"{one.origin or one.source}: {one.symptoms[:40]}" for one in formula.cases],
    }
    for label, parts in lines.items():
        if parts:
            out.print(f"   {label}: {'、'.join(parts)}", soft_wrap=True)


def _line(herb: "FormulaHerb") -> str:
    notes = filter(None, [herb.way, "beyond the Pharmacopoeia" if herb.beyond_range else ""])
    return " ".join(
        filter(None, [herb.form, f"{herb.grams:g} g" if herb.grams else "", *(f"({note})" for note in notes)])
    )


def _dose(herb: str, dose: "Dose") -> str:
    amount = "" if dose.min_g is None else f"{dose.min_g:g}-{dose.max_g:g} g"
    return " ".join(filter(None, (dose.form if dose.form != herb else "", amount, dose.remark and f"({dose.remark})")))
