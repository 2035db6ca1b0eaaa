"""Writes to a workspace's rule tables. Each is checked first, and so never leaves them faulty."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from fangji.normalization_rules.editing import add_rules
from fangji.normalization_rules.rule_tables import RuleRow, append_rules
from fangji.normalization_rules.rules import Rules, read_tables
from fangji.normalization_rules.specs import SPECS
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import read_grid, write_table
from fangji.tasks.clean.record_rules import load_record_rules
from fangji.tools.annotate.tables import TABLES, own_rules
from fangji.warehouse.workspace import Workspace


def add_all(overlay: Path, additions: Mapping[str, Sequence[Mapping[str, str]]]) -> list[RuleRow]:
    """Rows by table. A fault in the last table leaves the first one unwritten too."""
    if len(additions) == 1 and additions.keys() <= SPECS.keys():  # the parser checks each of its own tables
        return _append(overlay, additions)
    with TemporaryDirectory() as trial:
        try:
            _append(copy_tables(overlay, Path(trial)), additions)
            load_record_rules(Path(trial))
        except UserError as error:
            raise UserError(_relocated(str(error), trial, overlay)) from None
    return _append(overlay, additions)


def remove_rules(
    workspace: Workspace, key: str, scope: Mapping[str, str] | None = None, table: str | None = None
) -> list[RuleRow]:
    """Remove the workspace's rules about a name or a record id. `scope` picks by only_source and only_book."""
    overlay = workspace.rules
    fold = Rules(read_tables()).fold
    overlay.mkdir(parents=True, exist_ok=True)
    with FileLock(overlay / ".lock"):  # row numbers hold only while no one else writes
        found = [
            row
            for row in own_rules(overlay)
            if table in (None, row.table)
            and fold(row[TABLES[row.table].key[0]]) == fold(key)
            and all(fold(row.cells.get(column, "")) == fold(value) for column, value in (scope or {}).items())
        ]
        if not found:
            raise UserError(f"{overlay} has no rule for {key}; a built-in rule is overruled by adding one of your own.")
        if unwritable := [row for row in found if row.path.suffix.lower() == ".xlsx"]:
            raise UserError(f"{unwritable[0].where} is in a workbook: delete that row in your spreadsheet.")
        if _loads(overlay):  # a faulty rule can always be removed
            with TemporaryDirectory() as trial:
                _delete(found, copy_tables(overlay, Path(trial)))
                try:
                    load_record_rules(Path(trial))
                except UserError as error:
                    why = _relocated(str(error), trial, overlay)
                    raise UserError(Message("Another rule needs {name}: {why}", name=key, why=why)) from None
        _delete(found, overlay)
    return found


def _append(overlay: Path, additions: Mapping[str, Sequence[Mapping[str, str]]]) -> list[RuleRow]:
    return [
        row
        for table, rows in additions.items()
        for row in (add_rules(overlay, table, rows) if table in SPECS else append_rules(TABLES[table], overlay, rows))
    ]


def copy_tables(overlay: Path, folder: Path) -> Path:
    for path in overlay.glob("[!.]*"):
        if path.is_file():
            shutil.copyfile(path, folder / path.name)
    return folder


def _relocated(text: str, trial: str, overlay: Path) -> str:
    """The same words about the real folder, still translatable."""
    if isinstance(text, Message):
        values = {name: _relocated(v, trial, overlay) if isinstance(v, str) else v for name, v in text.values.items()}
        return Message(text.template, **values)
    return text.replace(trial, str(overlay))


def _loads(overlay: Path) -> bool:
    try:
        load_record_rules(overlay)
    except UserError:
        return False
    return True


def _delete(rows: Sequence[RuleRow], folder: Path) -> None:
    for name, table in {(row.path.name, row.table) for row in rows}:
        numbers = {row.number for row in rows if row.path.name == name}
        grid = read_grid(folder / name, TABLES[table].header)
        header, *rest = (cells for number, cells in enumerate(grid, 1) if number not in numbers)
        write_table(folder / name, header, rest)
