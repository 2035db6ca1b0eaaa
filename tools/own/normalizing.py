"""A researcher's own table, given back with clean herbs and the tables that such studies start from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from fangji.normalization_rules.compositions.ingredients import Composition
from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.rulebook import RuleSource
from fangji.plumbing.errors import UserError
from fangji.plumbing.progress import progress_bar
from fangji.plumbing.tables import header_key, is_workbook, write_table
from fangji.tasks.sources.options import SourceOptions
from fangji.tools.own.copying import copy_with_columns
from fangji.tools.own.parsing import OwnPrescription, OwnTable, parse_table, read_own_table

_Name = tuple[str, str, str, str]  # as written, its herb, its processing and its role
_ADDED = ("standard_herbs", "unresolved_names")
_FILES = ("table", "names", "matrix", "herbs", "pairs", "doses")


@dataclass(frozen=True)
class Normalized:
    account: Sequence[str]  # how the table was read
    prescriptions: int
    herbs: int
    resolved: float  # the share of mentions
    unresolved: Counter[str]
    files: list[Path]


def normalize_table(path: Path, folder: Path, options: SourceOptions, rules: RuleSource = None) -> Normalized:
    if path.resolve() in (file.resolve() for file in _files(path, folder)):
        raise UserError(f"{path} would be overwritten by the result: name another folder with --out.")
    reading = read_own_table(path, options, rules)
    if any(header_key(name) == header_key(_ADDED[0]) for name in reading.header):
        raise UserError(f"{path} already has a column {_ADDED[0]}: normalize the original table, or rename the column.")
    with progress_bar("Reading the herbs", len(reading.prescriptions)) as bar:
        table = parse_table(reading, load_record_rules(rules), bar.advance)
    return write_normalized(table, folder)


def write_normalized(table: OwnTable, folder: Path) -> Normalized:
    reading = table.reading
    copy, name_list, *counts, doses = files = _files(reading.table.file, folder)
    prescriptions = [one for one in table.prescriptions if one.ingredients]
    names = Counter(
        (item.via_formula or item.name, item.herb or "", item.processing or "", item.role or "unresolved")
        for one in prescriptions
        for item in one.ingredients
    )
    added = {number: _added_cells(versions) for number, versions in table.by_row.items()}
    copy_with_columns(reading.table, copy, _ADDED, added)
    _write_names(name_list, names)
    herbs = {one.fields.id: Composition(tuple(one.ingredients)).herbs for one in prescriptions}
    count = _write_counts(counts, reading.id_label or "row", herbs)
    _write_doses(doses, prescriptions)
    unresolved = unresolved_names(table)
    return Normalized(reading.account(), len(herbs), count, 1 - unresolved.total() / names.total(), unresolved, files)


def unresolved_names(table: OwnTable) -> Counter[str]:
    items = (item for one in table.prescriptions for item in one.ingredients)
    return Counter(item.via_formula or item.name for item in items if not item.herb)


def _files(path: Path, folder: Path) -> list[Path]:
    suffix = ".xlsx" if is_workbook(path) else ".csv"
    return [folder / f"{name}{suffix}" for name in _FILES]


def _added_cells(versions: Sequence[Composition]) -> list[str]:
    herbs, unresolved = [version.herbs for version in versions], [version.unresolved for version in versions]
    return ["；".join(map("、".join, lists)).strip("；") for lists in (herbs, unresolved)]


def _write_doses(path: Path, prescriptions: Sequence[OwnPrescription]) -> None:
    rows = (
        (one.fields.id, item.herb or "", _plain(weight.grams), item.raw, number)
        for one in prescriptions
        for item, weight, number in zip(one.ingredients, one.weights, one.rows, strict=True)
    )
    write_table(path, ("id", "herb", "grams", "as_written", "row"), rows)


def _plain(grams: float | None) -> float | None:
    """10, and not 10.0."""
    return int(grams) if grams and grams.is_integer() else grams


def _write_names(path: Path, counts: Counter[_Name]) -> None:
    rows = sorted(counts.items(), key=lambda entry: (bool(entry[0][1]), entry[0][1], -entry[1], entry[0]))
    write_table(path, ("original", "standard", "processing", "role", "count"), [(*name, n) for name, n in rows])


def _write_counts(paths: Sequence[Path], key_column: str, prescriptions: dict[str, list[str]]) -> int:
    """Shares are of all prescriptions; lift is how much more often a pair occurs than chance would have it."""
    total = len(prescriptions)
    counts = Counter(herb for herbs in prescriptions.values() for herb in herbs)
    ranked = sorted(counts, key=lambda herb: (-counts[herb], herb))
    rank = {herb: index for index, herb in enumerate(ranked)}
    pairs = Counter(
        pair for herbs in prescriptions.values() for pair in combinations(sorted(herbs, key=rank.__getitem__), 2)
    )
    matrix, herb_path, pair_path = paths

    def marks(herbs: list[str]) -> list[int]:
        row = [0] * len(ranked)
        for herb in herbs:
            row[rank[herb]] = 1
        return row

    write_table(matrix, (key_column, *ranked), ([key, *marks(herbs)] for key, herbs in prescriptions.items()))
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
