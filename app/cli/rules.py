"""`fangji rules`: the annotator's loop."""

import getpass
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli.console import WorkspaceOption, err, open_workspace, optional_workspace, print_json, print_table
from fangji.plumbing.errors import UserError

if TYPE_CHECKING:
    from fangji.normalization_rules.rule_tables import RuleRow
    from fangji.tools.annotate.decisions import Decision
    from fangji.warehouse.changes import Entries
    from fangji.warehouse.workspace import Workspace

SHOWN = 20
SHEET_PHRASES = 1000  # a corpus has a hundred thousand, most of them once
MEANINGS = ("herb", "herbs", "becomes")  # the columns that say what a name stands for

commands = typer.Typer()
rules = typer.Typer(no_args_is_help=True, help="Find unknown names, write rules for them, and preview the effect.")
commands.add_typer(rules, name="rules")

By = Annotated[str | None, typer.Option("--by", envvar="FANGJI_ANNOTATOR", help="Your name. Default: your login.")]
Reason = Annotated[str, typer.Option(help="Why, for whoever reads the rule later.")]
Source = Annotated[str, typer.Option("--source", "--only-source", help="Only for the source with this name.")]
Book = Annotated[str, typer.Option("--book", "--only-book", help="Only for this book.")]
Json = Annotated[bool, typer.Option("--json", help="JSON lines.")]
Symptoms = Annotated[bool, typer.Option("--symptoms", "--symptom", help="Symptom phrases, not names of herbs.")]
Replace = Annotated[bool, typer.Option("--replace", help="Take the place of the workspace's earlier rule.")]


@rules.command()
def check(
    builtin: Annotated[bool, typer.Option("--builtin", help="List unused built-in rules too.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Report conflicts, cycles, unknown targets, merges of distinct herbs, and unused rules."""
    from fangji.normalization_rules.checks import find_faults
    from fangji.normalization_rules.compositions.checks import composition_faults
    from fangji.normalization_rules.compositions.rules import builtin_rules
    from fangji.normalization_rules.rulebook import open_rulebook
    from fangji.tools.annotate.unused import unused_rules
    from fangji.warehouse.versions import current_version, has_current

    opened = optional_workspace(workspace)
    rulebook = open_rulebook(opened.rules if opened else None)
    if faults := [*find_faults(rulebook), *composition_faults(builtin_rules())]:
        for fault in faults:
            err.print(f"fangji: {fault}")
        raise typer.Exit(2)
    if opened and has_current(opened):
        for row in unused_rules(rulebook, current_version(opened), builtin):
            print(f"Unused in the current version: {_described(row)}")
    print("The rules are sound.")


@rules.command()
def tables(as_json: Json = False, workspace: WorkspaceOption = None) -> None:
    """List every rule table, with its columns and how many rows are built in or yours."""
    from fangji.normalization_rules.registry import TABLES
    from fangji.normalization_rules.rule_tables import builtin_rows
    from fangji.normalization_rules.rulebook import open_rulebook

    opened = optional_workspace(workspace)
    rulebook = open_rulebook(opened.rules if opened else None)
    listed = [(spec, len(builtin_rows(spec)), len(rulebook.own_rows(spec))) for spec in TABLES.values()]
    if as_json:
        for spec, builtin, own in listed:
            described = {"table": spec.name, "group": spec.group.name, "about": spec.about, "columns": spec.columns}
            print_json(described | {"choices": spec.choices, "builtin": builtin, "own": own})
    else:
        rows = [(f"{spec.name}.csv", f"{spec.about}\n{', '.join(spec.columns)}", n, own) for spec, n, own in listed]
        print_table(("file", "one row, and its columns", "built in", "yours"), rows)


@rules.command()
def todo(
    sheet: Annotated[Path | None, typer.Option("--csv", "--out", help="Write a .csv or .xlsx to fill in.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help=f"Default: {SHOWN} on screen, and all in a file.")] = None,
    symptoms: Symptoms = False,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """List unresolved names, or unknown symptom phrases, by impact, with examples and suggestions."""
    from fangji.tools.annotate.phrases import PhraseQueue
    from fangji.tools.annotate.todo import list_todo, write_todo

    opened, (subject, answer) = open_workspace(workspace), ("phrase", "finding") if symptoms else ("name", "herb")
    whole = SHEET_PHRASES if symptoms else None
    items = list_todo(opened, limit or (whole if sheet or as_json else SHOWN), symptoms)
    if sheet:
        write_todo(sheet, items, symptoms)
        print(
            f"Wrote {len(items)} {subject}s to {sheet}. Fill in its {answer} column, then run: fangji rules add {sheet}"
        )
    elif as_json:
        for item in items:
            print_json(asdict(item))
    elif items:
        rows = [
            (item.name, item.count, item.rejected, "、".join(item.suggestions), first.text, first.id)
            for item in items
            for first in item.examples[:1]
        ]
        print_table((subject, "count", "rejected rows", "looks like", "example", "record"), rows)
    else:
        print(f"Every {subject} resolves.")
    if not (symptoms or sheet or as_json) and next(PhraseQueue(opened).names(), None):
        err.print("There are unknown symptom phrases too: `fangji rules todo --symptoms` lists them.")


@rules.command()
def explain(
    text: Annotated[str, typer.Argument(help="A name, a whole composition, or symptoms.")],
    source: Source = "",
    book: Book = "",
    symptoms: Symptoms = False,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show each step from a text to its herbs or its findings, with the file and row of its rule."""
    from fangji.tools.annotate.explain import explain_findings, explain_text

    opened = optional_workspace(workspace)
    steps = [] if symptoms else explain_text(opened, text, source, book)
    if not any(step.rule.startswith(("herbs:", "aliases:", "compounds:", "formulas:")) for step in steps):
        findings = explain_findings(opened, text)
        steps = findings if symptoms or any(step.rule for step in findings) else steps
    for step in steps:
        if as_json:
            print_json(step._asdict())
        else:
            print(f"{step.text}: " * bool(step.text) + step.result + f"  [{step.where}]" * bool(step.where))


@rules.command()
def add(
    name: Annotated[str, typer.Argument(help="A name as written, or a filled-in sheet from `rules todo --csv`.")],
    herb: Annotated[
        list[str] | None,
        typer.Argument(help="The herbs or findings that it means; or new, vehicle, food, western or ignore."),
    ] = None,
    formula: Annotated[bool, typer.Option("--formula", help="The name is a formula, which holds these herbs.")] = False,
    symptoms: Symptoms = False,
    source: Source = "",
    book: Book = "",
    evidence: Annotated[str, typer.Option(help="The book or dictionary that says so.")] = "",
    note: Annotated[str, typer.Option(help="For whoever reads the rule later.")] = "",
    replace: Replace = False,
    by: By = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Check a rule and write it: `add 云苓 茯苓`, `add 某草 new`, `add --symptom 卧不安席 失眠` or `add todo.csv`."""
    from fangji.tools.annotate.decisions import Decision, Kind
    from fangji.tools.annotate.settle import read_sheet

    opened, annotator, based_on = open_workspace(workspace), by or getpass.getuser(), None if replace else ""
    kind: Kind = "phrase" if symptoms else "formula" if formula else "name"
    if herb:
        said = name, "、".join(herb), annotator, note, evidence, source, book
        _settle(opened, [Decision(*said, kind=kind, based_on=based_on).as_meant()])
    elif not Path(name).suffix:
        raise UserError(f"Say what {name} means: `fangji rules add {name} HERB`, or new or ignore in place of HERB.")
    elif source or book or note or evidence:
        raise UserError(f"{name} has its own columns for the source, the book and notes: fill them in there.")
    else:
        _settle(opened, read_sheet(Path(name), annotator, based_on))


@rules.command()
def correct(
    record: Annotated[str, typer.Argument(help="The record's id.")],
    field: Annotated[str, typer.Argument(help="composition, indication, name, origin, route and so on.")],
    value: Annotated[str, typer.Argument(help="The whole field, as it should read.")],
    reason: Reason,
    replace: Replace = False,
    by: By = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Correct one field of one record."""
    from fangji.tools.annotate.decisions import Decision

    said, based_on = (field, value, by or getpass.getuser(), reason), None if replace else ""
    _settle(open_workspace(workspace), [Decision(*said, kind="field", record=record, based_on=based_on)])


@rules.command()
def exclude(
    record: Annotated[str, typer.Argument(help="The record's id.")],
    reason: Reason,
    replace: Replace = False,
    by: By = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Keep one record out of the training pairs."""
    correct(record, "exclude", "", reason, replace, by, workspace)


@rules.command()
def remove(
    name: Annotated[str, typer.Argument(help="A name, a phrase, or a record's id.")],
    source: Source = "",
    book: Book = "",
    by: By = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Remove this workspace's rules about a name, a phrase or a record."""
    from fangji.normalization_rules.editing import remove_rules
    from fangji.tools.annotate.ledger import recorded

    opened = open_workspace(workspace)
    scope = {column: value for column, value in (("only_source", source), ("only_book", book)) if value}
    with recorded(opened, by or getpass.getuser()):
        rows = remove_rules(opened.rules, name, scope)
    _report("Removed", rows)


@rules.command()
def history(
    words: Annotated[str, typer.Argument(help="Only changes that hold this name, note or author.")] = "",
    limit: Annotated[int, typer.Option(min=1, help="How many of the latest to show.")] = SHOWN,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """List who changed which rule, and when."""
    from fangji.tools.browse.changes import find_changes
    from fangji.warehouse.changes import RULE

    changes = find_changes(open_workspace(workspace), RULE, words=words)[:limit]
    if as_json:
        for change in changes:
            print_json(vars(change) | {"subject": change.subject.name, "created_at": change.created_at.isoformat()})
    elif changes:
        rows = [
            (c.id, f"{c.created_at:%Y-%m-%d %H:%M}", c.author, _listed(c.before), _listed(c.after)) for c in changes
        ]
        print_table(("change", "when (UTC)", "by", "before", "after"), rows)
    else:
        print("No change is recorded.")


@rules.command()
def undo(
    change: Annotated[str, typer.Argument(help="Its id, from `rules history`.")],
    by: By = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Put back the rules that one change replaced, unless someone has changed them since."""
    from fangji.tools.annotate.ledger import undo_rule
    from fangji.warehouse.changes import RULE, find_change

    opened = open_workspace(workspace)
    if (found := find_change(opened, change)).subject.kind != RULE:
        raise UserError(f"{change} is no change to a rule: undo it on the History page of `fangji serve`.")
    undone = undo_rule(opened, found, by or getpass.getuser())
    print(f"{found.subject.name} now has: {_listed(undone.after) or 'no rule of this workspace'}")


@rules.command()
def diff(
    limit: Annotated[int, typer.Option(min=1, help="How many names, and how many example rows, to show.")] = SHOWN,
    as_json: Json = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Preview what the edited rules would change in the current version. Nothing is rebuilt."""
    from fangji.settings import load_settings
    from fangji.tools.annotate.diff import diff_rules

    opened = open_workspace(workspace)
    settings = load_settings(opened)
    found = diff_rules(opened, settings.clean, settings.textbooks)
    names = [(*change, count) for change, count in found.names.most_common()]
    findings = [(*change, count) for change, count in found.findings.most_common()]
    if as_json:
        print_json(vars(found) | {"names": names, "findings": findings, "rows": [asdict(row) for row in found.rows]})
        return
    if not (names or findings or found.rows):
        print(f"The rules change nothing in version {found.version_id}.")
        return
    kinds = Counter(row.kind for row in found.rows)
    phrases = f", {len(findings)} phrases" * bool(findings)
    print(f"Against version {found.version_id}, {len(names)} names{phrases} and {len(found.rows)} rows change.")
    print("Rows: " + ", ".join(f"{kinds[kind]} {kind}" for kind in ("gained", "lost", "relabelled", "edited")))
    for figure, after in found.after.items():
        print(f"{figure.replace('_', ' ').capitalize()}: {found.before.get(figure, 0):.3%} → {after:.3%}")
    if names:
        print_table(("name", "before", "after", "rows"), names[:limit])
    if findings:
        print_table(("words", "finding before", "after", "rows"), findings[:limit])
    examples = sorted(found.rows, key=lambda row: row.kind != "lost")[:limit]
    if examples:
        rows = [(row.id, row.name, row.kind, row.before, row.after) for row in examples]
        print_table(("record", "name", "change", "before", "after"), rows)


def _settle(workspace: "Workspace", decisions: "Sequence[Decision]") -> None:
    from fangji.tools.annotate.decisions import overruled
    from fangji.tools.annotate.settle import add_decisions
    from fangji.warehouse.changes import StaleChangeError

    try:
        rows = add_decisions(workspace, decisions).rows
    except StaleChangeError as error:
        raise UserError(f"{error} `fangji rules history` shows their rule, and --replace overrules it.") from None
    for row in rows:
        if meant := overruled(row):
            err.print(f"{row['alias']} was {'、'.join(meant)} by the built-in rules, which this rule overrules.")
    _report("Added", rows)


def _listed(rules: "Entries") -> str:
    from fangji.normalization_rules.registry import TABLES

    return "\n".join(
        f"{rule['table']}: {' '.join(rule[column] for column in TABLES[rule['table']].columns if column in rule)}"
        for rule in rules
    )


def _described(row: "RuleRow") -> str:
    from fangji.normalization_rules.registry import TABLES

    subject, *columns = (column for column in TABLES[row.table].columns if row[column])
    meaning = "".join(f" → {row[column]}" for column in columns if column in MEANINGS)
    details = "; ".join(f"{column}: {row[column]}" for column in columns if column not in MEANINGS)
    return f"{row[subject]}{meaning}{f' ({details})' * bool(details)}  [{row.where}]"


def _report(verb: str, rows: "list[RuleRow]") -> None:
    for row in rows:
        print(f"{verb} {_described(row)}")
    err.print("`fangji rules diff` previews the effect, and `fangji build` applies it.")
