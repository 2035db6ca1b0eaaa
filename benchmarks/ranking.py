"""Prints the weights of `clinic/ranking.py`: those that rank the patterns, and those that calibrate their fit.

    python benchmarks/ranking.py WORKSPACE

They are fitted on the dev cases of `texts/`, answered with the workspace and without, and on its training passages.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from practice import TEXTS, is_formula, json_lines
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression

from fangji import Suggester
from fangji.clinic import ranking
from fangji.clinic.advising import FORMULAS
from fangji.clinic.ranking import Features, FitTerms, Match
from fangji.warehouse.versions import current_version

PASSAGE_WEIGHT = 0.3  # they are many, and less like what users write
PENALTY = 0.1


class Example(NamedTuple):
    features: np.ndarray  # candidates × features
    right: np.ndarray
    weight: float


def example(matches: Sequence[Match], is_right: Callable[[Match], bool], weight: float) -> Iterator[Example]:
    right = np.array(list(map(is_right, matches)))
    if right.any():
        yield Example(np.array([match.features for match in matches]), right, weight)


def from_cases(suggester: Suggester, rows: Sequence[dict[str, str]]) -> Iterator[Example]:
    for row in rows:
        case = suggester.safety.cases.read(row["text"])
        matches = list(suggester.adviser.ranking.matches(case, suggester.scores(case)))
        yield from example(matches, lambda match: match.pattern.formula in row["formulas"], 1)  # noqa: B023


def from_passages(suggester: Suggester) -> Iterator[Example]:
    """The model has learned these and the library holds them, so they are ranked by the table alone."""
    assert suggester.workspace
    version, table = current_version(suggester.workspace), Suggester().adviser.ranking
    train = set(version.table("train", ["id"])["id"].to_pylist())
    for row in version.table("prescriptions", ["id", "source", "name", "indication"]).to_pylist():
        if row["source"] == "patterns" and row["id"] in train:
            matches = list(table.matches(suggester.safety.cases.read(row["indication"]), {}))
            names = {m.pattern.formula: {item.herb for item in m.pattern.herbs} for m in matches}
            right = {name for name, herbs in names.items() if is_formula(name, herbs, row["name"])}
            yield from example(matches, lambda match: match.pattern.formula in right, PASSAGE_WEIGHT)  # noqa: B023


def fit_weights(examples: Sequence[Example]) -> Features:
    """Those that make each case's acceptable formulas likeliest."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = PENALTY * (weights**2).sum(), 2 * PENALTY * weights
        for features, right, weight in examples:
            scores = features @ weights
            total += weight * (logsumexp(scores) - logsumexp(scores[right]))
            slope += weight * (softmax(scores) @ features - softmax(scores[right]) @ features[right])
        return total, slope

    return Features(*minimize(loss, np.array(ranking.WEIGHTS), jac=True).x.round(1).tolist())


def fit_calibration(suggesters: Sequence[Suggester], rows: Sequence[dict[str, str]]) -> FitTerms:
    terms, right = [], []
    for suggester in suggesters:
        for row in rows:
            case = suggester.safety.cases.read(row["text"])
            for match in suggester.adviser.ranking.rank(case, suggester.scores(case))[:FORMULAS]:
                terms.append(match.fit_terms)
                right.append(match.pattern.formula in row["formulas"])
    fitted = LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(terms, right)
    return FitTerms(*fitted.coef_[0].round(2).tolist())


def main(workspace: Path) -> None:
    rows = [row for name in ("outpatients", "vignettes") for row in json_lines(TEXTS / f"{name}_dev.jsonl")]
    suggesters = [Suggester(workspace), Suggester()]
    examples = [
        *(one for suggester in suggesters for one in from_cases(suggester, rows)),
        *from_passages(suggesters[0]),
    ]
    ranking.WEIGHTS = fit_weights(examples)
    print(f"WEIGHTS = {ranking.WEIGHTS}\nFIT_WEIGHTS = {fit_calibration(suggesters, rows)}")


if __name__ == "__main__":
    typer.run(main)
