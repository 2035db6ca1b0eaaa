"""The tables that the parser reads."""

import re

from fangji.normalization_rules.rule_tables import RuleRow, TableSpec

SCOPE = ("only_source", "only_book")

HERBS = TableSpec(
    "herbs",
    ("herb", "pinyin", "latin", "english", "role"),
    key=("herb",),
    choices={"role": ("herb", "vehicle", "food", "western")},
)
ALIASES = TableSpec("aliases", ("alias", "herb", "processing", *SCOPE), key=("alias", *SCOPE), required=("herb",))
COMPOUNDS = TableSpec("compounds", ("word", "herbs", "processing", *SCOPE), key=("word", *SCOPE), required=("herbs",))
FORMULAS = TableSpec(
    "formulas",
    ("name", "herbs", "origin", "kind", *SCOPE),
    key=("name", "origin", *SCOPE),
    required=("herbs",),
    choices={"kind": ("pinned", "standard")},
)
AFFIXES = TableSpec(
    "affixes",
    ("affix", "position", "kind", "processing"),
    key=("affix", "position"),
    required=("position", "kind"),
    choices={"position": ("prefix", "suffix"), "kind": ("place", "grade", "processing", "form")},
)
CHARACTERS = TableSpec("characters", ("character", "standard"), key=("character",), required=("standard",))
PROCESSED = TableSpec(
    "processed", ("herb", "processing", "becomes"), key=("herb", "processing"), required=("processing", "becomes")
)
IGNORED = TableSpec("ignored", ("text", *SCOPE), key=("text", *SCOPE))
DISTINCT = TableSpec("distinct", ("names",), key=("names",))
FAMILIES = TableSpec("families", ("word", "herbs"), key=("word",), required=("herbs",))

SPECS = {
    spec.name: spec
    for spec in (HERBS, ALIASES, COMPOUNDS, FORMULAS, AFFIXES, CHARACTERS, PROCESSED, IGNORED, DISTINCT, FAMILIES)
}


def rule_id(row: RuleRow) -> str:
    """A name for a row that stays the same when the table is sorted or grows: aliases:云苓."""
    key = "|".join("".join(row[column].split()) for column in SPECS[row.table].key)
    return f"{row.table}:{key.rstrip('|')}"


def split_list(cell: str) -> list[str]:
    return re.findall(r"[^、,，;；/\s]+", cell)
