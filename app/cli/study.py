"""`fangji study`, and the options that select prescriptions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fangji.cli.console import WorkspaceOption, err, open_workspace, optional_workspace, print_json, print_table
from fangji.plumbing.documents import validated
from fangji.plumbing.errors import UserError

if TYPE_CHECKING:
    from fangji.tools.select.selection import Selection
    from fangji.tools.study.comparison import Comparison

SHOWN = 12

commands = typer.Typer()


def _selecting(help_text: str) -> Any:
    return typer.Option(help=help_text, rich_help_panel="Selection: a|b is either, and -a is not", show_default=False)


Symptom = Annotated[list[str] | None, _selecting("A finding, under all of its wordings. Several must all hold.")]
Herb = Annotated[list[str] | None, _selecting("An herb, under any name. Several must all be there.")]
Without = Annotated[list[str] | None, _selecting("An herb that must not be there.")]
Formula = Annotated[list[str] | None, _selecting("Part of the prescription's name. Of several, any.")]
Pattern = Annotated[list[str] | None, _selecting("A pattern, such as 心脾两虚.")]
Book = Annotated[list[str] | None, _selecting("The origin, or a book that quotes it. Of several, any.")]
Dynasty = Annotated[list[str] | None, _selecting("Such as 宋 or Song. Of several, any.")]
Source = Annotated[list[str] | None, _selecting("A source's name. Of several, any.")]
Route = Annotated[list[str] | None, _selecting("oral or external.")]
Outcome = Annotated[list[str] | None, _selecting("A split, such as test, or the reason for a reject.")]
Where = Annotated[str, _selecting("An expression: 'symptom:失眠 and not (herb:朱砂 or dynasty:清)'.")]
Synonym = Annotated[list[str] | None, _selecting("One more wording of the first symptom, or 失眠=卧不安.")]
NotSynonym = Annotated[list[str] | None, _selecting("A wording that does not count.")]
VersionName = Annotated[str, typer.Option("--version", help="A version's id.")]


def selection_of(context: typer.Context) -> "Selection":
    """From the command's options that are named after its fields."""
    from fangji.tools.select.selection import Selection

    return validated(Selection, {name: context.params[name] for name in Selection.model_fields}, "The selection")


@commands.command()
def study(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="Your own table. Default: the workspace's corpus.")] = None,
    folder: Annotated[Path | None, typer.Option("--out", "-o", help="The folder for the results.")] = None,
    symptom: Symptom = None,
    herb: Herb = None,
    without: Without = None,
    formula: Formula = None,
    pattern: Pattern = None,
    book: Book = None,
    dynasty: Dynasty = None,
    source: Source = None,
    route: Route = None,
    outcome: Outcome = None,
    where: Where = "",
    synonym: Synonym = None,
    not_synonym: NotSynonym = None,
    against: Annotated[
        str,
        typer.Option(
            help="A second selection to compare with, written as --where is: 'symptom:咳嗽 and dynasty:清'.",
            show_default=False,
        ),
    ] = "",
    support: Annotated[
        float | None, typer.Option(help="Of a rule, such as 0.05. Default: the lowest that stays readable.")
    ] = None,
    confidence: Annotated[float | None, typer.Option(help="Of a rule. Default: 0.5.")] = None,
    top: Annotated[int | None, typer.Option(help="How many herbs to cluster and to dose. Default: 30.")] = None,
    clusters: Annotated[int | None, typer.Option(help="Default: 6.")] = None,
    language: Annotated[Literal["en", "zh"], typer.Option(help="Of the page, the figures and the workbook.")] = "en",
    column: Annotated[
        list[str] | None, typer.Option(help="In FILE: the header over the herbs, 3-18, or dose=数量.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="In FILE, with one herb a row: the header over the id.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of a CSV, such as gb18030. Default: what its bytes show.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Of a workbook.")] = None,
    version: VersionName = "current",
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts and the rules as JSON.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Study the herbs, properties, combinations and doses of a selection, or of your own table."""
    if folder is None and not as_json:
        raise UserError("A study needs a folder for its page, figures and workbook: name one with --out.")
    from fangji.tools.study.opening import study_corpus, study_table
    from fangji.tools.study.options import StudyOptions

    given = {"support": support, "confidence": confidence, "top": top, "clusters": clusters, "against": against}
    options = validated(StudyOptions, {name: value for name, value in given.items() if value is not None}, "An option")
    if file:
        if folder and file.resolve() in (folder.resolve() / name for name in ("study.xlsx", "study.json")):
            raise UserError(f"{file} would be overwritten by the result: name another folder with --out.")
        rules = opened.rules if (opened := optional_workspace(workspace)) else None
        done = study_table(
            file,
            selection_of(context),
            options,
            rules=rules,
            columns=column or (),
            by=by,
            encoding=encoding,
            sheet=sheet,
        )
    else:
        done = study_corpus(open_workspace(workspace), selection_of(context), options, version)
    if folder:
        from fangji.tools.study.output import write_study

        page = write_study(done, folder, language)
    for notice in done.notices:
        err.print(notice)
    if as_json:
        print_json(done.to_json())
        return
    steps = [(step.label, len(step.included), len(step.excluded)) for step in done.selected.steps]
    print_table(["step", "included", "excluded"], steps)
    wordings = [f"{found.words} {len(found.rows)}" for found in done.selected.wordings if found.counted]
    herbs = [f"{name} {count}" for name, count in done.sample.counts.items()]
    offers = [f"{found.words} +{len(found.rows)}" for found in done.selected.offers() if not found.counted]
    for title, listed in (
        ("Wordings", wordings),
        ("Not counted; --synonym adds one", offers),
        ("Herbs", herbs),
    ):
        if listed:
            print(f"{title}: {'、'.join(listed[:SHOWN])}" + f" and {len(listed) - SHOWN} more" * (len(listed) > SHOWN))
    if done.comparison and done.comparison.contrasts:
        _print_comparison(done.comparison)
    print(f"{len(done.sample)} prescriptions and {len(done.associations.rules)} rules: {page}")


def _print_comparison(comparison: "Comparison") -> None:
    from fangji.tools.study.frequencies import FALSE_DISCOVERIES

    first, second = comparison.first, comparison.second
    differing = [found.herb for found in comparison.contrasts if found.q <= FALSE_DISCOVERIES]
    counts = "、".join(f"{herb} {first.count(herb).hits}/{second.count(herb).hits}" for herb in differing[:SHOWN])
    print(
        f"{len(first)} against {len(second)} prescriptions: {len(differing)} of {len(comparison.contrasts)} herbs "
        f"differ at q ≤ {FALSE_DISCOVERIES}. {counts}".strip()
    )
