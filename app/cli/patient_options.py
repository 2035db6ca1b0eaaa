"""The options by which `suggest` and `check` correct what is read of a patient, and how both show the result."""

from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli.console import out

if TYPE_CHECKING:
    from fangji.clinic.case import Patient
    from fangji.clinic.check import Review
    from fangji.clinic.suggestion import Suggestion

PregnantOption = Annotated[
    bool | None, typer.Option("--pregnant/--not-pregnant", help="Default: as the text says, or else possibly.")
]
AgeOption = Annotated[float | None, typer.Option(help="In years. If the text has another, the safer holds.")]
SexOption = Annotated[str | None, typer.Option(help="male or female.")]
ConditionOption = Annotated[
    list[str] | None, typer.Option("--condition", "--medicine", help="One that the text leaves out.")
]
AllergyOption = Annotated[list[str] | None, typer.Option(help="An herb that the patient is allergic to.")]
WithOption = Annotated[list[str] | None, typer.Option("--with", help="A finding that is present.")]
DenyOption = Annotated[list[str] | None, typer.Option(help="A finding that is absent.")]
WithoutOption = Annotated[
    list[str] | None,
    typer.Option(help="What was misread: a finding, a condition, a medicine, an allergen, or age, sex or pregnancy."),
]


def show_alarms(answer: "Suggestion | Review") -> None:
    """These stand above everything else."""
    if answer.urgent_notice:
        out.print(answer.urgent_notice, style="bold red", soft_wrap=True)
    for line in (*answer.rule_out, *answer.conflicts):
        out.print(line, style="bold red" if answer.urgent else "yellow", soft_wrap=True)


def show_patient(patient: "Patient") -> None:
    age = f"age {patient.age:.3g}" if patient.age is not None else "" if patient.child else "age unknown"
    read = ["child" if patient.child else "", age, f"sex {patient.sex}"]
    read += [] if patient.child or patient.sex == "male" else [f"pregnancy {patient.pregnancy}"]
    read += [*patient.conditions, *patient.medicines, *(f"allergy: {name}" for name in patient.allergies)]
    read += [f"{measure} {value:.4g}" for measure, value in patient.values.items()]
    out.print(f"Patient: {', '.join(filter(None, read))}", soft_wrap=True)
