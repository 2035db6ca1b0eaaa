"""Faults in a workspace's rules, found by loading each group's engine."""

from collections.abc import Iterable
from pkgutil import resolve_name

from fangji.normalization_rules.registry import GROUPS, tables_of
from fangji.normalization_rules.rule_tables import FaultyRulesError, TableGroup
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.plumbing.errors import UserError


def find_faults(source: RuleSource, groups: Iterable[TableGroup] = GROUPS) -> list[str]:
    """One sentence each, with the file and row."""
    rulebook, faults = open_rulebook(source), []
    for group in groups:
        tables = [spec.name for spec in tables_of(group)]
        faults += [fault for table, fault in rulebook.unreadable if table in tables]
        try:
            resolve_name(group.engine)(rulebook)
        except UserError as error:
            faults += error.faults if isinstance(error, FaultyRulesError) else [str(error)]
    return list(dict.fromkeys(faults))


def require_sound_rules(source: RuleSource) -> Rulebook:
    """The rules for a build."""
    rulebook = open_rulebook(source)
    if faults := find_faults(rulebook, [group for group in GROUPS if group.stops_build]):
        more = f" (`fangji rules check` lists {len(faults) - 1} more.)" if faults[1:] else ""
        raise UserError(faults[0] + more)
    return rulebook
