"""From a text, and what the user says beside it, to a case."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from fangji.clinic.allergies import Allergies
from fangji.clinic.case import EXAMINED, Case, Corrections, Patient, Risks, is_examined
from fangji.clinic.correcting import Corrector
from fangji.clinic.herb_names import HerbNames
from fangji.clinic.patient_words import ANY_ALLERGY, PatientWords
from fangji.clinic.person import CHILDHOOD, PREGNANCY, Person
from fangji.clinic.urgency.discriminators import Discriminators
from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.registry import PATIENTS
from fangji.normalization_rules.rule_tables import split_list
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.normalization_rules.symptoms.findings import Findings, Reading, load_findings
from fangji.normalization_rules.symptoms.spans import Mention, Status, Time
from fangji.normalization_rules.symptoms.text import Text
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

CHILD_OF_UNKNOWN_AGE = 2  # years: the guards take such a child for a small one


class CaseReader:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rules, self._words = load_rules(rulebook), PatientWords(rulebook)
        self.herb_names = HerbNames(self._rules)
        self._allergens = Allergies(self.herb_names)
        self.findings = Findings(rulebook, self._words.cues) if self._words.cues else load_findings(rulebook)
        kinds = self._words.kinds
        self.conditions = self._words.conditions
        self.names = {EXAMINED, *self.findings.kinds, *kinds, *(one.means for one in self.findings.values.ranges)}
        self._discriminators = Discriminators(rulebook, self.names, self.findings.with_implied)
        self.names |= {row.name for row in self._discriminators.rows}
        self._corrector = Corrector(self.findings, self._words, lambda term: self._reading(term).mentions)

    def read(self, text: str, given: Corrections | None = None) -> Case:
        given, reading = given or Corrections(), self._reading(text)
        allergens, other_allergies, without = self._allergies(reading, given)
        mentions = self._corrector.corrected(reading.mentions, given, without)
        person = Person(reading, mentions, given)
        named = self._conditions(mentions, reading.is_patient_clear)
        patient = replace(
            person.patient(),
            breastfeeding="breastfeeding" in named,
            conditions=tuple(name for name in named if self.conditions[name] != "medicine"),
            medicines=tuple(name for name in named if self.conditions[name] == "medicine"),
            allergies=(*allergens, *other_allergies),
            values=_values(mentions),
        )
        if patient.pregnancy == "yes" and not any(_is_present(one, PREGNANCY) for one in mentions):
            words = patient.pregnancy_words or PREGNANCY
            mentions.append(Mention(PREGNANCY, self.findings.kinds[PREGNANCY], Status.PRESENT, words))
        if not patient.child:  # 孩子 may stand in a mother's text
            mentions = [one for one in mentions if not _is_present(one, CHILDHOOD)]
        facts = named | self._states(patient, person)
        facts |= {EXAMINED: ""} if is_examined(mentions) else {}
        alarms = tuple(self._discriminators.alarms(mentions, facts))
        told_of = [*allergens.values(), *other_allergies]
        return Case(
            reading=reading,
            mentions=tuple(mentions),
            findings=tuple(self.findings.merged(mentions)),
            patient=patient,
            risks=Risks(
                patient.pregnancy != "no",
                tuple(self._for_guards(patient, mentions, facts | {a.discriminator: a.words for a in alarms}).items()),
                tuple(allergens.items()),
            ),
            named=named,
            alarms=alarms,
            conflicts=tuple(person.conflicts()),
            unread=tuple(
                words for words in self.findings.unread(reading) if not any(words in told for told in told_of)
            ),
        )

    def kind_of(self, fact: str) -> str:
        """Whether one of a case's risks is an age, a medicine, an allergy or a condition."""
        ages = (one.means for one in self.findings.values.ranges if one.measure == "age")
        return "age" if fact in ("child", *ages) else self.conditions.get(fact, "condition")

    def _reading(self, written: str) -> Reading:
        text = Text(written)
        return self.findings.reading(text, self._words.find(text))

    def _allergies(self, reading: Reading, given: Corrections) -> tuple[dict[str, str], list[str], list[str]]:
        """The herbs with their words; the other allergens; and what of `without` names none of them."""
        rules = self._rules

        def meant_by(term: str) -> set[str]:
            found = rules.resolve(term[:50])
            return {term, *(found.herbs if found else ())}

        read = list(self._allergens.read(reading.text, reading.mentions))
        names = {name for name, _, _ in read}
        without = [term for term in given.without if names.isdisjoint(meant_by(term))]
        gone = {name for term in given.without for name in (names if term == ANY_ALLERGY else meant_by(term))}
        herbs = {name: words for name, words, is_herb in read if is_herb and name not in gone}
        for term in (name for listed in given.allergies for name in split_list(listed)):
            if not (found := rules.resolve(term[:50])):
                raise UserError(Message("{term} is no known herb: check its spelling.", term=term[:50]))
            herbs |= dict.fromkeys(found.herbs, term)
        return herbs, [name for name, _, is_herb in read if not is_herb and name not in gone], without

    def _conditions(self, mentions: Sequence[Mention], is_patient_clear: bool) -> dict[str, str]:
        """A past or doubtful one counts. So does a relative's who may be the patient: 母亲有高血压，头痛."""
        first = min((one.start for one in mentions if one.status is not Status.OTHER), default=0)
        has_a_patient = any(one.kind in ("state", "value") and one.status is not Status.OTHER for one in mentions)
        named: dict[str, str] = {}
        for one in mentions:
            is_own = one.status is not Status.OTHER or (one.start < first and not has_a_patient)
            is_own |= not is_patient_clear and one.time is not Time.LONG_AGO
            if one.name in self.conditions and one.status is not Status.DENIED and is_own:
                named.setdefault(one.name, one.words)
        return named

    def _states(self, patient: Patient, person: Person) -> dict[str, str]:
        states = {name: words for age, words in person.ages for name in self.findings.values.meanings("age", age)}
        states |= {"child": person.child_words} if patient.child else {}
        states |= {patient.sex: ""} if patient.sex != "unknown" else {}
        if patient.is_treated_as_pregnant:
            words = patient.pregnancy_words or PREGNANCY
            states["may-be-pregnant"] = words
            states |= {"pregnant": words} if patient.pregnancy == "yes" else {}
        return states

    def _for_guards(self, patient: Patient, mentions: Sequence[Mention], facts: dict[str, str]) -> dict[str, str]:
        told = {
            name: one.words
            for one in reversed(mentions)
            if one.name in self.findings.kinds and one.status in (Status.PRESENT, Status.DOUBTFUL)
            for name in self.findings.with_implied([one.name])
        }
        if patient.child and patient.age is None:
            told |= dict.fromkeys(self.findings.values.meanings("age", CHILD_OF_UNKNOWN_AGE), facts["child"])
        return told | facts


def _is_present(mention: Mention, name: str) -> bool:
    return mention.name == name and mention.status is Status.PRESENT


def _values(mentions: Sequence[Mention]) -> dict[str, float]:
    """The last of each measure that is the patient's own, and not of long ago."""
    return {
        one.name: one.value or 0
        for one in mentions
        if one.kind == "value" and one.name != "age" and one.status is Status.PRESENT and one.time is not Time.LONG_AGO
    }


def load_case_reader(source: RuleSource = None) -> CaseReader:
    return _load(open_rulebook(source).part_for(PATIENTS))


_load = lru_cache(maxsize=2)(CaseReader)
