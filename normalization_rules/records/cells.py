"""What one cell of a table is, by its content: an herb, a list of them, a dose, a mark or other text.

The normalizer tells the herbs and the doses, and `table_words.csv` has the marks and the words of headers.
"""

import re
from collections import defaultdict
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.records.boilerplate import any_of
from fangji.normalization_rules.registry import LAYOUTS, TABLE_WORDS
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.normalization_rules.symptoms.findings import load_findings

OPENING = 400  # characters of a cell, which are enough to tell what it is
LONGEST_WORD = 16  # characters of a mark, a unit, a dose or a formula's name
NUMBER = re.compile(r"\d+(?:[.,．]\d+)?(?:[eE][+-]?\d{1,2})?")
_ZERO = re.compile(r"[0０]+(?:[.,．][0０]*)?(?:[eE][+-]?\d+|[g克])?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = f"(?P<month>{'|'.join(_MONTHS)})"
_DATES = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?(?:[ t]\d\d?:.*)?",
        r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})(?:[ t]\d\d?:.*)?",
        r"(?P<month>\d\d?)月(?P<day>\d\d?)日",
        rf"(?P<day>\d\d?)-{_MONTH_NAME}",
        rf"{_MONTH_NAME}-(?P<day>\d\d)",
    )
]
_TOKEN = re.compile(r"[a-z]+|[^\W\d_]")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ANY_HERB = "甘草"  # the normalizer reads a dose only after a name


class Kind(Enum):
    EMPTY = auto()
    HERB = auto()  # one, perhaps with its dose
    HERBS = auto()
    FORMULA = auto()  # a formula's name, perhaps with changes
    NUMBER = auto()
    DOSE = auto()  # more than a bare number: 10g, 6-9, 三钱, 适量
    UNIT = auto()
    DATE = auto()
    TEXT = auto()


class Cell(NamedTuple):
    kind: Kind
    herbs: frozenset[str] = frozenset()
    has_doses: bool = False


class Date(NamedTuple):
    year: int  # 0 if the cell has none
    month: int
    day: int


def date_in(text: str) -> Date | None:
    """As spreadsheets write one: 2024-06-09 00:00:00, 6月9日, 9-Jun."""
    for pattern in _DATES:
        if found := pattern.fullmatch(text.lower()):
            month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.index(found["month"]) + 1
            return Date(int(found.groupdict().get("year", 0)), month, int(found["day"]))
    return None


class Cells:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook, self.names = rulebook, load_rules(rulebook)
        self._words: defaultdict[str, set[str]] = defaultdict(set)  # by kind
        self._head_words: list[tuple[str, str]] = []
        for row in rulebook.in_force(TABLE_WORDS, self.names.fold):
            self._words[row["kind"]].add(self.names.fold(row["word"]))
            if row["kind"].startswith("heads-"):
                self._head_words.append((self._tokens(row["word"]), row["kind"].removeprefix("heads-")))
        self._units = self._words["unit"] | {self.names.fold(row["unit"]) for row in self.names.tables["units"]}
        self._total = re.compile(rf"(?:{any_of(self._words['total'])})(?:[\W\d].*)?")

    def read(self, text: str) -> Cell:
        if not text:
            return Cell(Kind.EMPTY)
        if NUMBER.fullmatch(text):
            return Cell(Kind.NUMBER)
        if date_in(text):
            return Cell(Kind.DATE)
        if self.is_unit(text):
            return Cell(Kind.UNIT)
        items = parse_composition(text[:OPENING], self.names).ingredients
        herbs = frozenset(item.herb for item in items if item.herb and item.role in ("herb", "food"))
        if items and items[0].via_formula:
            return Cell(Kind.FORMULA, herbs)
        entries, known = {item.raw for item in items}, {item.raw for item in items if item.herb}
        dosed = sum(bool(item.herb and item.dose) for item in items)
        if herbs and (2 * len(known) >= len(entries) or dosed >= 3):
            return Cell(Kind.HERB if len(entries) == 1 else Kind.HERBS, herbs, bool(dosed))
        if len(text) > LONGEST_WORD:
            return Cell(Kind.TEXT)
        if self.names.fold(text).endswith(tuple(self._words["formula-end"])) and len(text) > 1:
            return Cell(Kind.FORMULA)
        after_herb = parse_composition(f"{_ANY_HERB} {text}", self.names).ingredients
        return Cell(Kind.DOSE if len(after_herb) == 1 and after_herb[0].dose else Kind.TEXT)

    def is_word(self, kind: str, text: str) -> bool:
        """Whether the whole text is a word of this kind in `table_words.csv`."""
        return len(text) <= LONGEST_WORD and self.names.fold(text) in self._words[kind]

    def is_absent(self, text: str) -> bool:
        """Whether a cell says that there is no herb or dose here."""
        return not text or self.is_word("absent", text) or bool(_ZERO.fullmatch(text))

    def is_unit(self, text: str) -> bool:
        return len(text) <= LONGEST_WORD and self.names.fold(text) in self._units

    def opens_totals(self, text: str) -> bool:
        """合计, and 合计：120例."""
        return len(text) <= LONGEST_WORD and bool(self._total.fullmatch(self.names.fold(text)))

    def heads(self, header: str) -> str:
        """What a header says of its column, such as `dose`, or "". The last word counts: 剂量单位 heads units."""
        if self.is_word("part", header):
            return "part"
        tokens = self._tokens(header[:OPENING])
        found = [(tokens.rfind(word) + len(word), len(word), kind) for word, kind in self._head_words if word in tokens]
        return max(found)[2] if found else ""

    def unit_in(self, header: str) -> str:
        """g, of 剂量(g) or dose_g."""
        last = re.findall(r"[^\W\d_]+", header)[1:][-1:]
        return next(filter(self.is_unit, last), "")

    def herb_in(self, header: str) -> str:
        """The name that heads a column of a matrix, as in 柴胡, 柴胡(g), herb_柴胡 or 柴胡.1; or ""."""
        for name in (header, *re.split(r"[_./:：=]", header)):
            cell = self.read(name.strip())
            if cell.kind is Kind.HERB and not cell.has_doses:
                return name.strip()
        return ""

    def count_symptoms(self, text: str) -> int:
        findings = load_findings(self._rulebook)
        return sum(findings.kinds.get(found.finding) == "symptom" for found in findings.read(text[:OPENING]))

    def is_finding(self, text: str) -> bool:
        return bool(load_findings(self._rulebook).meant_by(text))

    def _tokens(self, text: str) -> str:
        """Each Latin word and each Chinese character between spaces, so that `id` is not found in `acid`."""
        return f" {' '.join(_TOKEN.findall(self.names.script.align(_CAMEL_CASE.sub(' ', text))))} "


def load_cells(source: RuleSource = None) -> Cells:
    return _load(open_rulebook(source).part_for(LAYOUTS))


@lru_cache(maxsize=2)
def _load(rulebook: Rulebook) -> Cells:
    return Cells(rulebook)
