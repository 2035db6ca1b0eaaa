"""A researcher's own table, given back with clean herbs and the tables that such studies start from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.ingredients import Composition
from fangji.normalization_rules.compositions.rules import Rules
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import Row, Table, header_key, read_table, write_table
from fangji.tools.annotate.table_copy import copy_with_columns

MAX_HERBS_IN_A_PRESCRIPTION = 300

_HERB_WORDS = "药物 藥物 中药 中藥 药名 藥名 药味 藥味 用药 用藥 药 藥 herb drug"
_LIST_WORDS = (
    "组成 組成 药物组成 藥物組成 方剂药物组成 方剂组成 方劑組成 处方组成 處方組成 方药组成 中药组成 中药处方 "
    "处方 處方 配方 方药 方藥 成分 成份 药物名称 中药名称 composition herbs ingredients"
)
_HERB_HEADERS = (*_LIST_WORDS.split(), *_HERB_WORDS.split())
_NUMBERED = tuple(f"{word}{number}" for word in _HERB_WORDS.split() for number in range(1, 100))
_ADDED = ("standard_herbs", "unresolved_names")


@dataclass(frozen=True)
class Normalized:
    columns: list[str]
    prescriptions: int
    herbs: int
    pairs: bool  # some prescription has two herbs
    unresolved: Counter[str]
    files: list[Path]


def normalize_table(
    path: Path,
    folder: Path,
    rules: Rules,
    columns: Sequence[str] = (),
    by: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> Normalized:
    """Rows with the same value in the column `by` are one prescription; otherwise each row is one."""
    table = read_table(path, [*(columns or _HERB_HEADERS + _NUMBERED), *filter(None, [by])], encoding, sheet)
    chosen = list(columns) or _herb_columns(table)
    for column in [*chosen, *filter(None, [by])]:
        if column not in table.header:
            raise UserError(f"{path} has no column called {column}: choose from {', '.join(table.header)}.")
    if any(header_key(name) == header_key(_ADDED[0]) for name in table.header):
        raise UserError(f"{path} already has a column {_ADDED[0]}: normalize the original table, or rename the column.")
    parsed = {row.number: _parse_row(table, row, chosen, rules) for row in table.rows}
    if not any(part.ingredients for parts in parsed.values() for part in parts):
        raise UserError(f"{path} has no herbs under {', '.join(chosen)}: name the right column with --column.")
    prescriptions = _prescriptions(table, parsed, by)

    suffix = ".xlsx" if path.suffix.lower() in (".xlsx", ".xlsm") else ".csv"
    files = [folder / f"{name}{suffix}" for name in ("table", "names", "matrix", "herbs", "pairs")]
    if any(file.resolve() == path.resolve() for file in files):
        raise UserError(f"{path} would be overwritten by the result: name another folder with --out.")
    added = {
        number: ["、".join(_herbs(parts)), "、".join(name for part in parts for name in part.unresolved)]
        for number, parts in parsed.items()
    }
    copy_with_columns(table, chosen, files[0], _ADDED, added, encoding, sheet)
    compositions = [part for parts in parsed.values() for part in parts]
    _write_names(files[1], compositions)
    herbs = _write_counts(files[2:], by or "row", prescriptions)
    unresolved = Counter(name for part in compositions for name in part.unresolved)
    return Normalized(
        chosen, len(prescriptions), herbs, any(len(found) > 1 for found in prescriptions.values()), unresolved, files
    )


def _parse_row(table: Table, row: Row, columns: Sequence[str], rules: Rules) -> list[Composition]:
    try:
        return [parse_composition(row.cells[name], rules) for name in columns]
    except UserError as error:
        raise UserError(f"{table.path}, row {row.number}: {error}") from None


def _herb_columns(table: Table) -> list[str]:
    numbered = [name for name in table.header if name in _NUMBERED]
    named = [name for name in table.header if name in _HERB_HEADERS]
    if len(named) + bool(numbered) == 1:
        return named or numbered
    if named:
        raise UserError(
            f"{table.path} may have its herbs under {' or '.join(named + numbered[:1])}: choose with --column."
        )
    if not table.header:
        raise UserError(f"{table.path} is empty: give it a header row with a column called 组成, and a row of herbs.")
    raise UserError(
        f"{table.path} has no column called 组成, 处方 or herbs (it has {', '.join(table.header[:12])}): "
        "give the herbs such a header, or name their column with --column."
    )


def _herbs(parts: Sequence[Composition]) -> list[str]:
    return list(dict.fromkeys(herb for part in parts for herb in part.herbs))


def _prescriptions(table: Table, parsed: dict[int, list[Composition]], by: str | None) -> dict[str | int, list[str]]:
    parts: defaultdict[str | int, list[Composition]] = defaultdict(list)
    key: str | int = ""
    for row in table.rows:
        # A merged cell, or an id typed once, leaves the rows under it empty.
        key = (row.cells[by] or key) if by else row.number
        if any(part.ingredients for part in parsed[row.number]):
            parts[_checked_key(table, row, key, by)] += parsed[row.number]
    prescriptions = {key: _herbs(found) for key, found in parts.items()}
    for key, herbs in prescriptions.items():
        if len(herbs) > MAX_HERBS_IN_A_PRESCRIPTION:
            raise UserError(
                f"{table.path}, {by or 'row'} {key}, has {len(herbs)} herbs, and the limit for one prescription is "
                f"{MAX_HERBS_IN_A_PRESCRIPTION}: split it."
            )
    return prescriptions


def _checked_key(table: Table, row: Row, key: str | int, by: str | None) -> str | int:
    if key == "":
        raise UserError(f"{table.path}, row {row.number}, has herbs but no {by}: fill it in.")
    return key


def _write_names(path: Path, compositions: Sequence[Composition]) -> None:
    counts = Counter(
        (
            item.via_formula or item.name,
            item.herb or "",
            item.processing or "",
            item.role if item.herb else "unresolved",
        )
        for composition in compositions
        for item in composition.ingredients
    )
    rows = sorted(counts.items(), key=lambda entry: (bool(entry[0][1]), entry[0][1], -entry[1], entry[0]))
    write_table(path, ("original", "standard", "processing", "role", "count"), [(*name, n) for name, n in rows])


def _write_counts(paths: Sequence[Path], key_column: str, prescriptions: dict[str | int, list[str]]) -> int:
    """Shares are of all prescriptions; lift is how much more often a pair occurs than chance would have it."""
    total = len(prescriptions)
    counts = Counter(herb for herbs in prescriptions.values() for herb in herbs)
    ranked = sorted(counts, key=lambda herb: (-counts[herb], herb))
    rank = {herb: index for index, herb in enumerate(ranked)}
    pairs = Counter(
        pair for herbs in prescriptions.values() for pair in combinations(sorted(herbs, key=rank.__getitem__), 2)
    )
    matrix, herb_path, pair_path = paths
    rows = (
        [key, *(int(herb in herbs) for herb in ranked)]
        for key, herbs in ((k, set(h)) for k, h in prescriptions.items())
    )
    write_table(matrix, (key_column, *ranked), rows)
    write_table(herb_path, ("herb", "count", "share"), [(h, counts[h], round(counts[h] / total, 4)) for h in ranked])
    write_table(
        pair_path,
        ("herb_a", "herb_b", "count", "share", "lift"),
        [
            (a, b, count, round(count / total, 4), round(count * total / (counts[a] * counts[b]), 3))
            for (a, b), count in sorted(pairs.items(), key=lambda entry: (-entry[1], entry[0]))
        ],
    )
    return len(ranked)
