"""From graded symptoms to a state and a guarded prescription."""

from collections.abc import Iterable, Iterator, Mapping

from fangji.clinic.cautions import (
    EMERGENCY_REFUSAL,
    PRACTITIONER_NOTICE,
    cautions,
    patient_cautions,
    urgent_notice,
)
from fangji.clinic.guards import Drug, Withheld
from fangji.clinic.patient import Overrules, Reading
from fangji.companions.hypertension import amounts, diagnosis
from fangji.companions.hypertension.assessment import (
    PREGNANCY_CAUTION,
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
from fangji.plumbing.messages import Message
from fangji.warehouse.workspace import Workspace

Weighed = list[tuple[StandardHerb, float]]
CHILD_REFUSAL = Message("the patient is a child, and these amounts are for adults.")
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
    ) -> Assessment:
        """`state` overrules the inference. `patient` is free text: age, sex, other conditions and medicines."""
        reading = self.knowledge.safety.patients.read(patient, Overrules(pregnant or None))
        pregnant = reading.patient.pregnancy == "yes" or bool(reading.patient.pregnancy_words)
        urgent = (urgent_notice(reading.flags),) if reading.flags else ()
        severities = self.knowledge.severities(given)
        ranked = tuple(diagnosis.degrees(self.knowledge, severities))
        named = self.knowledge.state(state).name if state else None
        chosen = next((one for one in ranked if (one.state == named if named else one.supported)), None)
        unreviewed = any(one.model_written for one in self.knowledge.states.values())
        notices = (*[UNREVIEWED_NOTICE] * unreviewed, SCOPE_NOTICE, PRACTITIONER_NOTICE)
        present = [self.knowledge.symptoms[name] for name, severity in severities.items() if severity]
        alarms = (*[PREGNANCY_CAUTION] * pregnant, *_written_cautions(present))
        refusal = EMERGENCY_REFUSAL if reading.is_emergency else CHILD_REFUSAL if reading.patient.child else None
        if chosen is None or refusal:
            return Assessment(ranked, notices, refusal=refusal or diagnosis.UNSUPPORTED, cautions=alarms, urgent=urgent)
        found = self.knowledge.states[chosen.state]
        learned = len(self.cases.of(found)) >= amounts.MIN_CASES
        weighed = self._weigh(found, severities, learned)
        if pregnant:  # no case that it learned from tells what is safe then
            weighed = [(herb, min(grams, herb.grams)) for herb, grams in weighed]
        kept, withheld = self._guard(weighed, reading)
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
                *patient_cautions(reading, withheld),
                *self._cautions(kept, reading),
            ),
            urgent=urgent,
        )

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

    def _guard(self, weighed: Weighed, reading: Reading) -> tuple[Weighed, list[Withheld]]:
        safety = self.knowledge.safety
        guarded = safety.guard(
            [herb.name for herb, _ in weighed],
            reading.patient.pregnancy != "no",
            {"hypertension": "hypertension"} | reading.named,
        )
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

    def _cautions(self, kept: Weighed, reading: Reading) -> Iterator[str]:
        yield from _written_cautions(herb for herb, _ in kept)
        drugs = [Drug(herb.herb, herb.processing, herb.name) for herb, _ in kept]
        yield from cautions(drugs, self.knowledge.safety, reading)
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


def _written_cautions(terms: Iterable[Symptom | StandardHerb]) -> list[str]:
    written = [(term.name, Message(term.caution.rstrip(".。"))) for term in terms if term.caution]
    return sorted(Message("{name}: {caution}.", name=name, caution=caution) for name, caution in written)
