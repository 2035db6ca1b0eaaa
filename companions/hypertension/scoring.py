"""Both networks and two baselines, scored on each state's held-out cases."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fangji.companions.hypertension.amounts import MIN_CASES, Sample, prescribable, standard_amounts
from fangji.companions.hypertension.cases import Case
from fangji.companions.hypertension.models.rbf import Matrix, fit_paper, with_bias
from fangji.companions.hypertension.models.tuned import fit_tuned
from fangji.companions.hypertension.terms import Knowledge, State
from fangji.companions.scores import HeldOutScore, held_out

TEST_SHARE = 0.2
SMALL_UP_TO, MEDIUM_UP_TO = 5, 15  # grams; the paper names the three sizes, but not their bounds


def _fit_linear(severities: Matrix, grams: Matrix) -> Callable[[Matrix], Matrix]:
    solution = np.linalg.lstsq(with_bias(severities), grams)[0]
    return lambda patients: with_bias(patients) @ solution


LEARNERS: dict[str, Callable[[Matrix, Matrix], Callable[[Matrix], Matrix]]] = {
    "linear": _fit_linear,
    "rbf-paper": lambda severities, grams: fit_paper(severities, grams).grams,
    "rbf-tuned": lambda severities, grams: fit_tuned(severities, grams).grams,
}
MODELS = ("standard", *LEARNERS)


def tolerance(grams: Matrix) -> Matrix:
    """The error that the paper's doctors accept on an amount."""
    return np.select([grams <= SMALL_UP_TO, grams <= MEDIUM_UP_TO], [0.5, 1.0], 2.0)


def split_cases(knowledge: Knowledge, cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """80/20 in each state. Cases with the same severities stay on one side."""
    train, test = list[Case](), list[Case]()
    for state in knowledge.states.values():
        own = [case for case in cases if case.state == state.name]
        keys = [repr([float(case.severities.get(name, 0)) for name in state.inputs]) for case in own]
        held = held_out(keys, TEST_SHARE, seed=0)
        for case, key in zip(own, keys, strict=True):
            (test if key in held else train).append(case)
    return train, test


def score_amounts(knowledge: Knowledge, train: Sequence[Case], test: Sequence[Case]) -> list[HeldOutScore]:
    """Amounts as they would be prescribed. Catalyzing herbs, and herbs that neither side gives, earn nothing."""
    pairs: dict[tuple[str, str], list[Matrix]] = defaultdict(list)
    for state in knowledge.states.values():
        learned, held = ([case for case in part if case.state == state.name] for part in (train, test))
        if len(learned) < MIN_CASES or not held:
            continue
        wanted = np.array([[case.grams.get(herb.herb, 0) for herb in state.adjusted] for case in held], float)
        for model in MODELS:
            given = _prescribed(knowledge, state, model, learned, held)
            counted = (given > 0) | (wanted > 0)
            for part in ("all", state.name):
                pairs[model, part].append(np.stack([given[counted], wanted[counted]]))
    return [score for (model, part), found in pairs.items() for score in _scores(model, part, *np.hstack(found))]


def _prescribed(knowledge: Knowledge, state: State, model: str, train: list[Case], test: list[Case]) -> Matrix:
    patients, sample = [case.severities for case in test], Sample.of(state, train)
    if model == "standard":
        grams = standard_amounts(state, patients)
    else:
        grams = sample.amounts(LEARNERS[model](sample.severities, sample.grams), patients)
    herbs = state.adjusted
    return np.array([[prescribable(*pair, knowledge.safety) for pair in zip(row, herbs, strict=True)] for row in grams])


def _scores(model: str, part: str, given: Matrix, wanted: Matrix) -> Iterator[HeldOutScore]:
    errors = np.abs(given - wanted)
    for metric, values in (("mean_error_g", errors), ("within_tolerance", errors <= tolerance(wanted) + 1e-9)):
        yield HeldOutScore(model, "test", metric, float(values.mean()), len(values), slice=part, seed=0)
