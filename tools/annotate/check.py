"""Faults in the rule tables, and rules that change nothing."""

from difflib import get_close_matches
from pathlib import Path

import pyarrow.compute as pc

from fangji.normalization_rules.checks import check_rules
from fangji.normalization_rules.records.corrections import glimpse
from fangji.normalization_rules.records.record_tables import CORRECTIONS
from fangji.normalization_rules.rule_tables import SUFFIXES, RuleRow, read_rules
from fangji.normalization_rules.safety.guards import load_safety
from fangji.normalization_rules.specs import rule_id
from fangji.plumbing.errors import UserError
from fangji.tasks.clean.record_rules import RecordRules, load_record_rules
from fangji.tools.annotate.tables import TABLES
from fangji.warehouse.versions import Version

# An ingredient records which of these rows resolved it.
_TRACED = ("aliases", "compounds", "formulas", "affixes", "processed")


def find_faults(overlay: Path | None) -> list[str]:
    """One sentence each, with the file and row. A table that cannot be read at all is the only fault reported."""
    try:
        faults = [*map(str, check_rules(overlay)), *_misnamed_files(overlay)]
        if not faults:
            faults = _abbreviated_books(load_record_rules(overlay))
            load_safety(overlay)
    except UserError as error:
        return [str(error)]
    return faults


def require_sound_rules(overlay: Path | None) -> None:
    if faults := find_faults(overlay):
        more = f" (`fangji rules check` lists {len(faults) - 1} more.)" if faults[1:] else ""
        raise UserError(faults[0] + more)


def unused_rules(overlay: Path | None, version: Version, builtin: bool = False) -> list[RuleRow]:
    """Rules that resolved nothing in this version, and corrections of records that it does not have."""
    rules = load_record_rules(overlay).names
    ingredients = version.table("ingredients", ["rule", "name"])
    used = {rule for ids in pc.unique(ingredients["rule"]).drop_null().to_pylist() for rule in ids.split()}
    for name in pc.unique(ingredients["name"]).to_pylist():  # a rule newer than the version is no unused rule
        used.update(found.rule.split() if (found := rules.resolve(name)) else ())
    traced = [row for table in _TRACED for row in rules.current[table].values() if builtin or not row.builtin]
    records = zip(*version.table("records", ["id", "name", "composition"]).to_pydict().values(), strict=True)
    known = {(key, seen) for key, name, composition in records for seen in ("", glimpse(name, composition))}
    stale = [row for row in read_rules(CORRECTIONS, overlay) if (row["id"].casefold(), row["seen"]) not in known]
    return [row for row in traced if rule_id(row) not in used] + stale


def _abbreviated_books(rules: RecordRules) -> list[str]:
    """A record's origin is a full title, so a rule that is limited to 圣惠 would never apply."""
    faults = []
    for row in (row for table in rules.names.tables.values() for row in table if row.cells.get("only_book")):
        title = rules.books.title(rules.names.simplify(row["only_book"]))
        if rules.names.title(title) != rules.names.title(row["only_book"]):
            faults.append(f"{row.where}: {row['only_book']} is short for {title}; write {title} under only_book.")
    return faults


def _misnamed_files(overlay: Path | None) -> list[str]:
    """alias.csv or “aliases (1).csv” would be passed over in silence."""
    faults = []
    for path in sorted(overlay.glob("[!.~]*")) if overlay else ():
        stem, suffix = path.stem.lower(), path.suffix.lower()
        near = get_close_matches(stem.split(".")[0].split(" ")[0], TABLES, 1, 0.8)
        if near and (stem not in TABLES or suffix not in SUFFIXES) and suffix in (*SUFFIXES, ".xls", ".ods", ".txt"):
            faults.append(f"{path} is not read: save it as {near[0]}.csv, or move it out of this folder.")
    return faults
