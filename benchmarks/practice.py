"""How well whole formulas answer: the right formula among the first three, herb F1, and grams."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import typer
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import bootstrap

from fangji import Suggester
from fangji.clinic.ranking import WEIGHTS, Features
from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tasks.evaluate.practice import RANKED, scoring_differentiation
from fangji.tasks.sources.saved import extract_files
from fangji.tasks.train.run import load_model, model_input
from fangji.warehouse.runs import serving_model
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace

commands = typer.Typer(help=__doc__, add_completion=False)


def ratio(name: str, parts: Sequence[tuple[float, float]]) -> None:
    """With a 95% interval over rows."""
    tops, bottoms = np.array(parts, float).T
    found = bootstrap(
        (tops, bottoms),
        lambda a, b: a.sum() / b.sum(),
        paired=True,
        vectorized=False,
        n_resamples=1000,
        method="percentile",
        rng=0,
    )
    low, high = found.confidence_interval
    print(f"{name}: {tops.sum() / bottoms.sum():.1%} ({low:.1%} to {high:.1%}), {len(parts)} rows")


def is_formula(name: str, herbs: set[str], written: str) -> bool:
    """By its name, or by the very herbs of one of the formulas that are written."""
    return any(name == part or set(parse_composition(part).herbs) == herbs for part in written.split("合"))


@commands.command()
def fit(workspace: Path) -> None:
    """The weights that make each training passage's own formula likeliest, with its pattern out of the library.

    The model has learned these passages, so the weight of its herbs is not fitted: it was chosen on dev.
    """
    version, stored = current_version(place := Workspace(workspace)), serving_model(place)
    assert stored, "Train a model first."
    model, findings, differentiation = load_model(stored), load_findings(), scoring_differentiation(version, None)
    train, cases = set(version.table("train", ["id"])["id"].to_pylist()), []
    for row in version.table("prescriptions", ["id", "source", "name", "pattern", "indication"]).to_pylist():
        if row["source"] == "patterns" and row["id"] in train:
            text = row["indication"]
            chances = dict(model.rank([model_input(model, text, findings, True)], RANKED)[0])
            matches = [
                match
                for match in differentiation.matches(findings.read(text), chances, text)
                if match.features.tabled or match.pattern.name != row["pattern"]
            ]
            right = np.array(
                [is_formula(m.pattern.formula, {item.herb for item in m.pattern.herbs}, row["name"]) for m in matches]
            )
            if right.any():
                cases.append((np.array([match.features for match in matches]), right))

    def loss(weights: np.ndarray) -> float:
        misfit = sum(logsumexp(features @ weights) - logsumexp(features[right] @ weights) for features, right in cases)
        return float(misfit + 0.1 * (weights**2).sum())

    bounds = [(WEIGHTS.herbs, WEIGHTS.herbs) if name == "herbs" else (None, None) for name in Features._fields]
    print(len(cases), "rows:", Features(*minimize(loss, np.array(WEIGHTS), bounds=bounds).x.round(1).tolist()))


@commands.command()
def passages(workspace: Path, held_out: Path) -> None:
    """On passages that the workspace has not read."""
    rows = [row for row in extract_files([held_out], "passages", None, None) if isinstance(row, dict)]
    answers = Suggester(workspace).suggest_many(
        [str(row["indication"]) for row in rows], evidence=0, despite_urgent=True
    )
    hits = [
        [
            is_formula(
                formula.name,
                {herb.herb for herb in formula.herbs} - {c.herb for c in formula.added}
                | {c.herb for c in formula.removed},
                str(row["name"]),
            )
            for formula in answer.formulas
        ]
        for row, answer in zip(rows, answers, strict=True)
    ]
    ratio("first", [(any(found[:1]), 1) for found in hits])
    ratio("among the first three", [(any(found), 1) for found in hits])


@commands.command()
def notes(workspace: Path, file: Path, half: int = 1) -> None:
    """On the odd lines of a file of case notes; the even ones (0) are for choosing."""
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()][half::2]
    suggester, written = Suggester(workspace), [parse_composition(row["composition"]) for row in rows]
    for plain in (True, False):
        answers = suggester.suggest_many(
            [row["symptoms"] for row in rows], evidence=0, despite_urgent=True, plain=plain
        )
        pairs = list(zip(answers, written, strict=True))
        ratio(
            "F1, the model's list" if plain else "F1, the first formula",
            [(2 * len({*a.herbs} & {*w.herbs}), len(a.herbs) + len(w.herbs)) for a, w in pairs],
        )
    close = []
    for answer, composition in pairs:
        given = {item.herb: item.amount for item in composition.ingredients if item.unit == "g" and item.amount}
        right = [
            (herb.grams, given[herb.herb])
            for formula in answer.formulas[:1]
            for herb in formula.herbs
            if herb.herb in given and herb.grams
        ]
        close.append((sum(abs(ours - theirs) <= theirs / 3 + 1e-9 for ours, theirs in right), len(right)))
    ratio("right herbs within a third of the doctor's grams", close)


@commands.command("findings")
def recognized(file: Path, half: int = 1) -> None:
    """A labelled finding counts if its words give at least one standard finding."""
    rows = [json.loads(line) for line in file.read_text("utf-8").splitlines()][half::2]
    ratio(
        "recognized",
        [(sum(bool(load_findings().read(words)) for words in row["findings"]), len(row["findings"])) for row in rows],
    )


if __name__ == "__main__":
    commands()
