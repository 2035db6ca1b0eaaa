"""Changes to a workspace's rule tables. Each is tried in memory first, and so never leaves them faulty."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from filelock import BaseFileLock, FileLock

from fangji.normalization_rules.checks import find_faults
from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.compositions.rules import builtin_script
from fangji.normalization_rules.registry import FINDINGS, GROUPS, RECORDS, TABLES
from fangji.normalization_rules.rule_tables import RuleRow, key_of, new_row, raise_faults
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import read_grid, write_table

Additions = Mapping[str, Sequence[Mapping[str, str]]]  # the cells of new rows, by table


def new_rows(overlay: Path, additions: Additions) -> list[RuleRow]:
    return [new_row(TABLES[table], overlay, cells) for table, rows in additions.items() for cells in rows]


def try_edit(rulebook: Rulebook, added: Sequence[RuleRow], removed: Sequence[RuleRow] = ()) -> Rulebook:
    """The rules as they would be. Raises a UserError for the first fault that the edit would bring."""
    if unwritable := [row for row in removed if row.path.suffix.lower() == ".xlsx"]:
        where = unwritable[0].where
        raise UserError(Message("{where} is in a workbook: change that row in your spreadsheet.", where=where))
    trial = rulebook.edited(added, removed)
    brought = _faults_brought(rulebook, trial)
    if added and brought:
        # Why two herbs stay apart says more than that one of them is canonical.
        fault = min(brought, key=lambda fault: "must stay distinct" not in fault)
        raise UserError(Message("No rule was added: {why}", why=fault))
    if brought and not find_faults(rulebook, {TABLES[row.table].group for row in removed}):  # a faulty rule may go
        name = removed[0][TABLES[removed[0].table].key[0]]
        raise UserError(Message("Another rule needs {name}: {why}", name=name, why=brought[0]))
    raise_faults(find_faults(trial, dict.fromkeys(TABLES[row.table].group for row in added)))
    return trial


def write_edit(overlay: Path, added: Sequence[RuleRow], removed: Sequence[RuleRow] = ()) -> list[RuleRow]:
    """Write all the rows, each in its sorted place, or none. A row that its table already has is not written twice.

    Row numbers hold only while no one else writes, so the caller who read `removed` holds the lock.
    """
    with locked(overlay):
        trial = try_edit(open_rulebook(overlay), added, removed)
        fold = load_rules(trial).fold if added else str

        def content(row: RuleRow) -> tuple[str, ...]:
            spec = TABLES[row.table]
            return row.table, *map(fold if spec.folded else str, spec.values(row))

        fresh = [row for row in {content(row): row for row in reversed(trial.own)}.values() if not row.number]
        for path, spec in {row.path: TABLES[row.table] for row in (*fresh, *removed)}.items():
            if rows := [row for row in fresh if row.path == path]:
                rows += [row for row in trial.own if row.path == path and row.number]
                write_rules(path, spec.header, [row.cells for row in sorted(rows, key=lambda row: key_of(spec, row))])
            else:
                gone = {row.number for row in removed if row.path == path}
                header, *rest = (cells for n, cells in enumerate(read_grid(path, spec.header), 1) if n not in gone)
                write_table(path, header, rest)
        written = {content(row): row for row in open_rulebook(overlay).own}
        return [written[content(row)] for row in added]


def add_rules(overlay: Path, additions: Additions) -> list[RuleRow]:
    return write_edit(overlay, new_rows(overlay, additions))


def remove_rules(overlay: Path, subject: str, scope: Mapping[str, str] | None = None) -> list[RuleRow]:
    """Remove the workspace's rules about a name, a phrase or a record id. `scope` picks by only_source and only_book.

    Only the corpus's tables are looked at: taking back a name never lifts a guard on it.
    """
    fold = builtin_script().fold
    with locked(overlay):
        rulebook = open_rulebook(overlay)
        found = [
            row
            for spec in filter(RECORDS.reads, TABLES.values())
            for row in rulebook.own_rows(spec)
            if fold(about(row.table, row.cells)) == fold(subject)
            and all(fold(row.cells.get(column, "")) == fold(value) for column, value in (scope or {}).items())
        ]
        if not found:
            raise UserError(
                f"{overlay} has no rule for {subject}; a built-in rule is overruled by adding one of your own."
            )
        write_edit(overlay, (), found)
    return found


def about(table: str, cells: Mapping[str, str]) -> str:
    """The text that a row decides. For a finding that is its wording, since many rows lead to one finding."""
    return (table == FINDINGS.name and cells.get("words")) or cells.get(TABLES[table].key[0], "")


def locked(folder: Path) -> BaseFileLock:
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".lock", is_singleton=True)  # so that its holder may ask again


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
