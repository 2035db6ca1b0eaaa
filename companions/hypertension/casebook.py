"""The cases in force: the clinic's files and those added one by one, or else the synthetic ones."""

from pathlib import Path

from fangji.companions.hypertension.cases import Cases, read_cases
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.synthetic import synthetic_cases
from fangji.companions.hypertension.terms import Knowledge
from fangji.companions.options import TableOptions
from fangji.companions.tables import table_files
from fangji.warehouse.workspace import Workspace


def added_cases_path(workspace: Workspace) -> Path:
    return workspace.root / "hypertension" / "added_cases.csv"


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
