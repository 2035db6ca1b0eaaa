"""A state's amounts take up to a minute to learn. That happens once, and no request waits for it."""

import copy
import threading
from collections.abc import Mapping

from fangji.companions.hypertension.advisor import Advisor
from fangji.companions.hypertension.amounts import MIN_CASES, Sample, network_for
from fangji.companions.hypertension.assessment import Assessment
from fangji.companions.hypertension.cases import Cases
from fangji.plumbing.digest import digest
from fangji.warehouse.workspace import Workspace

PATIENCE = 0.5  # seconds, enough to find a network that is stored


class Learner:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._fits: dict[str, threading.Thread] = {}
        self._starting, self._fitting = threading.Lock(), threading.Lock()

    def assess(
        self,
        advisor: Advisor,
        given: Mapping[str, str],
        pregnant: bool,
        state: str | None,
        patient: str,
        despite_urgent: bool,
    ) -> tuple[Assessment, bool]:
        """With True while the amounts are still being learned, and so are not to be shown."""
        untaught = copy.copy(advisor)
        untaught.cases = Cases()
        first = untaught.assess(given, pregnant, state, patient, despite_urgent)
        if first.state and not self._has_learned(advisor, first.state):
            return first, True
        return advisor.assess(given, pregnant, state, patient, despite_urgent), False

    def _has_learned(self, advisor: Advisor, name: str) -> bool:
        state = advisor.knowledge.states[name]
        if len(cases := advisor.cases.of(state)) < MIN_CASES:
            return True
        sample = Sample.of(state, cases)
        key = digest(sample.severities.tolist(), sample.grams.tolist())
        with self._starting:
            if fresh := key not in self._fits:
                self._fits[key] = threading.Thread(target=self._fit, args=(sample,), daemon=True)
                self._fits[key].start()
        self._fits[key].join(PATIENCE * fresh)
        return not self._fits[key].is_alive()

    def _fit(self, sample: Sample) -> None:
        with self._fitting:
            network_for(self._workspace, sample)  # the workspace keeps it, where the advisor finds it
