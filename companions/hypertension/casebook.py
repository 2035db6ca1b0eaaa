"""The cases in force: the clinic's files and those added one by one, or else the synthetic ones."""

from collections.abc import Mapping
from pathlib import Path

from fangji.companions.hypertension.cases import Cases, read_cases
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.synthetic import synthetic_cases
from fangji.companions.hypertension.terms import Knowledge
from fangji.companions.options import TableOptions
from fangji.companions.tables import table_files
from fangji.plumbing.digest import digest
from fangji.plumbing.tables import read_table
from fangji.warehouse.changes import Entries, entries
from fangji.warehouse.workspace import Workspace

CASE_ID = "id"


def added_cases_path(workspace: Workspace) -> Path:
    return workspace.root / "hypertension" / "added_cases.csv"


def added_cases(workspace: Workspace) -> dict[str, dict[str, str]]:
    """Each case's filled cells, by its id. A row with none, or with a copied one, gets one from its cells."""
    path, cases = added_cases_path(workspace), dict[str, dict[str, str]]()
    for row in read_table(path, ["state", CASE_ID]).rows if path.exists() else ():
        cells = {column: cell for column, cell in row.cells.items() if cell}
        key = cells.pop(CASE_ID, "")
        cases[key if key and key not in cases else digest(row.number, cells)[:12]] = cells
    return cases


def case_entries(cases: Mapping[str, dict[str, str]], key: str) -> Entries:
    return entries([cases[key]] if key in cases else [])


def gather_cases(workspace: Workspace | None, knowledge: Knowledge, options: TableOptions) -> Cases:
    """Real and synthetic cases never mix."""
    added = added_cases_path(workspace).resolve() if workspace else None
    files = [found for found in table_files(workspace, "hypertension", options) if found.file.resolve() != added]
    parts = [read_cases(found.file, found.path, knowledge, options) for found in files]
    if added and added.exists():
        parts.append(read_cases(added, added.name, knowledge, TableOptions(), strict=False))
    if not parts:
        return _starter_cases(knowledge, workspace)
    return Cases(
        [case for part in parts for case in part.cases],
        [reject for part in parts for reject in part.rejects],
        [note for part in parts for note in part.notes],
    )


def _starter_cases(knowledge: Knowledge, workspace: Workspace | None) -> Cases:
    """A state whose prescription was edited gets none, since they would overrule the edit."""
    starter = load_knowledge() if workspace and any(workspace.rules.glob("[!.]*")) else knowledge
    unedited = {
        name
        for name, state in starter.states.items()
        if name in knowledge.states and state.herbs == knowledge.states[name].herbs
    }
    return Cases([case for case in synthetic_cases(starter) if case.state in unedited], synthetic=True)
