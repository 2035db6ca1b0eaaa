"""The parser's rules for a workspace, checked before they are used."""

from functools import lru_cache

from fangji.normalization_rules.compositions.checks import composition_faults
from fangji.normalization_rules.compositions.rules import Rules, builtin_rules
from fangji.normalization_rules.registry import COMPOSITIONS
from fangji.normalization_rules.rule_tables import raise_faults
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook


def load_rules(overlay: RuleSource = None) -> Rules:
    """The built-in rules, under the tables in the folder `overlay`. A faulty row there is a UserError."""
    rulebook = open_rulebook(overlay).part_for(COMPOSITIONS)
    return builtin_rules() if rulebook == Rulebook() else _checked_rules(rulebook)


@lru_cache(maxsize=2)
def _checked_rules(rulebook: Rulebook) -> Rules:
    rules = Rules(rulebook)
    raise_faults(composition_faults(rules, builtin=False))
    return rules
