"""The knowledge base: symptoms, states, importances and standard prescriptions, checked as they load."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fangji.clinic.guards import load_safety
from fangji.companions.hypertension.severities import read_grams
from fangji.companions.hypertension.terms import Knowledge, StandardHerb, State, Symptom
from fangji.normalization_rules.registry import (
    HYPERTENSION_IMPORTANCES,
    HYPERTENSION_PRESCRIPTIONS,
    HYPERTENSION_STATES,
    HYPERTENSION_SYMPTOMS,
)
from fangji.normalization_rules.rule_tables import RuleRow, TableSpec
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.plumbing.errors import UserError

ROLES = HYPERTENSION_PRESCRIPTIONS.choices["role"]


def load_knowledge(source: RuleSource = None) -> Knowledge:
    """A workspace's importances, or prescription, for a state replace the built-in ones whole."""
    rulebook = open_rulebook(source)
    safety = load_safety(rulebook)
    fold = safety.rules.fold
    symptoms = _read_symptoms(rulebook.in_force(HYPERTENSION_SYMPTOMS, fold), Knowledge(safety, {}, {}))
    named = {row["state"]: row for row in rulebook.in_force(HYPERTENSION_STATES, fold)}
    bare = {name: State(name, row["english"], row["formula"], {}, (), False) for name, row in named.items()}
    knowledge = Knowledge(safety, symptoms, bare)
    specs = HYPERTENSION_IMPORTANCES, HYPERTENSION_PRESCRIPTIONS
    importances, prescriptions = (_rows_by_state(spec, rulebook, knowledge) for spec in specs)
    states = {}
    for name, state in bare.items():
        for spec, rows in zip(specs, (importances[name], prescriptions[name]), strict=True):
            if not rows:
                raise UserError(f"{named[name].where}: {name} has no rows in {spec.name}.csv: add them.")
        states[name] = replace(
            state,
            importances=_read_importances(name, importances[name], knowledge),
            herbs=_read_prescription(name, prescriptions[name], knowledge),
            model_written=any(row["labelled_by"] == "model" for row in (*importances[name], *prescriptions[name])),
        )
    return replace(knowledge, states=states)


def _rows_by_state(spec: TableSpec, rulebook: Rulebook, knowledge: Knowledge) -> dict[str, list[RuleRow]]:
    """The rows in force."""
    found: dict[str, list[RuleRow]] = defaultdict(list)
    for row in rulebook.rows(spec):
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
        graded = row["scale"] != "yes-no"
        symptom = Symptom(row["symptom"], row["english"], graded, tuple(filter(None, aliases)), row["caution"])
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
    return StandardHerb(name, drug.herb, drug.processing, row["role"], grams, when, row["caution"])
