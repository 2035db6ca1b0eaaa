"""`fangji hypertension`: a state and herb amounts for graded symptoms."""

import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, open_workspace, optional_workspace, out, print_json, print_table
from fangji.plumbing.errors import UserError

if TYPE_CHECKING:
    from fangji.companions.hypertension.assessment import Assessment
    from fangji.companions.hypertension.terms import Knowledge

commands = typer.Typer()

BAR = 20
# A name may hold spaces, and a severity may not. A comma between digits is a decimal one.
_GRADED = re.compile(r"[\s,;、。]*([^=:,;、]+)[=:]\s*((?:[^\s=:,;、。]|,(?=\d))+)(?:[\s,;、。]+|$)")


@commands.command()
def hypertension(
    symptoms: Annotated[
        list[str] | None, typer.Argument(metavar="SYMPTOM=SEVERITY...", help="Such as 头晕=0.75 面红=clearly.")
    ] = None,
    workspace: WorkspaceOption = None,
    cases: Annotated[Path | None, typer.Option(help="Learn from this case file. Default: fangji.toml's.")] = None,
    state: Annotated[str | None, typer.Option(help="Prescribe for this state, whatever the degrees.")] = None,
    pregnant: Annotated[bool, typer.Option("--pregnant", help="The patient is pregnant.")] = False,
    patient: Annotated[str, typer.Option(help="Age, sex, other conditions and medicines, in words.")] = "",
    despite_urgent: Annotated[
        bool, typer.Option("--despite-urgent", help="For practitioners: the emergency is ruled out.")
    ] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the symptoms and states.")] = False,
    export: Annotated[bool, typer.Option("--export", help="Copy the knowledge base to rules/ for editing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line.")] = False,
) -> None:
    """Infer a hypertension state from graded symptoms and propose amounts, for a practitioner to review."""
    from fangji.companions.hypertension.advisor import Advisor
    from fangji.companions.hypertension.editing import export_tables
    from fangji.companions.hypertension.knowledge import load_knowledge
    from fangji.settings import Settings, load_settings

    place = optional_workspace(workspace)
    if export:
        written = export_tables(open_workspace(workspace))
        err.print("\n".join(f"Wrote {path}" for path in written) or "The workspace has all four tables already.")
    elif listing:
        _list(load_knowledge(place.rules if place else None), as_json)
    elif not (symptoms or state):
        raise UserError("Give symptoms and their severities, as in 头晕=0.75 面红=clearly; --list shows the symptoms.")
    else:
        options = (load_settings(place) if place else Settings()).hypertension.reading(cases)
        assessment = Advisor(place, options).assess(_graded(symptoms or []), pregnant, state, patient, despite_urgent)
        if as_json:
            print_json(assessment.to_json())
        else:
            _show(assessment)


def _graded(arguments: list[str]) -> dict[str, str]:
    graded: dict[str, str] = {}
    rest = unicodedata.normalize("NFKC", " ".join(arguments)).strip()
    while rest:
        if not (found := _GRADED.match(rest)):
            raise UserError(f"“{rest[:50]}” needs a symptom and its severity, as in 头晕=0.75 or 脉弦=yes.")
        name, severity, rest = found[1].strip(), found[2], rest[found.end() :]
        if graded.setdefault(name, severity) != severity:
            raise UserError(f"{name} is given twice: keep one severity.")
    return graded


def _list(knowledge: "Knowledge", as_json: bool) -> None:
    from dataclasses import asdict

    from fangji.companions.hypertension.severities import LEVELS

    symptoms, states = knowledge.symptoms.values(), knowledge.states.values()
    if as_json:
        print_json({"levels": LEVELS, "symptoms": [asdict(s) for s in symptoms], "states": [asdict(s) for s in states]})
        return
    print_table(
        ("Symptom", "English", "Scale", "Also"),
        ((s.name, s.english, "graded" if s.graded else "yes or no", "、".join(s.aliases)) for s in symptoms),
    )
    print_table(
        ("State", "English", "Formula", "Importances"),
        ((s.name, s.english, s.formula, " ".join(f"{n} {w:g}" for n, w in s.importances.items())) for s in states),
    )
    out.print(f"Grades: a number from 0 to 1, or {', '.join(f'{word} ({v:g})' for word, v in LEVELS.items())}.")


def _show(assessment: "Assessment") -> None:
    for notice in assessment.urgent:
        out.print(notice, style="bold red", soft_wrap=True)
    print_table(
        ("State", "Degree", "Severity × importance"),
        (
            (
                f"{one.state}\n{one.english}",
                f"{'█' * round(BAR * one.degree):░<{BAR}} {one.degree:.2f}",
                "\n".join(
                    f"{e.symptom} {e.severity:g} × {e.importance:g} = {e.effect:g}" for e in one.effects if e.effect
                )
                or "none of its symptoms",
            )
            for one in assessment.degrees
        ),
    )
    for chosen in (one for one in assessment.degrees if one.state == assessment.state):
        out.print(f"{chosen.state} ({chosen.english}): {assessment.formula}", style="bold", soft_wrap=True)
        if absent := [one.symptom for one in chosen.effects if not one.effect]:
            out.print(f"Its other symptoms are taken as absent: {'、'.join(absent)}.", soft_wrap=True)
        print_table(
            ("Herb", "Role", "Grams (synthetic)" if assessment.synthetic else "Grams", "Standard", "Limit", ""),
            (
                (one.herb, one.role, f"{one.grams:g}", f"{one.standard:g}", one.limit and f"{one.limit:g}", one.remark)
                for one in assessment.amounts
            ),
            assessment.basis,
        )
    for warning in assessment.warnings[len(assessment.urgent) :]:
        out.print(warning, style="yellow", soft_wrap=True)
