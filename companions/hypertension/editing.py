"""Changes to the knowledge base and the cases. Each is checked first, and written whole or not at all."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from fangji.companions.hypertension.casebook import added_cases_path
from fangji.companions.hypertension.cases import checked_grams
from fangji.companions.hypertension.knowledge import IMPORTANCES, KNOWLEDGE_TABLES, load_knowledge
from fangji.normalization_rules.rule_tables import overlay_files, read_rules
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import read_table, write_table
from fangji.warehouse.workspace import Workspace


def save_importances(workspace: Workspace, state: str, importances: Mapping[str, str | float]) -> Path:
    """Replace one state's rule in the workspace's table. Other states' rows, and notes on this one's, stay."""
    with _locked(workspace.rules):
        knowledge = load_knowledge(workspace.rules)
        name = knowledge.state(state).name
        checked = knowledge.importances(name, list(importances.items()))
        rows = [row for row in read_rules(IMPORTANCES, workspace.rules) if not row.builtin]
        old = [row for row in rows if knowledge.state(row["state"]).name == name]
        path = old[0].path if old else workspace.rules / f"{IMPORTANCES.name}.csv"
        if path.suffix.lower() == ".xlsx" or any(row.path != path for row in old):
            # Rewriting a workbook would lose its other sheets and its formatting.
            raise UserError(f"{path} holds the importances of {name}: edit them there, or keep them in one CSV file.")
        earlier = {knowledge.symptom(row["symptom"]).name: row.cells for row in old}
        cells = [row.cells for row in rows if row.path == path and row not in old] + [
            earlier.get(symptom, {})
            | {"state": name, "symptom": symptom, "importance": f"{weight:g}", "labelled_by": ""}
            for symptom, weight in checked.items()
        ]
        _write(path, IMPORTANCES.header, sorted(cells, key=lambda row: (row["state"], row["symptom"])))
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
    with _locked(path.parent):
        rows = [row.cells for row in read_table(path, ["state"]).rows] if path.exists() else []
        _write(path, ["state"], [*rows, case])
    return len(rows) + 1


def export_tables(workspace: Workspace) -> list[Path]:
    """Copy the built-in tables into the workspace's rules, to be edited. One that is there already stays."""
    with _locked(workspace.rules):
        absent = [spec for spec in KNOWLEDGE_TABLES if not overlay_files(spec, workspace.rules)]
        paths = [workspace.rules / f"{spec.name}.csv" for spec in absent]
        for spec, path in zip(absent, paths, strict=True):
            _write(path, spec.header, [row.cells for row in read_rules(spec)])
    return paths


def _locked(folder: Path) -> FileLock:
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".lock")


def _write(path: Path, first: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    header = list(dict.fromkeys([*first, *(column for row in rows for column in row)]))
    write_table(path, header, ([row.get(column, "") for column in header] for row in rows))
