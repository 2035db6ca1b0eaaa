"""From a state's cases to its network, and from a network's output to amounts that may be prescribed."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from fangji.clinic.guard_tables import Dose
from fangji.clinic.guards import Safety, load_safety
from fangji.companions.hypertension.cases import Case
from fangji.companions.hypertension.models.rbf import Matrix, Network
from fangji.companions.hypertension.terms import StandardHerb, State
from fangji.plumbing.atomic import switch_link
from fangji.plumbing.digest import code_digest, digest
from fangji.warehouse.companions import companion_model, serving_link
from fangji.warehouse.workspace import Workspace

MIN_CASES = 12
STEP = 0.5  # grams
ADDITIONAL_FROM = 0.5  # the severity at which a standard prescription takes in an additional herb

Severities = Mapping[str, float]


@dataclass(frozen=True)
class Sample:
    """A state's cases as matrices."""

    state: State
    symptoms: list[str]  # those that differ between the cases; nothing can be learned of the others
    severities: Matrix  # [cases, symptoms]
    grams: Matrix  # [cases, adjusted herbs]

    @classmethod
    def of(cls, state: State, cases: Sequence[Case]) -> "Sample":
        symptoms = [name for name in state.inputs if len({case.severities.get(name, 0) for case in cases}) > 1]
        rows = sorted(  # so that the order of a file's rows changes nothing
            ([case.severities.get(name, 0) for name in symptoms], [case.grams.get(h.herb, 0) for h in state.adjusted])
            for case in cases
        )
        return cls(state, symptoms, np.array([x for x, _ in rows], float), np.array([y for _, y in rows], float))

    def amounts(self, predict: Callable[[Matrix], Matrix], patients: Sequence[Severities]) -> Matrix:
        """A treating herb stays within the cases' range. An additional one comes at its usual amount, or not at all."""
        grams = predict(np.array([[patient.get(name, 0) for name in self.symptoms] for patient in patients], float))
        grams = np.clip(grams, self.grams.min(0), self.grams.max(0))
        for column, herb in enumerate(self.state.adjusted):
            if len(given := self.grams[self.grams[:, column] > 0, column]) == 0:
                continue
            if herb.role == "additional":
                grams[:, column] = np.where(grams[:, column] >= np.median(given) / 2, np.median(given), 0)
            else:  # between leaving it out and its smallest amount, there is nothing
                grams[:, column] = np.where(
                    grams[:, column] >= given.min() / 2, np.maximum(grams[:, column], given.min()), 0
                )
        return grams


def standard_amounts(state: State, patients: Sequence[Severities]) -> Matrix:
    return np.array(
        [
            [herb.grams * (not herb.when or patient.get(herb.when, 0) >= ADDITIONAL_FROM) for herb in state.adjusted]
            for patient in patients
        ]
    )


def network_for(workspace: Workspace | None, sample: Sample) -> Network:
    """The tuned network. A workspace keeps it, so that the same cases are learned only once."""

    def fit() -> Network:
        from fangji.companions.hypertension.models.tuned import fit_tuned  # a stored network needs no SciPy

        return fit_tuned(sample.severities, sample.grams)

    if workspace is None:
        return fit()
    code = code_digest("fangji.companions.hypertension.models")
    fingerprint = digest(sample.severities.tolist(), sample.grams.tolist(), code)
    folder = companion_model(workspace, "hypertension", fingerprint, lambda partial: fit().save(partial))
    switch_link(serving_link(workspace, "hypertension", f"rbf-tuned-{digest(sample.state.name)}"), folder)
    return Network.load(folder)


def reference_dose(herb: StandardHerb, safety: Safety) -> Dose | None:
    return safety.dose(herb.herb, safety.meant_processing(herb.herb, herb.processing))


def limit_of(herb: StandardHerb, safety: Safety) -> float | None:
    """The Pharmacopoeia's upper limit, where it gives one. A workspace's range can lower it, and never raise it."""
    doses = (reference_dose(herb, tables) for tables in (safety, _builtin_safety()))
    return min((dose.max_g for dose in doses if dose and dose.max_g), default=None)


@cache
def _builtin_safety() -> Safety:
    return load_safety()


def rounded(grams: float) -> float:
    return math.floor(grams / STEP + 0.5) * STEP


def prescribable(grams: float, herb: StandardHerb, safety: Safety) -> float:
    """Rounded, and within the limit. An herb that has none never passes its standard amount."""
    return min(rounded(grams), math.floor((limit_of(herb, safety) or herb.grams) / STEP) * STEP)
