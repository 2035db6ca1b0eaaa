"""The rules with which a version was built, kept beside its tables."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from fangji.plumbing.digest import digest
from fangji.plumbing.formats import read_stored
from fangji.tasks.clean.formulas import code_fingerprint
from fangji.tasks.clean.record_rules import load_record_rules
from fangji.tools.annotate.tables import TABLES, own_rules
from fangji.warehouse.workspace import Workspace

FORMAT = 1
SNAPSHOT = "rules.json"


class SavedRule(BaseModel):
    model_config = ConfigDict(frozen=True)

    table: str
    cells: tuple[str, ...]  # without the credits


class Snapshot(BaseModel):
    format: int = FORMAT
    builtin: str  # a fingerprint of the built-in tables and the code
    rows: list[SavedRule]  # the workspace's own


def take_snapshot(workspace: Workspace) -> Snapshot:
    rows = [
        SavedRule(table=row.table, cells=tuple(row[column] for column in TABLES[row.table].columns))
        for row in own_rules(workspace.rules)
    ]
    return Snapshot(builtin=digest(load_record_rules().fingerprint, code_fingerprint()), rows=rows)


def save_rules(workspace: Workspace, folder: Path) -> None:
    (folder / SNAPSHOT).write_text(take_snapshot(workspace).model_dump_json(indent=2) + "\n", encoding="utf-8")


def saved_rules(folder: Path) -> Snapshot | None:
    return read_stored(folder / SNAPSHOT, Snapshot, FORMAT) if (folder / SNAPSHOT).exists() else None
