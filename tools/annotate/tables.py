"""Every rule table that an annotator edits."""

from pathlib import Path

from fangji.normalization_rules.records.record_tables import RECORD_TABLES
from fangji.normalization_rules.rule_tables import RuleRow, TableSpec, read_rules
from fangji.normalization_rules.specs import SPECS
from fangji.plumbing.errors import UserError

TABLES = SPECS | {spec.name: spec for spec in RECORD_TABLES}


def table_called(name: str) -> TableSpec:
    if spec := TABLES.get(name.casefold().removesuffix(".csv")):
        return spec
    raise UserError(f"There is no rule table called {name}: use one of {', '.join(TABLES)}.")


def own_rules(overlay: Path) -> list[RuleRow]:
    """The workspace's rows, without the built-in ones."""
    return [row for spec in TABLES.values() for row in read_rules(spec, overlay) if not row.builtin]
