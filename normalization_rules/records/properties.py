"""Each herb's nature, flavours, meridians and class of action."""

from functools import lru_cache

from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.registry import MATERIA, PROPERTIES
from fangji.normalization_rules.rule_tables import RuleFault, raise_faults, split_list
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook

NATURES = ("大寒", "寒", "微寒", "凉", "平", "微温", "温", "热", "大热")
FLAVOURS = ("酸", "苦", "甘", "辛", "咸", "淡", "涩")
MERIDIANS = ("肺", "大肠", "胃", "脾", "心", "小肠", "膀胱", "肾", "心包", "三焦", "胆", "肝")
_CHOICES = {"nature": NATURES, "flavours": FLAVOURS, "meridians": MERIDIANS}

Properties = dict[str, tuple[str, ...]]  # by column; empty where nothing is known


def load_properties(source: RuleSource = None) -> dict[str, Properties]:
    """By canonical name."""
    return _load(open_rulebook(source).part_for(MATERIA))


@lru_cache(maxsize=2)
def _load(rulebook: Rulebook) -> dict[str, Properties]:
    names, known, faults = load_rules(rulebook), {}, []
    for row in rulebook.in_force(PROPERTIES, names.fold):
        values = {column: tuple(split_list(names.simplify(row[column]))) for column in (*_CHOICES, "action")}
        faults += [
            RuleFault(row.where, f"{value} does not belong under {column}; write one of {'、'.join(choices)}.")
            for column, choices in _CHOICES.items()
            for value in values[column]
            if value not in choices
        ]
        if len(values["nature"]) > 1:
            faults.append(RuleFault(row.where, "an herb has one nature; keep one."))
        if row["herb"] in names.herbs:
            known[row["herb"]] = values
        elif found := names.resolve(row["herb"]):
            known |= dict.fromkeys(found.herbs, values)
        else:
            faults.append(RuleFault(row.where, f"{row['herb']} is no known herb; correct it, or add it to herbs.csv."))
    raise_faults(faults)
    return known
