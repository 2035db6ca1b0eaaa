"""`fangji parse`: compositions to their ingredients."""

from typing import Annotated

import typer

from fangji.cli.console import WorkspaceOption, input_lines, optional_workspace, out, print_json, print_table

commands = typer.Typer()


@commands.command()
def parse(
    text: Annotated[str | None, typer.Argument(help="A composition. Without it, one per line of input.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each composition.")] = False,
    source: Annotated[str, typer.Option(help="Apply the rules limited to this source.")] = "",
    book: Annotated[str, typer.Option(help="Apply the rules limited to this book.")] = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Read a composition: its herbs, their processing and their doses."""
    from fangji.normalization_rules.compositions.composition import parse_composition
    from fangji.normalization_rules.compositions.loading import load_rules
    from fangji.normalization_rules.records.books import Books
    from fangji.normalization_rules.rulebook import open_rulebook

    opened = optional_workspace(workspace)
    rulebook = open_rulebook(opened.rules if opened else None)
    rules = load_rules(rulebook)
    title = Books(rulebook, rules.simplify).title(rules.simplify(book)) if book else ""
    for line in input_lines(text):
        parsed = parse_composition(line, rules, source=source, book=title)
        if as_json:
            print_json(parsed.to_json())
            continue
        rows = [
            (
                item.raw,
                item.herb or "(unresolved)",
                item.role,
                item.processing,
                "–".join(f"{amount:g}" for amount in (item.amount, item.amount_max) if amount) or item.dose,
                item.unit,
                item.via_formula,
            )
            for item in parsed.ingredients
        ]
        print_table(("written", "herb", "role", "processing", "amount", "unit", "via formula"), rows)
        for ignored in parsed.ignored:
            out.print(f"Not part of the list: {ignored}")
