"""The safety guards of `suggest`, applied to many outputs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, starmap

from fangji.normalization_rules.safety import Safety
from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.references import References
from fangji.tasks.suggest.pregnancy import pregnancy_mention


class Guards:
    def __init__(self, safety: Safety) -> None:
        self._clash = cache(safety.clash)
        self._kept = cache(lambda herbs, pregnant: safety.guard(herbs, pregnant).herbs)

    def clashes(self, herbs: Sequence[str]) -> bool:
        """Whether these herbs hold an incompatible pair."""
        return any(starmap(self._clash, combinations(set(herbs), 2)))

    def guarded(self, outputs: Sequence[Outputs], references: References) -> list[Outputs]:
        """The guarded variant of each raw output."""
        pregnant = [pregnancy_mention(text) is not None for text in references.symptoms]
        return [
            replace(raw, variant="guarded", rankings=None, herbs=list(map(self._kept, map(tuple, raw.herbs), pregnant)))
            for raw in outputs
            if raw.variant == "raw"
        ]
