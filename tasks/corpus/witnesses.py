"""A version's `families` table: each usable row as a witness of its family, with the date that it attests."""

from collections.abc import Iterable
from functools import cache
from math import inf

import pyarrow as pa

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.tasks.corpus.families import Family, compare_rows, find_families
from fangji.tasks.corpus.family_rules import FamilyRules
from fangji.tasks.corpus.pairs import Pair
from fangji.warehouse.schemas import FAMILIES
from fangji.warehouse.versions import Version

DATING_COLUMNS = ["id", "book", "dynasty", "year"]  # of `prescriptions`


def witness_table(families: Iterable[Family], prescriptions: pa.Table, rulebook: Rulebook) -> pa.Table:
    """Family by family, the earliest witness first.

    A row of a book attests that book's date, whatever it cites. A row of a site or a table has only its citation.
    """
    date_of = cache(load_record_rules(rulebook).books.date)
    dates: dict[str, tuple[str, int | None, bool]] = {}
    for key, book, dynasty, year in zip(*prescriptions.select(DATING_COLUMNS).to_pydict().values(), strict=True):
        if any(date_of(book)):
            dynasty, year = date_of(book)
        dates[key] = dynasty, year, bool(book)

    def age(pair: Pair) -> tuple[float, bool, bool, str]:
        _, year, is_in_book = dates[pair.id]
        return inf if year is None else year, not is_in_book, not pair.complete, pair.id

    ordered = sorted([pair.id for pair in sorted(family.members, key=age)] for family in set(families))
    rows = [(key, ids[0], *dates[key][:2]) for ids in ordered for key in ids]
    return pa.table([[row[column] for row in rows] for column in range(len(FAMILIES))], schema=FAMILIES)


def read_witnesses(version: Version) -> pa.Table:
    """A version from before format 4 has stored no families, so they are found now, by the built-in rules."""
    if version.manifest.format >= 4:
        return version.table("families")
    prescriptions, rulebook = version.table("prescriptions", [*DATING_COLUMNS, "patient"]), open_rulebook(None)
    patients = dict(zip(prescriptions["id"].to_pylist(), prescriptions["patient"].to_pylist(), strict=True))
    distinct: dict[str, list[Pair]] = {}
    for row in pa.concat_tables(map(version.table, version.manifest.splits)).to_pylist():
        key, herbs = row["id"], tuple(row["herbs"])
        distinct[key] = [Pair(key, "", row["name"] or "", row["symptoms"], herbs, patient=patients[key] or "")]
    for row in version.table("duplicates").to_pylist():
        distinct[row["kept_id"]].append(Pair(row["id"], "", "", "", ()))
    rows, rules = list(distinct.values()), FamilyRules(rulebook)
    families = find_families(rows, compare_rows(rows, rules), rules) if rows else []
    return witness_table(families, prescriptions, rulebook)
