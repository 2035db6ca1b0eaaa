"""From a case's findings, and a model's scores for herbs, to the patterns that fit best, each with a calibrated fit.

A pattern's score is a weighted sum of `Features`. Its fit is the chance that a physician would accept its formula: a
logistic regression on how far it leads the others, and on how much there was to go by.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import exp, log, log1p, sqrt
from typing import NamedTuple

from fangji.clinic.case import Case
from fangji.clinic.heat import Heat
from fangji.clinic.patterns import Pattern
from fangji.clinic.person import AFTER_BIRTH, CHILDHOOD, OLD_AGE, PREGNANCY
from fangji.clinic.reading import CaseReader
from fangji.normalization_rules.symptoms.spans import Status

CHIEF_WEIGHT = 2.0
KIND_WEIGHTS = {"tongue": 0.7, "pulse": 0.6, "circumstance": 0.8}
CONSIDERED = 200
WHO = (PREGNANCY, AFTER_BIRTH, CHILDHOOD, OLD_AGE)  # findings that tell who the patient is, and are no signs
COMPLAINTS = ("symptom", "disease")  # the kinds of finding that a patient comes for


class Features(NamedTuple):
    explained: float  # the share of the patient's findings that the pattern has
    likeness: float  # the cosine of the two
    shared: float  # how many they are, on a logarithmic scale
    chief: float  # the share of its chief signs that are present
    complaint: float  # it has the first complaint of the text
    disease: float  # the case has its disease, or that disease's chief sign
    disease_absent: float
    named: float  # the text names this very pattern
    against: float
    heat: float  # how far its herbs warm or cool as those of the patterns with such findings do
    herbs: float  # the F1 that the model expects of its herbs
    tabled: float  # it is from the table of patterns, and not from the corpus
    witnesses: float  # how many rows have its formula
    standing: float  # how readily physicians reach for it
    by_formula: float  # the share of the findings that any row of its formula has


class FitTerms(NamedTuple):
    constant: float
    lead: float  # the log odds of its share among all formulas
    likeness: float
    shared: float
    standing: float
    chief: float
    told: float  # how many findings the case has, on a logarithmic scale


# `benchmarks/ranking.py` prints both.
WEIGHTS = Features(
    explained=3.9,
    likeness=1.5,
    shared=3.4,
    chief=1.6,
    complaint=0.8,
    disease=0.7,
    disease_absent=-0.2,
    named=1.8,
    against=-0.9,
    heat=0.4,
    herbs=3.8,
    tabled=2.3,
    witnesses=-0.6,
    standing=0.6,
    by_formula=3.7,
)
FIT_WEIGHTS = FitTerms(constant=-0.53, lead=0.93, likeness=-0.76, shared=1.0, standing=0.22, chief=0.12, told=-0.29)


@dataclass(frozen=True)
class Match:
    pattern: Pattern
    features: Features
    supporting: tuple[str, ...]
    opposing: tuple[str, ...]
    heat: float
    signs: frozenset[str]  # with all that they imply
    share: float = 0  # of the belief in all formulas
    told: int = 0  # the case's findings that are signs

    @cached_property
    def score(self) -> float:
        return sum(weight * value for weight, value in zip(WEIGHTS, self.features, strict=True))

    @property
    def fit_terms(self) -> FitTerms:
        share, features = min(max(self.share, 1e-6), 0.999), self.features
        return FitTerms(
            1,
            log(share / (1 - share)),
            features.likeness,
            features.shared,
            features.standing,
            features.chief,
            log1p(self.told),
        )

    @property
    def fit(self) -> float:
        return 1 / (1 + exp(-sum(weight * value for weight, value in zip(FIT_WEIGHTS, self.fit_terms, strict=True))))


class Ranking:
    def __init__(self, cases: CaseReader, heat: Heat, table: Sequence[Pattern], library: Sequence[Pattern]) -> None:
        self._findings = findings = cases.findings
        self._tabled, self._patterns = len(table), [*table, *library]
        self._broader = closure = {name: findings.with_implied([name]) for name in findings.kinds}
        self._signs = [
            frozenset(broad for name in (*one.signs, *one.diseases) for broad in closure.get(name, ()))
            for one in self._patterns
        ]
        self._having: defaultdict[str, list[int]] = defaultdict(list)
        for number, signs in enumerate(self._signs):
            for name in signs:
                self._having[name].append(number)
        self._weights = {
            name: KIND_WEIGHTS.get(kind, 1.0) * log((len(self._patterns) + 10) / (len(self._having[name]) + 5))
            for name, kind in findings.kinds.items()
        }
        self._norms = [sqrt(sum(self._weights[name] ** 2 for name in signs)) for signs in self._signs]
        self._witnesses = Counter(pattern.formula for pattern in self._patterns)
        self._standings = {pattern.formula: pattern.standing for pattern in table}
        self._by_formula: defaultdict[str, set[str]] = defaultdict(set)
        for pattern, signs in zip(self._patterns, self._signs, strict=True):
            self._by_formula[pattern.formula] |= signs
        self._heats = [heat.of_formula(pattern.herbs) for pattern in self._patterns]
        # A finding is as hot as the formulas that are given for it. Three imagined neutral ones temper a rare finding.
        self._sign_heats = {
            name: sum(self._heats[number] for number in numbers) / (len(numbers) + 3)
            for name, numbers in self._having.items()
        }
        self._sex_of = cache(lambda disease: cases.read(disease).patient.sex)

    def rank(self, case: Case, scores: Mapping[str, float]) -> list[Match]:
        """Best first, with each formula once."""
        best: dict[frozenset[str] | str, Match] = {}
        for match in sorted(self.matches(case, scores), key=lambda match: -match.score):
            keys = match.pattern.formula, frozenset(item.herb for item in match.pattern.herbs)
            if not any(key in best for key in keys):
                best |= dict.fromkeys(keys, match)
        return with_shares([match for key, match in best.items() if isinstance(key, str)])

    def possible(self, case: Case) -> list[frozenset[str]]:
        """The signs of each pattern of the table that this patient could have."""
        numbers = range(self._tabled)
        return [self._signs[number] for number in numbers if self._can_have(self._patterns[number], case, set())]

    def matches(self, case: Case, scores: Mapping[str, float]) -> Iterator[Match]:
        findings, words = self._findings, {one.finding: one.words for one in case.present}
        stated, expected = list(words), sum(scores.values())
        present = findings.with_implied(stated)
        weights = {name: self._weights[name] for name in sorted(present)}
        overlap: defaultdict[int, float] = defaultdict(float)
        for name, weight in weights.items():
            for number in self._having[name]:
                overlap[number] += weight**2
        total, norm = sum(weights.values()), sqrt(sum(weight**2 for weight in weights.values()))
        denied = {one.finding: one.words for one in case.findings if one.status is Status.DENIED}
        contradicted = {*denied, *(other for name in present for other in findings.opposes.get(name, ()))} - present
        complaint = next((name for name in stated if findings.kinds[name] in COMPLAINTS), "")
        heat = sum(self._sign_heats.get(name, 0) for name in stated) / sqrt(len(stated) or 1)
        told = self._count_signs(case)
        likeliest = sorted(overlap, key=lambda number: (-overlap[number] / sqrt(self._norms[number]), number))
        for number in likeliest[:CONSIDERED]:
            pattern, shared = self._patterns[number], self._signs[number] & present
            if not self._can_have(pattern, case, present):
                continue
            chief = [name for name, is_chief in pattern.signs.items() if is_chief]
            opposing = [name for name in pattern.against if name in present]
            lacking = [name for name in pattern.signs if name in contradicted]
            supporting = [name for name in stated if not shared.isdisjoint(self._broader[name])]
            herbs = {item.herb for item in pattern.herbs}
            has_disease = not present.isdisjoint((*pattern.diseases, *pattern.disease_signs))
            features = Features(
                explained=sum(weights[name] for name in sorted(shared)) / total,
                likeness=overlap[number] / norm / self._norms[number],
                shared=log1p(len({words[name] for name in supporting})),
                chief=sum(name in present for name in chief) / len(chief) if chief else 0,
                complaint=float(complaint in supporting),
                disease=float(has_disease),
                disease_absent=float(bool(pattern.disease_signs) and not has_disease),
                named=float(len(pattern.name) > 3 and pattern.name.removesuffix("证") in case.reading.text.plain),
                against=log1p(len(opposing) + sum(CHIEF_WEIGHT if name in chief else 1 for name in lacking)),
                heat=heat * self._heats[number],
                herbs=2 * sum(scores.get(herb, 0) for herb in sorted(herbs)) / (len(herbs) + expected),
                tabled=float(number < self._tabled),
                witnesses=log(self._witnesses[pattern.formula]),
                standing=self._standings.get(pattern.formula, 0),
                by_formula=sum(weights[name] for name in sorted(self._by_formula[pattern.formula] & present)) / total,
            )
            opposing += [name for name in stated if not findings.opposes.get(name, set()).isdisjoint(lacking)]
            opposing += [words for name, words in denied.items() if name in lacking]
            against = tuple(dict.fromkeys(opposing))
            yield Match(
                pattern, features, tuple(supporting), against, self._heats[number], self._signs[number], 0, told
            )

    def _count_signs(self, case: Case) -> int:
        """How much there is to go by. 怕冷 is two findings and one sign, and 脉弦细 is two of each."""
        kinds = self._findings.kinds
        signs = [one for one in case.present if kinds[one.finding] != "disease" and one.finding not in WHO]
        if all(kinds[one.finding] not in COMPLAINTS for one in case.present):
            return 0
        return len({one.finding if kinds[one.finding] in ("tongue", "pulse") else one.words for one in signs})

    def _can_have(self, pattern: Pattern, case: Case, present: set[str]) -> bool:
        patient = case.patient
        if pattern.only == "pregnant":
            return patient.is_treated_as_pregnant
        if pattern.only == "after-birth":
            return AFTER_BIRTH in present
        if pattern.only == "child":
            return patient.child or patient.age is None
        sex = pattern.only or (self._sex_of(pattern.disease) if patient.sex != "unknown" else "unknown")
        return "unknown" in (sex, patient.sex) or sex == patient.sex


def with_shares(matches: Sequence[Match]) -> list[Match]:
    """The same, with a softmax over their scores. The best comes first."""
    odds = [exp(match.score - matches[0].score) for match in matches]
    total = sum(odds)
    return [replace(match, share=odd / total) for match, odd in zip(matches, odds, strict=True)]
