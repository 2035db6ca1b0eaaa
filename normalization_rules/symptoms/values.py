"""Ages and measured values, and what a value in some range means: T39.2℃ is a temperature, and a high fever."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from fangji.normalization_rules.compositions.doses import number_of
from fangji.normalization_rules.registry import VALUE_RANGES, VALUE_WORDS
from fangji.normalization_rules.rule_tables import RuleFault, RuleRow, raise_faults
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.spans import Span
from fangji.normalization_rules.symptoms.text import Text
from fangji.normalization_rules.symptoms.wordings import Match, Matcher, folded, wordings


class Unit(NamedTuple):
    """A number between `least` and `most` adds `(number - zero) * factor` to its measure; no other is read."""

    measure: str
    least: float
    most: float
    factor: float = 1
    zero: float = 0


UNITS = {
    "years": Unit("age", 0, 130),
    "months": Unit("age", 0, 48, 1 / 12),
    "weeks": Unit("age", 0, 26, 7 / 365),
    "days": Unit("age", 0, 200, 1 / 365),
    "half-years": Unit("age", 0, 130, zero=-0.5),  # 两岁半
    "half-months": Unit("age", 0, 48, 1 / 12, zero=-0.5),
    "celsius": Unit("temperature", 30, 44),
    "tenths": Unit("temperature", 0, 9, 0.1),  # 39度5
    "fahrenheit": Unit("temperature", 86, 111, 5 / 9, 32),
    "systolic": Unit("systolic", 40, 300),
    "diastolic": Unit("diastolic", 20, 200),
    "pulse": Unit("pulse", 20, 300),
    "breaths": Unit("breaths", 4, 100),
    "oxygen": Unit("oxygen", 40, 100),
    "platelets": Unit("platelets", 0, 2000),  # 10⁹/L
    "platelets-wan": Unit("platelets", 0, 200, 10),  # 万/µL
    "haemoglobin": Unit("haemoglobin", 20, 250),  # g/L
    "haemoglobin-g/dl": Unit("haemoglobin", 2, 19.9, 10),
    "creatinine": Unit("creatinine", 20, 3000),  # µmol/L
    "creatinine-mg/dl": Unit("creatinine", 0.2, 19.9, 88.4),
    "glucose": Unit("glucose", 0.5, 39.9),  # mmol/L
    "glucose-mg/dl": Unit("glucose", 10, 1500, 1 / 18),
    "potassium": Unit("potassium", 1, 10),  # mmol/L
    "pregnancy-days": Unit("pregnancy weeks", 0, 300, 1 / 7),
    "pregnancy-weeks": Unit("pregnancy weeks", 1, 44),
    "pregnancy-months": Unit("pregnancy weeks", 0.5, 10, 30 / 7),
    "nothing": Unit("", 0, inf),  # keeps a number from being read: 气温38度
}
MEASURES = tuple(dict.fromkeys(unit.measure for unit in UNITS.values() if unit.measure))


class Range(NamedTuple):
    measure: str
    least: float
    below: float
    means: str


class Values:
    def __init__(self, rulebook: Rulebook) -> None:
        entries = [(word, units) for row in rulebook.rows(VALUE_WORDS) for word, units in _entries(row)]
        self._units, self._matcher = [units for _, units in entries], Matcher([word for word, _ in entries], exact=True)
        self.ranges = list(map(_range, rulebook.in_force(VALUE_RANGES)))

    def find(self, text: Text) -> Iterator[Span]:
        """Of the wordings that overlap, the one with most numbers counts, and then the longest."""
        matches = self._matcher.find(text.plain, text.spaces)
        taken: set[int] = set()
        for match in sorted(matches, key=lambda match: (-len(match.numbers), -_own_length(match), match.end)):
            places = set(range(match.start, match.end)).difference(*(range(*gap) for gap in match.gaps))
            if taken.isdisjoint(places) and (measured := self._measured(match)):
                taken |= places
                for measure, value in measured.items():
                    yield Span(match.start, match.end, measure, "value", match.gaps, round(value, 3))

    def meanings(self, measure: str, value: float) -> list[str]:
        return [one.means for one in self.ranges if one.measure == measure and one.least <= value < one.below]

    def _measured(self, match: Match) -> dict[str, float]:
        measured: dict[str, float] = {}
        for written, unit in zip(match.numbers, self._units[match.wording], strict=True):
            number = _number(written)
            if not unit.least <= number <= unit.most:
                return {}
            measured[unit.measure] = measured.get(unit.measure, 0) + (number - unit.zero) * unit.factor
        return measured


def _own_length(match: Match) -> int:
    return match.end - match.start - sum(end - start for start, end in match.gaps)


def _number(written: str) -> float:
    whole, _, tenths = written.partition("点")
    return number_of(whole) + (number_of(tenths) / 10 if tenths else 0)


def _entries(row: RuleRow) -> Iterator[tuple[str, list[Unit]]]:
    names = [name for name in row["units"].lower().replace("，", "、").replace(",", "、").split("、") if name.strip()]
    if unknown := [name for name in map(str.strip, names) if name not in UNITS]:
        raise_faults([RuleFault(row.where, f"{unknown[0]} is no unit: write one of {', '.join(UNITS)}.")])
    for word in wordings(row):
        if word.count("#") != len(names):
            raise_faults([RuleFault(row.where, f"{word} needs one # for each of its {len(names)} units.")])
        yield folded(word), [UNITS[name.strip()] for name in names]


def _range(row: RuleRow) -> Range:
    if row["measure"] not in MEASURES:
        raise_faults([RuleFault(row.where, f"{row['measure']} is no measure: write one of {', '.join(MEASURES)}.")])
    try:
        least, below = float(row["from"] or -inf), float(row["below"] or inf)
    except ValueError:
        least = below = 0
    if not least < below:
        raise_faults([RuleFault(row.where, "`from` and `below` are plain numbers, the smaller first, or empty.")])
    return Range(row["measure"], least, below, row["means"])
