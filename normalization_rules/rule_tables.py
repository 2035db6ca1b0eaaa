"""Any rule table: the built-in rows, a workspace's rows over them, and the file and row of each."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_table, write_table

BUILTIN = Path(__file__).parent / "tables"
CREDITS = ("source", "note", "labelled_by")
SUFFIXES = (".csv", ".tsv", ".xlsx")

Key = tuple[str, ...]
Fold = Callable[[str], str]


@dataclass(frozen=True)
class TableSpec:
    name: str
    columns: tuple[str, ...]  # without the credits, which every table ends with
    key: tuple[str, ...]  # the columns that say what a row is about
    required: tuple[str, ...] = ()  # never empty; the first key column is always required
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)  # what a filled cell may hold

    @property
    def header(self) -> tuple[str, ...]:
        return (*self.columns, *(column for column in CREDITS if column not in self.columns))


@dataclass(frozen=True, slots=True)
class RuleRow:
    table: str
    path: Path
    number: int
    cells: dict[str, str]
    builtin: bool

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    @property
    def where(self) -> str:
        return f"{self.path}, row {self.number}"


class Problem(NamedTuple):
    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}"


def read_rules(spec: TableSpec, overlay: Path | None = None) -> list[RuleRow]:
    """The built-in rows, then the workspace's."""
    overlaid = [row for path in overlay_files(spec, overlay) for row in _read_file(spec, path, builtin=False)]
    return [*_builtin_rows(spec), *overlaid]


@cache
def _builtin_rows(spec: TableSpec) -> tuple[RuleRow, ...]:
    path = BUILTIN / f"{spec.name}.csv"
    return tuple(_read_file(spec, path, builtin=True)) if path.exists() else ()


def current_rules(spec: TableSpec, overlay: Path | None = None, fold: Fold = str) -> dict[Key, RuleRow]:
    """The rows in force, by their folded key: a workspace's row replaces a built-in one."""
    rows = read_rules(spec, overlay)
    for problem in conflicts(spec, [row for row in rows if not row.builtin], fold):
        raise UserError(str(problem))
    return {key_of(spec, row, fold): row for row in rows}


def key_of(spec: TableSpec, row: RuleRow, fold: Fold = str) -> Key:
    return tuple([fold(row.cells[column]) for column in spec.key])


def conflicts(spec: TableSpec, rows: Iterable[RuleRow], fold: Fold = str) -> list[Problem]:
    """Rows of one layer that say different things about one key."""
    values = [column for column in spec.columns if column not in spec.key and column not in CREDITS]
    seen: dict[tuple[bool, Key], RuleRow] = {}
    problems = []
    for row in rows:
        first = seen.setdefault((row.builtin, key_of(spec, row, fold)), row)
        if first is not row and any(fold(first[column]) != fold(row[column]) for column in values):
            message = f"{row[spec.key[0]]} conflicts with the rule in {first.where}; keep one of the two."
            problems.append(Problem(row.where, message))
    return problems


def overlay_files(spec: TableSpec, overlay: Path | None) -> list[Path]:
    if overlay is None or not overlay.is_dir():
        return []
    return sorted(path for path in overlay.iterdir() if path.name.lower() in [spec.name + end for end in SUFFIXES])


def append_rule(
    spec: TableSpec,
    overlay: Path,
    cells: Mapping[str, str],
    check: Callable[[RuleRow], None] | None = None,
    fold: Fold = str,
) -> RuleRow:
    """Write one row into the workspace's table, in its sorted place, unless `check` raises."""
    return append_rules(spec, overlay, [cells], (lambda rows: check(rows[0])) if check else None, fold)[0]


def append_rules(
    spec: TableSpec,
    overlay: Path,
    additions: Iterable[Mapping[str, str]],
    check: Callable[[list[RuleRow]], None] | None = None,
    fold: Fold = str,
) -> list[RuleRow]:
    """Write all of the rows or none. A row that the table already has is not written twice."""
    from filelock import FileLock

    overlay.mkdir(parents=True, exist_ok=True)
    with FileLock(overlay / ".lock"):
        tables = [path for path in overlay_files(spec, overlay) if path.suffix.lower() == ".csv"]
        path = tables[0] if tables else overlay / f"{spec.name}.csv"
        present = [row for row in read_rules(spec, overlay) if not row.builtin]
        new = [_checked(spec, RuleRow(spec.name, path, 0, _filled(spec, cells), False)) for cells in additions]
        for problem in conflicts(spec, [*present, *new], fold):
            raise UserError(problem.message.replace(f"the rule in {path}, row 0", "another new rule"))
        if check:
            check(new)
        by_key = {key_of(spec, row, fold): row for row in [*new, *present]}
        fresh = [row for row in by_key.values() if row.number == 0]
        rows = [row for row in present if row.path == path] + fresh
        rows.sort(key=lambda row: key_of(spec, row))
        # A column that an annotator added stays.
        header = list(dict.fromkeys([*spec.header, *(column for row in rows for column in row.cells)]))
        if fresh:
            write_table(path, header, ([row.cells.get(column, "") for column in header] for row in rows))
        written = current_rules(spec, overlay, fold)
        return [written[key_of(spec, row, fold)] for row in new]


def _filled(spec: TableSpec, cells: Mapping[str, str]) -> dict[str, str]:
    if unknown := [column for column in cells if column not in spec.header]:
        raise UserError(f"The {spec.name} table has no column {unknown[0]}: use {', '.join(spec.header)}.")
    return {column: cells.get(column, "").strip() for column in spec.header}


def _read_file(spec: TableSpec, path: Path, builtin: bool) -> list[RuleRow]:
    table = read_table(path, spec.header)
    if not table.header:
        return []
    absent = [column for column in spec.columns if column not in table.header]
    cure = f"its header should be {','.join(spec.header)}"
    for column in absent:
        if column in (spec.key[0], *spec.required):
            raise UserError(f"{path} has no column {column}: {cure}.")
    # A misspelt only_book would otherwise make its rule hold everywhere.
    for column in table.header if absent else ():
        if column not in spec.header and any(row.cells[column] for row in table.rows):
            raise UserError(f"{path} has an unknown column {column}: {cure}.")
    blank = dict.fromkeys(spec.header, "")
    return [_checked(spec, RuleRow(spec.name, path, row.number, blank | row.cells, builtin)) for row in table.rows]


def _checked(spec: TableSpec, row: RuleRow) -> RuleRow:
    for column in (spec.key[0], *spec.required):
        if not row.cells[column]:
            raise UserError(f"{_place(row)} has no {column}: fill it in, or remove the row.")
    for column, allowed in spec.choices.items():
        row.cells[column] = row.cells[column].lower()
        if row.cells[column] and row.cells[column] not in allowed:
            raise UserError(f"{_place(row)} has the {column} {row[column]}: use one of {', '.join(allowed)}.")
    return row


def _place(row: RuleRow) -> str:
    return f"{row.where}," if row.number else "The new rule"
