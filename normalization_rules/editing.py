"""Changes to a workspace's rule tables. Each is tried in memory first, and so never leaves them faulty."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from filelock import BaseFileLock, FileLock

from fangji.normalization_rules.checks import find_faults
from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.compositions.rules import builtin_rules
from fangji.normalization_rules.registry import GROUPS, RECORDS, TABLES
from fangji.normalization_rules.rule_tables import RuleRow, key_of, new_row, raise_faults
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import read_grid, write_table

Additions = Mapping[str, Sequence[Mapping[str, str]]]  # the cells of new rows, by table


def try_rules(overlay: Path, additions: Additions) -> tuple[Rulebook, list[RuleRow]]:
    """The rules as they would be, and the new rows. Raises a UserError for the first fault that they would bring."""
    rulebook = open_rulebook(overlay)
    raise_faults(find_faults(rulebook, dict.fromkeys(TABLES[table].group for table in additions)))
    new = [new_row(TABLES[table], overlay, cells) for table, rows in additions.items() for cells in rows]
    trial = rulebook.edited(added=new)
    if brought := _faults_brought(rulebook, trial):
        # Why two herbs stay apart says more than that one of them is canonical.
        fault = min(brought, key=lambda fault: "must stay distinct" not in fault)
        raise UserError(Message("No rule was added: {why}", why=fault))
    return trial, new


def add_rules(overlay: Path, additions: Additions) -> list[RuleRow]:
    """Write all the rows, each in its sorted place, or none. A row that its table already has is not written twice."""
    with locked(overlay):
        trial, new = try_rules(overlay, additions)
        fold = load_rules(trial).fold

        def content(row: RuleRow) -> tuple[str, ...]:
            spec = TABLES[row.table]
            return row.table, *map(fold if spec.folded else str, spec.values(row))

        fresh = [row for row in {content(row): row for row in reversed(trial.own)}.values() if not row.number]
        for path, spec in {row.path: TABLES[row.table] for row in fresh}.items():
            rows = [row for row in trial.own if row.path == path and row.number]
            rows += [row for row in fresh if row.path == path]
            write_rules(path, spec.header, [row.cells for row in sorted(rows, key=lambda row: key_of(spec, row))])
        written = {content(row): row for row in open_rulebook(overlay).own}
        return [written[content(row)] for row in new]


def remove_rules(
    overlay: Path, subject: str, scope: Mapping[str, str] | None = None, table: str | None = None
) -> list[RuleRow]:
    """Remove the workspace's rules about a name or a record id. `scope` picks by only_source and only_book.

    Without `table`, only the corpus's tables are looked at: taking back a name never lifts a guard on it.
    """
    fold = builtin_rules().fold
    with locked(overlay):  # row numbers hold only while no one else writes
        rulebook = open_rulebook(overlay)
        specs = [TABLES[table]] if table else filter(RECORDS.reads, TABLES.values())
        found = [
            row
            for spec in specs
            for row in rulebook.own_rows(spec)
            if fold(row[spec.key[0]]) == fold(subject)
            and all(fold(row.cells.get(column, "")) == fold(value) for column, value in (scope or {}).items())
        ]
        if not found:
            raise UserError(
                f"{overlay} has no rule for {subject}; a built-in rule is overruled by adding one of your own."
            )
        if unwritable := [row for row in found if row.path.suffix.lower() == ".xlsx"]:
            raise UserError(f"{unwritable[0].where} is in a workbook: delete that row in your spreadsheet.")
        brought = _faults_brought(rulebook, rulebook.edited(removed=found))
        if brought and not find_faults(rulebook, {TABLES[row.table].group for row in found}):  # a faulty rule may go
            raise UserError(Message("Another rule needs {name}: {why}", name=subject, why=brought[0]))
        for path, spec in {row.path: TABLES[row.table] for row in found}.items():
            gone = {row.number for row in found if row.path == path}
            header, *rest = (cells for n, cells in enumerate(read_grid(path, spec.header), 1) if n not in gone)
            write_table(path, header, rest)
    return found


def locked(folder: Path, name: str = ".lock") -> BaseFileLock:
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / name)


def write_rules(path: Path, header: Iterable[str], rows: Sequence[Mapping[str, str]]) -> None:
    """A column that an annotator added stays, after those of `header`."""
    columns = list(dict.fromkeys([*header, *(column for row in rows for column in row)]))
    write_table(path, columns, ([row.get(column, "") for column in columns] for row in rows))


def _faults_brought(before: Rulebook, after: Rulebook) -> list[str]:
    """A group with no row of the workspace's has none to break, and is not loaded."""
    groups = [group for group in GROUPS if any(TABLES[row.table].group == group for row in after.own)]
    faults = find_faults(after, groups)
    known = find_faults(before, groups) if faults else []
    return [fault for fault in faults if fault not in known]
