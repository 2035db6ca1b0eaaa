"""From graded symptoms to a state and a guarded prescription."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from fangji.clinic.case import MAX_CHARACTERS, Case, Corrections
from fangji.clinic.cautions import PRACTITIONER_NOTICE, cautions, patient_cautions
from fangji.clinic.guards import Drug, Withheld
from fangji.clinic.urgency.screening import EMERGENCY_REFUSAL, screen
from fangji.companions.hypertension import amounts, diagnosis
from fangji.companions.hypertension.assessment import (
    SCOPE_NOTICE,
    SYNTHETIC_NOTICE,
    UNREVIEWED_NOTICE,
    Amount,
    Assessment,
)
from fangji.companions.hypertension.casebook import added_cases_path, gather_cases
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.models.rbf import Network
from fangji.companions.hypertension.terms import StandardHerb, State, Symptom
from fangji.companions.options import TableOptions
from fangji.companions.tables import left_out, stamp, table_files
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.warehouse.workspace import Workspace

Weighed = list[tuple[StandardHerb, float]]
CHILD_REFUSAL = Message("the patient is a child, and these amounts are for adults.")
PREGNANCY_REFUSAL = Message(
    "high blood pressure in pregnancy needs an obstetrician at once, and these formulas are not made for it."
)
HYPERTENSION = "hypertension"  # the condition of patient_words.csv
_NO_DISEASES = (HYPERTENSION, "breastfeeding")
_NO_LIMIT = Message("its standard amount, since no limit is known")


class Advisor:
    """Reads the knowledge base and the cases as they are now. A state's network is fitted when first needed."""

    def __init__(self, workspace: Workspace | None = None, options: TableOptions | None = None) -> None:
        self._workspace, self._options = workspace, options or TableOptions()
        self._stamp = self._current_stamp()
        self.knowledge = load_knowledge(workspace.rules if workspace else None)
        self.cases = gather_cases(workspace, self.knowledge, self._options)
        self._networks: dict[str, tuple[amounts.Sample, Network]] = {}

    def refreshed(self) -> "Advisor":
        """Itself, or a new one if a rule or a case file has changed."""
        return self if self._stamp == self._current_stamp() else Advisor(self._workspace, self._options)

    def assess(
        self,
        given: Mapping[str, str | float],
        pregnant: bool | None = None,
        state: str | None = None,
        patient: str = "",
        despite_urgent: bool = False,
    ) -> Assessment:
        """`state` overrules the inference. `patient` is free text: age, sex, other conditions and medicines."""
        if len(patient) > MAX_CHARACTERS:
            raise UserError(f"Describe the patient in at most {MAX_CHARACTERS:,} characters.")
        cases = self.knowledge.safety.cases
        case = cases.read(patient, Corrections(pregnant or None, conditions=[HYPERTENSION]))
        urgency = screen(cases.read(patient, Corrections(pregnant or None)), cases.findings)
        urgent = (urgency.notice, *urgency.rule_out) if urgency.flags else ()
        severities = self.knowledge.severities(given)
        ranked = tuple(diagnosis.degrees(self.knowledge, severities))
        named = self.knowledge.state(state).name if state else None
        chosen = next((one for one in ranked if (one.state == named if named else one.supported)), None)
        unreviewed = any(one.model_written for one in self.knowledge.states.values())
        notices = (*[UNREVIEWED_NOTICE] * unreviewed, SCOPE_NOTICE, PRACTITIONER_NOTICE)
        present = [self.knowledge.symptoms[name] for name, severity in severities.items() if severity]
        alarms = (*(() if urgent else urgency.rule_out), *case.conflicts, *_written_cautions(present))
        refusal = EMERGENCY_REFUSAL if urgent and not despite_urgent else self._out_of_scope(case)
        if chosen is None or refusal:
            told = (*alarms, *_about_others(case, ()))
            return Assessment(ranked, notices, refusal=refusal or diagnosis.UNSUPPORTED, cautions=told, urgent=urgent)
        found = self.knowledge.states[chosen.state]
        learned = len(self.cases.of(found)) >= amounts.MIN_CASES
        weighed = self._weigh(found, severities, learned)
        kept, withheld = self._guard(weighed, case)
        synthetic = learned and self.cases.synthetic
        return Assessment(
            ranked,
            (*left_out(self.cases.rejects), *self.cases.notes, *[SYNTHETIC_NOTICE] * synthetic, *notices),
            state=found.name,
            close=tuple(one.state for one in diagnosis.close_to(chosen, ranked)),
            formula=found.formula,
            basis=self._basis(found, learned),
            learned=learned,
            synthetic=synthetic,
            amounts=tuple(self._amount(herb, grams) for herb, grams in kept),
            withheld=tuple(withheld),
            cautions=(
                *alarms,
                *diagnosis.doubts(chosen, ranked, severities),
                *_about_others(case, withheld),
                *self._cautions(kept, case),
            ),
            urgent=urgent,
        )

    def _out_of_scope(self, case: Case) -> str | None:
        """The method is for adults with no other disease, so no one else gets its prescription."""
        kinds = self.knowledge.safety.cases.conditions
        diseases = [
            words for name, words in case.named.items() if kinds[name] == "condition" and name not in _NO_DISEASES
        ]
        if case.patient.is_treated_as_pregnant:
            return PREGNANCY_REFUSAL
        if case.patient.child:
            return CHILD_REFUSAL
        if diseases:
            return Message(
                "these formulas are for patients with no other disease, and this one has {words}: use suggest.",
                words="、".join(diseases),
            )
        return None

    def _weigh(self, state: State, severities: Mapping[str, float], learned: bool) -> Weighed:
        if learned:
            if state.name not in self._networks:
                sample = amounts.Sample.of(state, self.cases.of(state))
                self._networks[state.name] = sample, amounts.network_for(self._workspace, sample)
            sample, network = self._networks[state.name]
            grams = sample.amounts(network.grams, [severities])
        else:
            grams = amounts.standard_amounts(state, [severities])
        adjusted = dict(zip(state.adjusted, grams[0].tolist(), strict=True))
        return [(herb, amount) for herb in state.herbs if (amount := adjusted.get(herb, herb.grams))]

    def _guard(self, weighed: Weighed, case: Case) -> tuple[Weighed, list[Withheld]]:
        safety = self.knowledge.safety
        guarded = safety.guard([herb.name for herb, _ in weighed], case.risks)
        kept, withheld = [], list(guarded.withheld)
        for herb, grams in weighed:
            if herb.herb not in guarded.herbs:
                continue
            if amounts.prescribable(grams, herb, safety):
                kept.append((herb, grams))
            else:
                why = Message(
                    "{herb} is given in less than {step} g, and must be dosed by a practitioner.",
                    herb=herb.name,
                    step=amounts.STEP,
                )
                withheld.append(Withheld(herb.herb, "too-potent", why, "doses.csv"))
        return kept, withheld

    def _amount(self, herb: StandardHerb, wanted: float) -> Amount:
        safety = self.knowledge.safety
        grams, dose = amounts.prescribable(wanted, herb, safety), amounts.reference_dose(herb, safety)
        limit, capped = amounts.limit_of(herb, safety), grams < amounts.rounded(wanted)
        return Amount(herb.name, herb.role, grams, herb.grams, limit, capped, dose.remark if dose else "")

    def _cautions(self, kept: Weighed, case: Case) -> Iterator[str]:
        yield from _written_cautions(herb for herb, _ in kept)
        drugs = [Drug(herb.herb, herb.processing, herb.name) for herb, _ in kept]
        yield from cautions(drugs, self.knowledge.safety, case)
        for herb, wanted in kept:
            if (amount := self._amount(herb, wanted)).capped:
                bound = Message("the Pharmacopoeia's limit") if amount.limit else _NO_LIMIT
                grams = amounts.rounded(wanted)
                yield Message(
                    "{herb} is lowered from {grams:g} g to {bound}.", herb=herb.name, grams=grams, bound=bound
                )

    def _basis(self, state: State, learned: bool) -> str:
        count = len(self.cases.of(state))
        if learned and self.cases.synthetic:
            return Message("Amounts learned from {count} synthetic cases.", count=count)
        if learned:
            return Message("Amounts learned from {count} cases.", count=count)
        return Message(
            "Standard amounts: too few cases of {state} ({count}; learning needs {needed}).",
            state=state.name,
            count=count,
            needed=amounts.MIN_CASES,
        )

    def _current_stamp(self) -> object:
        files = [found.file for found in table_files(self._workspace, "hypertension", self._options)]
        return stamp(self._workspace, files + ([added_cases_path(self._workspace)] if self._workspace else []))


def _about_others(case: Case, withheld: Sequence[Withheld]) -> Iterator[str]:
    """What is said of the patient, less the hypertension that every one of them has."""
    named = {name: words for name, words in case.named.items() if name != HYPERTENSION}
    return patient_cautions(replace(case, named=named), withheld)


def _written_cautions(terms: Iterable[Symptom | StandardHerb]) -> list[str]:
    written = [(term.name, Message(term.caution.rstrip(".。"))) for term in terms if term.caution]
    return sorted(Message("{name}: {caution}.", name=name, caution=caution) for name, caution in written)
