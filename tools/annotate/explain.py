"""The steps from a text to its herbs or its findings, as a build of this workspace would take them."""

from fangji.normalization_rules.compositions.explain import ExplainedStep, explain
from fangji.normalization_rules.compositions.rules import builtin_script
from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.registry import FINDINGS, rule_id
from fangji.normalization_rules.rule_tables import RuleRow
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.normalization_rules.symptoms.findings import Finding, load_findings
from fangji.normalization_rules.symptoms.wordings import wordings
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


def explain_findings(workspace: Workspace | None, text: str) -> list[ExplainedStep]:
    """Each finding with the words that gave it, then the phrases that hold none."""
    rulebook = open_rulebook(workspace.rules if workspace else None)
    findings, steps = load_findings(rulebook), []
    found, unknown = findings.read_all(text)
    for one in found:
        row = _row_behind(one, [row for row in rulebook.rows(FINDINGS) if row["finding"] == one.finding])
        broader = "、".join(sorted(findings.with_implied([one.finding]) - {one.finding}))
        result = f"→ {one.finding} ({findings.kinds[one.finding]}{', denied' * one.denied})"
        result += f"; implies {broader}" * bool(broader and not one.denied)
        steps.append(ExplainedStep(one.words, result, rule_id(row), row.where))
    return steps + [ExplainedStep(phrase, "unknown: no rule reads a finding in it") for phrase in unknown]


def _row_behind(found: Finding, rows: list[RuleRow]) -> RuleRow:
    """The last of a finding's rows that has these words, which a filler or a denial may have broken up."""
    fold = builtin_script().fold
    letters = set(fold(found.words))
    return next((row for row in reversed(rows) if any(letters >= set(fold(w)) for w in wordings(row))), rows[0])
