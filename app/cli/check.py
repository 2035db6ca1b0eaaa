"""`fangji check`: reviews a prescription that a practitioner wrote."""

from typing import Annotated

import typer

from fangji.cli import patient_options as options
from fangji.cli.console import WorkspaceOption, optional_workspace, out, print_json, print_table

commands = typer.Typer()


@commands.command()
def check(
    composition: Annotated[str, typer.Argument(help="The herbs and their doses, as in 柴胡12g，黄芩9g.")],
    patient: Annotated[str, typer.Option(help="Age, sex, signs, allergies, conditions and medicines, in words.")] = "",
    workspace: WorkspaceOption = None,
    pregnant: options.PregnantOption = None,
    age: options.AgeOption = None,
    sex: options.SexOption = None,
    condition: options.ConditionOption = None,
    allergy: options.AllergyOption = None,
    present: options.WithOption = None,
    deny: options.DenyOption = None,
    without: options.WithoutOption = None,
    sheet: Annotated[bool, typer.Option("--sheet", help="Print the page to hand over, in Chinese.")] = False,
    doses: Annotated[int | None, typer.Option(help="How many doses the sheet orders; else as written, or 3.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line.")] = False,
) -> None:
    """Review a written prescription for a patient: pairs, doses, pregnancy, age, allergies, conditions and repeats."""
    from fangji.clinic.case import Corrections
    from fangji.clinic.check import check_prescription
    from fangji.clinic.sheet import make_sheet

    place = optional_workspace(workspace)
    given = Corrections(pregnant, age, sex, condition or (), without or (), present or (), deny or (), allergy or ())
    review = check_prescription(composition, patient, given, place.rules if place else None)
    if as_json:
        print_json(review.to_json())
    elif sheet:
        out.print(make_sheet(review, doses=doses).to_text(), soft_wrap=True)
    else:
        options.show_alarms(review)
        options.show_patient(review.patient)
        if review.unread:
            out.print(f"Not understood: {'、'.join(review.unread)[:200]}", soft_wrap=True)
        for problem in review.problems:
            style = "bold red" if problem.severity == "stop" else "yellow"
            out.print(
                f"{problem.severity.upper()} {problem.kind}: {problem.why} [{problem.source}]",
                style=style,
                soft_wrap=True,
            )
        if not review.problems:
            out.print("No problem found.", style="bold")
        print_table(("Herb", "Dose", "Decoction"), ((line.form, line.dose, line.way) for line in review.lines))
        for note in (*review.notes, *review.notices):
            out.print(note, soft_wrap=True)
