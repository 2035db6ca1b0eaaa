"""The table of patterns: which signs speak for which formula, and how further signs change it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from fangji.normalization_rules.compositions.formula_index import standard_spelling
from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.registry import DISEASES, PATTERNS, PRACTICE, USUAL_FORMULAS
from fangji.normalization_rules.rule_tables import RuleFault, RuleRow, raise_faults, split_list
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.normalization_rules.symptoms.findings import Findings, load_findings

CHIEF = "*"  # after a sign without which the pattern is unlikely
LEAST_SIGNS, LONGEST_NAME = 3, 20
_WEIGHED = re.compile(r"(\D+?)\s*(\d+(?:\.\d+)?)?(?:g|克)?")
_CHANGE = re.compile(r"([^:：]+)[:：]\s*(?:去([^加]+))?(?:加(.+))?")


class Weighed(NamedTuple):
    name: str  # as the row writes it, with its processing
    herb: str
    processing: str
    grams: float | None


class Change(NamedTuple):
    signs: tuple[str, ...]  # any one of them
    removed: tuple[str, ...]
    added: tuple[Weighed, ...]


@dataclass(frozen=True)
class Pattern:
    disease: str
    name: str
    diseases: tuple[str, ...]  # the findings that name its disease
    signs: dict[str, bool]  # and whether each is a chief one
    against: tuple[str, ...]
    principle: str
    formula: str
    origin: str
    herbs: tuple[Weighed, ...]  # the chief herb first
    changes: tuple[Change, ...]
    source: str
    disease_signs: tuple[str, ...] = ()  # any one of them, or of `diseases`, justifies naming its disease
    only: str = ""  # who alone can have it: female, male, child, pregnant or after-birth
    standing: int = 0  # how readily physicians reach for its formula, from 0 to 2


class _RowReader:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rules, self._findings = load_rules(rulebook), load_findings(rulebook)
        self._diseases = {row["disease"]: row for row in rulebook.in_force(DISEASES)}
        levels = USUAL_FORMULAS.choices["standing"]
        self._standings = {row["formula"]: levels.index(row["standing"]) for row in rulebook.in_force(USUAL_FORMULAS)}
        self.faults: list[RuleFault] = []

    def read(self, row: RuleRow) -> Pattern:
        self._row, rules = row, self._rules
        herbs = tuple(self._herbs(row["grams"]))
        formulas = rules.lexer("", "").names.tables.formulas.get(standard_spelling(rules.fold(row["formula"])), ())
        if not formulas:
            self._fault(f"{row['formula']} is no known formula; add it to formulas.csv.")
        elif not any(self._is_mostly(herbs, formula) for formula in formulas):
            self._fault(f"its grams are not for the herbs that formulas.csv gives {row['formula']}.")
        signs = {
            name: word.endswith(CHIEF) for word in split_list(row["signs"]) for name in self._named(word.rstrip(CHIEF))
        }
        pattern = Pattern(
            row["disease"],
            row["pattern"],
            tuple(self._named(row["disease"])),
            signs,
            tuple(name for word in split_list(row["against"]) for name in self._named(word)),
            row["principle"],
            row["formula"],
            formulas[-1]["origin"] if formulas else "",
            herbs,
            tuple(self._changes(row["changes"], herbs)),
            row["source"],
            standing=self._standings.get(row["formula"], 0),
        )
        if (disease := self._diseases.get(row["disease"])) is None:
            return pattern
        self._row = disease
        chief = tuple(name for word in split_list(disease["chief_signs"]) for name in self._named(word))
        return replace(pattern, disease_signs=chief, only=disease["only"])

    def _is_mostly(self, herbs: tuple[Weighed, ...], formula: RuleRow) -> bool:
        standard = {
            herb
            for name in split_list(formula["herbs"])
            if (found := self._rules.resolve(name))
            for herb in found.herbs
        }
        return 2 * len(standard & {item.herb for item in herbs}) >= len(standard)

    def _named(self, word: str) -> list[str]:
        names = self._findings.meant_by(word) or [
            found.finding for found in self._findings.read(word) if not found.denied
        ]
        if not names:
            self._fault(f"{word} is no finding; correct it, or add it to symptoms.csv.")
        return names

    def _herbs(self, cell: str) -> Iterator[Weighed]:
        for item in split_list(re.sub(r"\s+(?=\d)", "", cell)):
            written = _WEIGHED.fullmatch(item)
            if not written or not (found := self._rules.resolve(written[1])):
                self._fault(f"{item} is not a known herb and its grams, such as 柴胡10.")
                continue
            grams = float(written[2]) if written[2] else None
            yield from (
                Weighed(written[1] if len(found.parts) == 1 else part.herb, *part, grams) for part in found.parts
            )

    def _changes(self, cell: str, herbs: tuple[Weighed, ...]) -> Iterator[Change]:
        for text in filter(str.strip, re.split("[;；\n]", cell)):
            if not (found := _CHANGE.fullmatch(text.strip())) or not (found[2] or found[3]):
                self._fault(f"“{text}” is no change; write it as 便溏:去生地黄加白术10.")
                continue
            removed = tuple(item.herb for item in self._herbs(found[2] or ""))
            for herb in set(removed) - {item.herb for item in herbs}:
                self._fault(f"“{text}” takes out {herb}, which is not among its grams.")
            signs = tuple(name for word in split_list(found[1]) for name in self._named(word))
            yield Change(signs, removed, tuple(self._herbs(found[3] or "")))

    def _fault(self, message: str) -> None:
        self.faults.append(RuleFault(self._row.where, message))


def pattern_of(record: Mapping[str, str], herbs: Sequence[Weighed], findings: Findings) -> Pattern | None:
    """A named formula of a corpus as one more pattern, if it tells enough signs."""
    signs, diseases = (
        [one.finding for one in findings.read(record[field]) if not one.denied] for field in ("indication", "disease")
    )
    if len(signs) < LEAST_SIGNS or len(herbs) < 2:
        return None
    opening = record["indication"].partition("。")[0]
    return Pattern(
        disease=record["disease"],
        name=record["pattern"] or (opening if opening.endswith("证") and len(opening) < LONGEST_NAME else ""),
        diseases=tuple(diseases),
        signs=dict.fromkeys(signs, False),
        against=(),
        principle=record["principle"] or record["effect"].rstrip("。"),
        formula=record["name"],
        origin=record["origin"],
        herbs=tuple(herbs),
        changes=(),
        source=f"{record['source']} {record['id']}",
    )


def load_patterns(source: RuleSource = None) -> tuple[Pattern, ...]:
    return _load(open_rulebook(source).part_for(PRACTICE))


@lru_cache(maxsize=2)
def _load(rulebook: Rulebook) -> tuple[Pattern, ...]:
    reader = _RowReader(rulebook)
    patterns = tuple(map(reader.read, rulebook.in_force(PATTERNS)))
    raise_faults(dict.fromkeys(reader.faults))
    return patterns
