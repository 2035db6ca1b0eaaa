"""The steps from a text to its herbs, as a build of this workspace would take them."""

from fangji.normalization_rules.compositions.explain import ExplainedStep, explain
from fangji.normalization_rules.records.rules import load_record_rules
from fangji.tasks.clean.formulas import build_index
from fangji.warehouse.versions import current_version, has_current
from fangji.warehouse.workspace import Workspace


def explain_text(workspace: Workspace | None, text: str, source: str = "", book: str = "") -> list[ExplainedStep]:
    """With a book, which may be abbreviated, its formulas in the current version count too."""
    rules = load_record_rules(workspace.rules if workspace else None)
    title = rules.books.title(rules.names.simplify(book))
    entries = []
    if title and workspace and has_current(workspace):
        columns = current_version(workspace).table("prescriptions", ["name", "origin", "composition"]).to_pydict()
        rows = zip(*columns.values(), strict=True)
        entries = [(rules.names.fold(name), title, herbs) for name, origin, herbs in rows if origin == title]
    return explain(text, rules.names, source=source, book=title, formulas=build_index(entries, rules))
