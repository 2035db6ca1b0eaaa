"""From findings, and a model's herb probabilities, to the patterns that fit best and their changed formulas."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log, log1p, sqrt
from statistics import median
from typing import NamedTuple

from fangji.clinic.patterns import Pattern, Weighed
from fangji.normalization_rules.symptoms.findings import Finding, Findings

CHIEF_WEIGHT = 2.0
KIND_WEIGHTS = {"tongue": 0.7, "pulse": 0.6, "circumstance": 0.8}
CONSIDERED = 120
LIKELY, MOST_ADDED = 0.3, 4  # herbs that the model adds
LEAST_EXPLAINED = 0.2  # of the findings' weight, or the formula does not fit


class Features(NamedTuple):
    explained: float  # the share of the patient's findings that the pattern has
    likeness: float  # the cosine of the two
    chief: float  # the share of its chief signs that are present
    disease: float
    named: float  # the text names this very pattern
    against: float
    herbs: float  # the F1 that the model expects of its herbs
    tabled: float  # it is from the table of patterns, and not from the corpus
    witnesses: float  # how many rows have its formula


# `benchmarks/practice.py fit` prints these, from the training passages.
WEIGHTS = Features(3.6, 4.4, 1.0, 0.7, 1.7, -1.5, 6.0, 0.4, 0.4)


@dataclass(frozen=True)
class Match:
    pattern: Pattern
    features: Features
    supporting: tuple[str, ...]
    opposing: tuple[str, ...]

    @property
    def score(self) -> float:
        return sum(weight * value for weight, value in zip(WEIGHTS, self.features, strict=True))


class Changed(NamedTuple):
    herb: Weighed
    sign: str  # "" where the model asks for it


class Differentiation:
    def __init__(self, findings: Findings, table: Sequence[Pattern], library: Sequence[Pattern] = ()) -> None:
        self._findings, self._tabled, self._patterns = findings, len(table), [*table, *library]
        closure = {name: findings.with_implied([name]) for name in findings.kinds}
        self._signs = [
            {broad for name in (*p.signs, *p.diseases) for broad in closure.get(name, ())} for p in self._patterns
        ]
        counts = Counter(name for signs in self._signs for name in signs)
        self._weights = {
            name: KIND_WEIGHTS.get(kind, 1.0) * log((len(self._patterns) + 10) / (counts[name] + 5))
            for name, kind in findings.kinds.items()
        }
        self._having: defaultdict[str, list[int]] = defaultdict(list)
        for number, signs in enumerate(self._signs):
            for name in signs:
                self._having[name].append(number)
        self._norms = [sqrt(sum(self._weights[name] ** 2 for name in signs)) for signs in self._signs]
        self._witnesses = Counter(pattern.formula for pattern in self._patterns)
        grams: defaultdict[str, list[float]] = defaultdict(list)
        for item in (item for pattern in table for item in pattern.herbs):
            grams[item.herb] += [item.grams] if item.grams else []
        self.usual_grams = {herb: median(found) for herb, found in grams.items() if found}

    def rank(self, found: Sequence[Finding], chances: Mapping[str, float], text: str = "") -> list[Match]:
        """Those that fit, best first, with each formula once."""
        best: dict[frozenset[str] | str, Match] = {}
        for match in sorted(self.matches(found, chances, text), key=lambda match: -match.score):
            keys = match.pattern.formula, frozenset(item.herb for item in match.pattern.herbs)
            if match.features.explained >= LEAST_EXPLAINED and not any(key in best for key in keys):
                best |= dict.fromkeys(keys, match)
        return [match for key, match in best.items() if isinstance(key, str)]

    def matches(self, found: Sequence[Finding], chances: Mapping[str, float], text: str = "") -> Iterator[Match]:
        present, denied = self._present(found), {one.finding for one in found if one.denied}
        weights = {name: self._weights[name] for name in present}
        overlap: defaultdict[int, float] = defaultdict(float)
        for name, weight in weights.items():
            for number in self._having.get(name, ()):
                overlap[number] += weight**2
        total, norm = sum(weights.values()), sqrt(sum(weight**2 for weight in weights.values()))
        contradicted = (
            denied | {other for name in present for other in self._findings.opposes.get(name, ())}
        ) - present
        for number in sorted(overlap, key=lambda number: (-overlap[number] / sqrt(self._norms[number]), number))[
            :CONSIDERED
        ]:
            pattern, shared = self._patterns[number], self._signs[number] & present
            chief = [name for name, is_chief in pattern.signs.items() if is_chief]
            opposing = [name for name in pattern.against if name in present]
            lacking = [name for name in pattern.signs if name in contradicted]
            herbs = {item.herb for item in pattern.herbs}
            features = Features(
                explained=sum(weights[name] for name in shared) / total,
                likeness=overlap[number] / norm / self._norms[number],
                chief=sum(name in present for name in chief) / len(chief) if chief else 0,
                disease=float(not present.isdisjoint(pattern.diseases)),
                named=float(len(pattern.name) > 3 and pattern.name.removesuffix("证") in text),
                against=log1p(len(opposing) + sum(CHIEF_WEIGHT if name in chief else 1 for name in lacking)),
                herbs=2 * sum(chances.get(herb, 0) for herb in herbs) / (len(herbs) + sum(chances.values())),
                tabled=float(number < self._tabled),
                witnesses=log(self._witnesses[pattern.formula]),
            )
            stated = [one for one in found if not one.denied]
            supporting = [one.finding for one in stated if self._findings.with_implied([one.finding]) & shared]
            opposing += [one.finding for one in stated if self._findings.opposes.get(one.finding, set()) & set(lacking)]
            opposing += [one.words for one in found if one.denied and one.finding in lacking]
            yield Match(pattern, features, tuple(supporting), tuple(dict.fromkeys(opposing)))

    def changes(
        self, pattern: Pattern, found: Sequence[Finding], chances: Mapping[str, float]
    ) -> tuple[list[Changed], list[Changed]]:
        """The herbs to add, and those to take out."""
        present, own = self._present(found), {item.herb: item for item in pattern.herbs}
        added: dict[str, Changed] = {}
        removed: dict[str, Changed] = {}
        for change in pattern.changes:
            if sign := next((name for name in change.signs if name in present), ""):
                added = {item.herb: Changed(item, sign) for item in change.added if item.herb not in own} | added
                removed |= {herb: Changed(own[herb], sign) for herb in change.removed if herb != pattern.herbs[0].herb}
        held = {*own, *added}
        likely = [
            herb
            for herb in sorted(chances, key=lambda herb: -chances[herb])
            if chances[herb] >= LIKELY and herb not in held
        ]
        added |= {herb: Changed(Weighed(herb, herb, "", None), "") for herb in likely[:MOST_ADDED]}
        return list(added.values()), list(removed.values())

    def telling_sign(self, first: Pattern, second: Pattern, found: Iterable[Finding]) -> tuple[str, Pattern] | None:
        """The finding, not yet asked about, that would best tell the two apart, and the one that it speaks for."""
        known = self._findings.with_implied(one.finding for one in found)

        def worth(name: str, own: Pattern, other: Pattern) -> float:
            rules_out = name in other.against or not self._findings.opposes.get(name, set()).isdisjoint(other.signs)
            return self._weights[name] * (1 + own.signs[name] + rules_out)

        options = [
            (worth(name, own, other), name, own)
            for own, other in ((first, second), (second, first))
            for name in own.signs
            if name not in known
            and name not in other.signs
            and self._findings.kinds[name] not in ("disease", "pattern")
        ]
        return max(options, key=lambda option: option[:2])[1:] if options else None

    def _present(self, found: Iterable[Finding]) -> set[str]:
        return self._findings.with_implied(one.finding for one in found if not one.denied)
