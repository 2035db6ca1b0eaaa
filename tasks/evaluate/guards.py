"""The safety guards of `suggest`, applied to many outputs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, starmap

from fangji.clinic.guards import Safety
from fangji.clinic.patient import Patient
from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.references import References


class Guards:
    def __init__(self, safety: Safety) -> None:
        self._clash = cache(safety.clash)
        self._alone = cache(
            lambda herb, pregnant, named: safety.guard([herb], pregnant, dict.fromkeys(named, "")).herbs
        )
        self._safety = safety

    def clashes(self, herbs: Sequence[str]) -> bool:
        """Whether these herbs hold an incompatible pair."""
        return any(starmap(self._clash, combinations(set(herbs), 2)))

    def guarded(self, outputs: Sequence[Outputs], references: References) -> list[Outputs]:
        """The guarded variant of each raw output."""
        patients = [self._safety.patients.read(text).patient for text in references.symptoms]
        return [
            replace(raw, variant="guarded", rankings=None, herbs=list(map(self._kept, raw.herbs, patients)))
            for raw in outputs
            if raw.variant == "raw"
        ]

    def _kept(self, herbs: Sequence[str], patient: Patient) -> list[str]:
        pregnant, named = patient.pregnancy != "no", (*patient.conditions, *patient.medicines)
        # Only an incompatible pair makes one herb's fate depend on another's, and such pairs are rare.
        kept = list(dict.fromkeys(name for herb in herbs for name in self._alone(herb, pregnant, named)))
        return self._safety.guard(herbs, pregnant, dict.fromkeys(named, "")).herbs if self.clashes(kept) else kept
