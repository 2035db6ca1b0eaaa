"""The tables behind the safety guards, read and checked. A workspace adds to them, and cannot take from them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf

from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.registry import (
    CONTRAINDICATIONS,
    INCOMPATIBLE,
    INCOMPATIBLE_FAMILIES,
    PREGNANCY,
    TOXIC,
    WITHHELD,
)
from fangji.normalization_rules.rule_tables import RuleRow, TableSpec, split_list
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

ANY_HERB = "*"
REASONS = {
    "mercury": Message("holds mercury"),
    "arsenic": Message("holds arsenic"),
    "lead": Message("holds lead"),
    "aristolochic-acid": Message("holds aristolochic acid, which harms the kidneys and causes cancer"),
    "banned-animal": Message("is a banned animal product"),
    "not-oral": Message("is not for taking by mouth"),
    "controlled": Message("is a controlled poison or narcotic in this form"),
    "other": Message("is on this workspace's list of withheld drugs"),
}
TOXICITIES, ADVICE = TOXIC.choices["toxicity"], PREGNANCY.choices["advice"]
SERIOUS_TOXICITIES = ("toxic", "highly-toxic")

# An herb that is processed with 生姜 (fresh ginger) or in 生绢 (raw silk) is not itself 生 (raw).
_NOT_RAW = re.compile("生(?=[姜绢布油蜜地甘葱薄])")


def is_raw(processing: str) -> bool:
    return "生" in _NOT_RAW.sub("", processing)


@dataclass(frozen=True)
class HerbRule:
    """A row about one herb, or about `ANY_HERB`."""

    herb: str
    processings: tuple[str, ...]  # any one of them; none for a row about every form
    value: str
    row: RuleRow

    def covers(self, processing: str) -> bool:
        return any(word in _NOT_RAW.sub("", processing) for word in self.processings)


@dataclass(frozen=True)
class Dose:
    """A daily range for an adult, as a reference."""

    form: str
    min_g: float | None
    max_g: float | None
    remark: str
    source: str


HerbRules = dict[str, list[HerbRule]]  # by herb


def read_entries(spec: TableSpec, column: str, rules: Rules, rulebook: Rulebook) -> HerbRules:
    entries: HerbRules = defaultdict(list)
    for row in rulebook.rows(spec):
        written = tuple(word.strip() for word in rules.simplify(row["processing"]).split("、") if word.strip())
        if row["herb"] == ANY_HERB and not (written and spec == WITHHELD):
            raise UserError(f"{row.where}: {ANY_HERB} is for withholding a processing, such as 朱砂拌: name an herb.")
        for herb, implied in [(ANY_HERB, "")] if row["herb"] == ANY_HERB else forms(row, "herb", rules):
            entries[herb].append(HerbRule(herb, written or ((implied,) if implied else ()), row[column], row))
    return dict(entries)


def read_levels(spec: TableSpec, column: str, rules: Rules, rulebook: Rulebook) -> HerbRules:
    """A table of graded warnings. A workspace row that is milder than the built-in one is refused."""
    entries, levels = read_entries(spec, column, rules, rulebook), spec.choices[column]
    for herb, rows in entries.items():
        for added in (entry for entry in rows if not entry.row.builtin):
            for processing in added.processings or ("",):
                standing = strictest([entry for entry in rows if entry.row.builtin], processing, levels)
                if standing and levels.index(added.value) < levels.index(standing.value):
                    raise UserError(
                        f"{added.row.where} lowers {herb} from {standing.value} to {added.value}, "
                        "but a workspace can only tighten a guard: remove the row."
                    )
    return entries


def strictest(entries: Sequence[HerbRule], processing: str, levels: Sequence[str]) -> HerbRule | None:
    """Among built-in rows, and among a workspace's, one about this very processing replaces one about every form."""
    found: list[HerbRule] = []
    for builtin in (False, True):
        layer = [entry for entry in entries if entry.row.builtin == builtin]
        found += [e for e in layer if e.covers(processing)] or [e for e in layer if not e.processings]
    return max(found, key=lambda entry: levels.index(entry.value), default=None)


def read_incompatible(rules: Rules, rulebook: Rulebook) -> dict[frozenset[str], RuleRow]:
    """Every pair of herbs, with families spelled out."""
    families: dict[str, set[str]] = defaultdict(set)
    for row in rulebook.rows(INCOMPATIBLE_FAMILIES):
        families[rules.simplify(row["family"])].update(herb for herb, _ in forms(row, "herb", rules))

    def members(row: RuleRow, column: str) -> Iterable[str]:
        return families.get(rules.simplify(row[column])) or [herb for herb, _ in forms(row, column, rules)]

    rows = rulebook.rows(INCOMPATIBLE)
    paired = {rules.simplify(row[column]) for row in rows for column in ("first", "second")}
    for row in rulebook.rows(INCOMPATIBLE_FAMILIES):
        if rules.simplify(row["family"]) not in paired:
            raise UserError(f"{row.where}: no row of incompatible.csv names {row['family']}: add one, or fix the name.")
    return {
        frozenset((first, second)): row
        for row in rows
        for first in members(row, "first")
        for second in members(row, "second")
        if first != second
    }


def read_dose(entry: HerbRule) -> Dose:
    row, form = entry.row, entry.value or entry.row["herb"]
    if not row["min_g"] and not row["max_g"]:
        return Dose(form, None, None, row["remark"], row["source"])
    try:
        low, high = float(row["min_g"]), float(row["max_g"])
    except ValueError:
        low = high = 0
    if not 0 < low <= high < inf:
        raise UserError(f"{row.where} needs min_g and max_g as plain numbers, the smaller first, such as 1.5 and 3.")
    return Dose(form, low, high, row["remark"], row["source"])


def forms(row: RuleRow, column: str, rules: Rules) -> list[tuple[str, str]]:
    """The herbs, each with its processing, that a cell means under the current rules."""
    resolution = rules.resolve(row[column])
    forms = [(part.herb, part.processing) for part in resolution.parts] if resolution else []
    if row.builtin:
        # A guard follows an herb that a workspace renames, and keeps watching the old name.
        return list(dict.fromkeys([(row[column], ""), *((herb, "") for herb, _ in forms)]))
    if not forms:
        raise UserError(
            f"{row.where} names {row[column]}, which the rules do not know: "
            "write one herb in a row, and fix its spelling or add it to herbs.csv."
        )
    return forms


def read_contraindications(rules: Rules, rulebook: Rulebook, known: Collection[str]) -> dict[tuple[str, str], RuleRow]:
    """By condition and herb. Of two rows, the one that withholds counts."""
    found: dict[tuple[str, str], RuleRow] = {}
    for row in sorted(rulebook.rows(CONTRAINDICATIONS), key=lambda row: row["action"] == "withhold"):
        if row["condition"] not in known:
            raise UserError(
                f"{row.where}: {row['condition']} is no finding, and no row of patient_words.csv means it: "
                "add one, or fix the name."
            )
        for name in split_list(row["herbs"]):
            one = replace(row, cells={"herb": name})
            found |= {(row["condition"], herb): row for herb, _ in forms(one, "herb", rules)}
    return found
