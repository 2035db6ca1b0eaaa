"""Which herbs stand for one another: twins, those from one plant or animal, and a clinic's substitutes."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from fangji.clinic.guard_tables import forms
from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.registry import FAMILIES, SUBSTITUTES, TWINS
from fangji.normalization_rules.rule_tables import RuleRow, split_list
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.errors import UserError

LARGEST_FACTOR = 10


class Substitute(NamedTuple):
    herb: str
    processing: str
    name: str  # as the row writes it
    factor: float  # its grams for one of the herb's


class Kinship:
    def __init__(self, rules: Rules, rulebook: Rulebook) -> None:
        self._twins: defaultdict[str, dict[str, RuleRow]] = defaultdict(dict)
        for row in rulebook.rows(TWINS):
            cells = (replace(row, cells={"herb": name}) for name in split_list(row["herbs"]))
            herbs = {herb for cell in cells for herb, _ in forms(cell, "herb", rules)}
            for herb in herbs:
                self._twins[herb] |= dict.fromkeys(herbs - {herb}, row)
        # A family whose word is an herb itself holds the forms of that herb: 桂枝 and 肉桂.
        self._forms = {row["word"]: split_list(row["herbs"]) for row in rulebook.rows(FAMILIES)}
        self.substitutes = {
            herb: _substitute(row, rules)
            for row in rulebook.in_force(SUBSTITUTES, rules.fold)
            for herb, _ in forms(row, "herb", rules)
        }

    def twins(self, herb: str) -> dict[str, RuleRow]:
        """Each herb that would only repeat this one, with the row that says so."""
        return self._twins.get(herb, {})

    def of_one_source(self, herb: str) -> set[str]:
        """What an allergy to this herb may extend to. 生地黄 leads to 熟地黄 by way of the old name 地黄."""
        near = {herb, *self.twins(herb), *self._forms.get(herb, ())}
        return near.union(*map(self.twins, near))


def _substitute(row: RuleRow, rules: Rules) -> Substitute:
    found = forms(row, "substitute", rules)
    try:
        factor = float(row["factor"] or 1)
    except ValueError:
        factor = 0
    if len(found) != 1 or not 0 < factor <= LARGEST_FACTOR:
        raise UserError(f"{row.where} needs one herb as the substitute, and a factor up to {LARGEST_FACTOR}, or none.")
    return Substitute(*found[0], rules.simplify(row["substitute"]), factor)
