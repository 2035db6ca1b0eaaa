"""The knowledge base: symptoms, states, importances and standard prescriptions, checked as they load."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from fangji.files.errors import UserError
from fangji.files.tables import header_key
from fangji.normalization_rules.rule_tables import RuleRow, TableSpec, current_rules, read_rules
from fangji.normalization_rules.safety import Drug, Safety, load_safety
from fangji.tasks.hypertension.severities import read_grams, read_severity, read_share

ROLES = ("treating", "catalyzing", "additional")
SYMPTOMS = TableSpec(
    "hypertension_symptoms",
    ("symptom", "english", "scale", "aliases"),
    ("symptom",),
    choices={"scale": ("graded", "yes-no")},
)
STATES = TableSpec("hypertension_states", ("state", "english", "formula"), ("state",))
IMPORTANCES = TableSpec(
    "hypertension_importances", ("state", "symptom", "importance"), ("state", "symptom"), ("symptom", "importance")
)
PRESCRIPTIONS = TableSpec(
    "hypertension_prescriptions",
    ("state", "herb", "role", "grams", "when"),
    ("state", "herb"),
    ("herb", "role", "grams"),
    {"role": ROLES},
)
KNOWLEDGE_TABLES = (SYMPTOMS, STATES, IMPORTANCES, PRESCRIPTIONS)
SUM_WITHIN = 0.005


@dataclass(frozen=True)
class Symptom:
    name: str
    english: str
    graded: bool  # else yes or no
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class StandardHerb:
    name: str  # with its processing, as 制半夏
    herb: str
    processing: str
    role: str
    grams: float
    when: str  # the symptom that calls for an additional herb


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
        return header_key(self.safety.rules.fold(text))

    @cached_property
    def symptom_spellings(self) -> dict[str, Symptom]:
        """A symptom's own name comes before another's alias."""
        symptoms = self.symptoms.values()
        others = {self.key(name): s for s in symptoms for name in (*s.aliases, s.english) if name}
        return others | {self.key(symptom.name): symptom for symptom in symptoms}

    def symptom(self, name: str) -> Symptom:
        if found := self.symptom_spellings.get(self.key(name)):
            return found
        near = get_close_matches(self.key(name[:50]), self.symptom_spellings, 1, 0.5)
        hint = f"did you mean {self.symptom_spellings[near[0]].name}? " if near else ""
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
                f"The importances of {state} sum to {sum(found.values()):.3g}: "
                "list all of its symptoms, with importances that sum to 1."
            )
        return {name: found[name] for name in sorted(found, key=lambda name: (-found[name], name)) if found[name]}


def load_knowledge(overlay: Path | None = None) -> Knowledge:
    """A workspace's importances, or prescription, for a state replace the built-in ones whole."""
    safety = load_safety(overlay)
    fold = safety.rules.fold
    symptoms = _read_symptoms(list(current_rules(SYMPTOMS, overlay, fold).values()), Knowledge(safety, {}, {}))
    named = {row["state"]: row for row in current_rules(STATES, overlay, fold).values()}
    bare = {name: State(name, row["english"], row["formula"], {}, (), False) for name, row in named.items()}
    knowledge = Knowledge(safety, symptoms, bare)
    importances, prescriptions = (rows_by_state(spec, overlay, knowledge) for spec in (IMPORTANCES, PRESCRIPTIONS))
    states = {}
    for name, state in bare.items():
        for spec, rows in ((IMPORTANCES, importances[name]), (PRESCRIPTIONS, prescriptions[name])):
            if not rows:
                raise UserError(f"{named[name].where}: {name} has no rows in {spec.name}.csv: add them.")
        states[name] = replace(
            state,
            importances=_read_importances(name, importances[name], knowledge),
            herbs=_read_prescription(name, prescriptions[name], knowledge),
            model_written=any(row["labelled_by"] == "model" for row in (*importances[name], *prescriptions[name])),
        )
    return replace(knowledge, states=states)


def rows_by_state(spec: TableSpec, overlay: Path | None, knowledge: Knowledge) -> dict[str, list[RuleRow]]:
    """The rows in force."""
    found: dict[str, list[RuleRow]] = defaultdict(list)
    for row in read_rules(spec, overlay):
        try:
            rows = found[knowledge.state(row["state"]).name]
        except UserError as error:
            raise UserError(f"{row.where}: {error}") from None
        if rows and rows[0].builtin and not row.builtin:
            rows.clear()
        rows.append(row)
    return found


def _read_symptoms(rows: Sequence[RuleRow], knowledge: Knowledge) -> dict[str, Symptom]:
    symptoms, owners = {}, dict[str, str]()
    for row in rows:
        aliases = tuple(alias.strip() for alias in row["aliases"].replace("，", "、").replace(",", "、").split("、"))
        symptom = Symptom(row["symptom"], row["english"], row["scale"] != "yes-no", tuple(filter(None, aliases)))
        symptoms[symptom.name] = symptom
        for name in filter(None, (symptom.english, *symptom.aliases)):
            if (owner := owners.setdefault(knowledge.key(name), symptom.name)) != symptom.name:
                raise UserError(f"{row.where}: {name} already means {owner}: give {symptom.name} another name.")
    return symptoms


def _read_importances(state: str, rows: Sequence[RuleRow], knowledge: Knowledge) -> dict[str, float]:
    try:
        return knowledge.importances(state, [(row["symptom"], row["importance"]) for row in rows])
    except UserError as error:
        raise UserError(f"{rows[0].path}, rows {rows[0].number} to {rows[-1].number}: {error}") from None


def _read_prescription(state: str, rows: Sequence[RuleRow], knowledge: Knowledge) -> tuple[StandardHerb, ...]:
    herbs: dict[str, StandardHerb] = {}
    for row in rows:
        try:
            herb = _read_herb(row, knowledge)
        except (UserError, ValueError) as error:
            raise UserError(f"{row.where}: {str(error).rstrip('.')}.") from None
        if herbs.setdefault(herb.herb, herb) is not herb:
            raise UserError(f"{row.where}: {state} lists {herb.herb} twice: keep one row.")
    if len(herbs) < 2 or not any(herb.role == "treating" for herb in herbs.values()):
        raise UserError(f"{rows[0].where}: list the whole prescription of {state}, with at least one treating herb.")
    return tuple(sorted(herbs.values(), key=lambda herb: (ROLES.index(herb.role), herb.herb)))


def _read_herb(row: RuleRow, knowledge: Knowledge) -> StandardHerb:
    drug, grams = knowledge.drug(row["herb"]), read_grams(row["grams"])
    if not grams:
        raise ValueError("write more than 0 grams, or remove the row")
    if (row["role"] == "additional") != bool(row["when"]):
        raise ValueError("an additional herb, and no other, needs the symptom that calls for it under `when`")
    name = knowledge.safety.rules.simplify(row["herb"]) if drug.processing else drug.herb
    when = row["when"] and knowledge.symptom(row["when"]).name
    return StandardHerb(name, drug.herb, drug.processing, row["role"], grams, when)
