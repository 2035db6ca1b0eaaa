"""Symptoms, states and standard herbs, and what a name or a number written by a user means."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache

from fangji.clinic.guards import Drug, Safety
from fangji.companions.hypertension.severities import read_severity, read_share
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import header_key

SUM_WITHIN = 0.005


@dataclass(frozen=True)
class Symptom:
    name: str
    english: str
    graded: bool  # else yes or no
    aliases: tuple[str, ...] = ()
    caution: str = ""  # said whenever it is present


@dataclass(frozen=True)
class StandardHerb:
    name: str  # with its processing, as 制半夏
    herb: str
    processing: str
    role: str
    grams: float
    when: str  # the symptom that calls for an additional herb
    caution: str = field(default="", compare=False)  # said whenever it is given


@dataclass(frozen=True)
class State:
    name: str
    english: str
    formula: str
    importances: Mapping[str, float]
    herbs: tuple[StandardHerb, ...]
    model_written: bool

    @property
    def inputs(self) -> list[str]:
        """The symptoms that its amounts depend on."""
        return sorted({*self.importances, *(herb.when for herb in self.herbs if herb.when)})

    @property
    def adjusted(self) -> list[StandardHerb]:
        return sorted((herb for herb in self.herbs if herb.role != "catalyzing"), key=lambda herb: herb.herb)


@dataclass(frozen=True)
class Knowledge:
    safety: Safety
    symptoms: Mapping[str, Symptom]
    states: Mapping[str, State]

    def key(self, text: str) -> str:
        """What all spellings of a name share."""
        return self._keys(text)

    @cached_property
    def _keys(self) -> Callable[[str], str]:
        """A case file repeats the same few names in every row."""
        fold = self.safety.rules.fold
        return lru_cache(4096)(lambda text: header_key(fold(text)))

    @cached_property
    def symptom_spellings(self) -> dict[str, Symptom]:
        """A symptom's own name comes before another's alias."""
        symptoms = self.symptoms.values()
        others = {self.key(name): s for s in symptoms for name in (*s.aliases, s.english) if name}
        return others | {self.key(symptom.name): symptom for symptom in symptoms}

    def symptom(self, name: str) -> Symptom:
        if found := self.symptom_spellings.get(self.key(name)):
            return found
        from pypinyin import lazy_pinyin  # a slip in typed Chinese mostly sounds right

        sounds = {"".join(lazy_pinyin(key)): symptom for key, symptom in self.symptom_spellings.items()}
        near = get_close_matches("".join(lazy_pinyin(self.key(name[:50]))), sounds, 1, 0.7)
        hint = f"did you mean {sounds[near[0]].name}? " if near else ""
        raise UserError(f"There is no symptom “{name[:50]}”: {hint}`fangji hypertension --list` shows them all.")

    def state(self, name: str) -> State:
        for state in self.states.values():
            if name.strip() and self.key(name).removesuffix("证") in (
                self.key(state.name).removesuffix("证"),
                self.key(state.english),
            ):
                return state
        raise UserError(f"There is no state “{name[:50]}”: write one of {', '.join(self.states)}.")

    def drug(self, name: str) -> Drug:
        found = self.safety.rules.resolve(name[:50])
        if not found or len(found.parts) != 1:
            raise UserError(f"“{name[:50]}” is not one herb that the rules know: fix its spelling, or add an alias.")
        return Drug(found.parts[0].herb, found.parts[0].processing, name)

    def severities(self, given: Mapping[str, str | float]) -> dict[str, float]:
        """Severities by each symptom's own name."""
        found: dict[str, float] = {}
        for name, value in given.items():
            symptom = self.symptom(name)
            try:
                severity = read_severity(value, symptom.graded)
            except ValueError as cure:
                raise UserError(f"{name} has the severity “{str(value)[:20]}”: {cure}.") from None
            if found.setdefault(symptom.name, severity) != severity:
                raise UserError(f"{symptom.name} is given twice, once as {name}: keep one severity.")
        return found

    def importances(self, state: str, given: Sequence[tuple[str, str | float]]) -> dict[str, float]:
        """Checked, heaviest first, and without those that are 0."""
        found: dict[str, float] = {}
        for name, value in given:
            symptom, weight = self.symptom(name).name, read_share(value)
            if weight is None:
                raise UserError(f"{name} has the importance “{str(value)[:20]}”: write a number from 0 to 1.")
            if symptom in found:
                raise UserError(f"{state} lists {symptom} twice: keep one.")
            found[symptom] = weight
        if abs(sum(found.values()) - 1) > SUM_WITHIN:
            raise UserError(
                Message(
                    "The importances of {state} sum to {total:.3g}: list all of its symptoms, "
                    "with importances that sum to 1.",
                    state=state,
                    total=sum(found.values()),
                )
            )
        return {name: found[name] for name in sorted(found, key=lambda name: (-found[name], name)) if found[name]}
