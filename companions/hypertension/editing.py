"""Changes to the knowledge base and the cases. Each is checked first, and written whole or not at all."""

from collections.abc import Mapping
from pathlib import Path

from fangji.companions.hypertension.casebook import added_cases_path
from fangji.companions.hypertension.cases import checked_grams
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.normalization_rules.editing import locked, write_rules
from fangji.normalization_rules.registry import HYPERTENSION, HYPERTENSION_IMPORTANCES, tables_of
from fangji.normalization_rules.rule_tables import builtin_rows
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import read_table
from fangji.warehouse.workspace import Workspace


def save_importances(workspace: Workspace, state: str, importances: Mapping[str, str | float]) -> Path:
    """Replace one state's rule in the workspace's table. Other states' rows, and notes on this one's, stay."""
    with locked(workspace.rules):
        knowledge = load_knowledge(workspace.rules)
        name = knowledge.state(state).name
        checked = knowledge.importances(name, list(importances.items()))
        rows = open_rulebook(workspace.rules).own_rows(HYPERTENSION_IMPORTANCES)
        old = [row for row in rows if knowledge.state(row["state"]).name == name]
        path = old[0].path if old else workspace.rules / f"{HYPERTENSION_IMPORTANCES.name}.csv"
        if path.suffix.lower() == ".xlsx" or any(row.path != path for row in old):
            # Rewriting a workbook would lose its other sheets and its formatting.
            raise UserError(f"{path} holds the importances of {name}: edit them there, or keep them in one CSV file.")
        earlier = {knowledge.symptom(row["symptom"]).name: row.cells for row in old}
        cells = [row.cells for row in rows if row.path == path and row not in old] + [
            earlier.get(symptom, {})
            | {"state": name, "symptom": symptom, "importance": f"{weight:g}", "labelled_by": ""}
            for symptom, weight in checked.items()
        ]
        cells.sort(key=lambda row: (row["state"], row["symptom"]))
        write_rules(path, HYPERTENSION_IMPORTANCES.header, cells)
    return path


def add_case(
    workspace: Workspace, state: str, severities: Mapping[str, str | float], grams: Mapping[str, str | float]
) -> int:
    """Append a case to the workspace's own file, never to the clinic's. Returns how many that file now holds."""
    knowledge, path = load_knowledge(workspace.rules), added_cases_path(workspace)
    found, graded = knowledge.state(state), knowledge.severities(severities)
    if not any(graded.get(name) for name in found.inputs):
        names = {"state": found.name, "symptoms": "、".join(found.inputs)}
        raise UserError(Message("The case has no symptom of {state}: grade at least one of {symptoms}.", **names))
    amounts = checked_grams(found, [(knowledge.drug(h).herb, str(g)) for h, g in grams.items() if str(g).strip()])
    zeros = dict.fromkeys([*found.inputs, *(herb.herb for herb in found.adjusted)], 0.0)
    case = {"state": found.name} | {name: f"{value:g}" for name, value in (zeros | graded | amounts).items()}
    with locked(path.parent):
        rows = [row.cells for row in read_table(path, ["state"]).rows] if path.exists() else []
        write_rules(path, ["state"], [*rows, case])
    return len(rows) + 1


def export_tables(workspace: Workspace) -> list[Path]:
    """Copy the built-in tables into the workspace's rules, to be edited. One that is there already stays."""
    with locked(workspace.rules):
        absent = [spec for spec in tables_of(HYPERTENSION) if not any(map(spec.is_file, workspace.rules.iterdir()))]
        paths = [workspace.rules / f"{spec.name}.csv" for spec in absent]
        for spec, path in zip(absent, paths, strict=True):
            write_rules(path, spec.header, [row.cells for row in builtin_rows(spec)])
    return paths
