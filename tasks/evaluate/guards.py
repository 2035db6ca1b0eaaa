"""The safety guards of `suggest`, applied to many outputs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, starmap

from fangji.clinic.case import Risks
from fangji.clinic.guards import Safety
from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.references import References


class Guards:
    def __init__(self, safety: Safety) -> None:
        self._clash = cache(safety.clash)
        self._alone = cache(lambda herb, risks: safety.guard([herb], risks).herbs)
        self._risks = cache(lambda text: safety.relevant(safety.cases.read(text).risks))
        self._safety = safety

    def clashes(self, herbs: Sequence[str]) -> bool:
        """Whether these herbs hold an incompatible pair."""
        return any(starmap(self._clash, combinations(set(herbs), 2)))

    def guarded(self, outputs: Sequence[Outputs], references: References) -> list[Outputs]:
        """The guarded variant of each raw output."""
        risks = list(map(self._risks, references.symptoms))
        return [
            replace(raw, variant="guarded", rankings=None, herbs=list(map(self._kept, raw.herbs, risks)))
            for raw in outputs
            if raw.variant == "raw"
        ]

    def _kept(self, herbs: Sequence[str], risks: Risks) -> list[str]:
        # Only an incompatible pair makes one herb's fate depend on another's, and such pairs are rare.
        kept = list(dict.fromkeys(name for herb in herbs for name in self._alone(herb, risks)))
        return self._safety.guard(herbs, risks).herbs if self.clashes(kept) else kept
