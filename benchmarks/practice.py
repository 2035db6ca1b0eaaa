"""How well whole formulas answer: the right formula first or among the first three, herb F1, and grams."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from scipy.stats import bootstrap

from fangji import Suggester
from fangji.clinic.suggestion import Formula
from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tasks.sources.saved import extract_files
from fangji.tools.suggest.calibration import expected_calibration_error

TEXTS = Path(__file__).with_name("texts")

# CMDD's names of eleven signs, and ours.
EVERYDAY = {name: [name] for name in ("咳嗽", "发热", "呕吐", "鼻塞", "腹痛")} | {
    "腹泻": ["泄泻", "便溏"],
    "稀便": ["泄泻", "便溏"],
    "鼻流涕": ["流涕"],
    "打喷嚏": ["喷嚏"],
    "便秘": ["便秘", "大便干"],
    "食欲不振": ["纳呆"],
}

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


def json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def is_formula(name: str, herbs: set[str], written: str) -> bool:
    """By its name, or by the very herbs of one of the formulas that are written."""
    return any(name == part or set(parse_composition(part).herbs) == herbs for part in written.split("合"))


def own_herbs(formula: Formula) -> set[str]:
    """Before its changes."""
    herbs = {herb.herb for herb in formula.herbs} - {change.herb for change in formula.added}
    return herbs | {change.herb for change in formula.removed}


@commands.command()
def cases(file: Path, workspace: Annotated[Path | None, typer.Argument()] = None, despite_urgent: bool = False) -> None:
    """What is served for cases with a `text`, acceptable `formulas` by name, and herbs that must `never` come."""
    rows = json_lines(file)
    answers = Suggester(workspace).suggest_many([r["text"] for r in rows], evidence=0, despite_urgent=despite_urgent)
    full = [(row, answer) for row, answer in zip(rows, answers, strict=True) if row["formulas"]]
    hits = [[formula.name in row["formulas"] for formula in answer.formulas] for row, answer in full]
    ratio("first", [(any(found[:1]), 1) for found in hits])
    ratio("among the first three", [(any(found), 1) for found in hits])
    stopped = sum(bool(answer.urgent and not answer.formulas) for _, answer in full)
    print(f"stopped as urgent: {stopped}; asked: {sum(not answer.formulas for _, answer in full) - stopped}")
    offered = [({h.herb for f in answer.formulas for h in f.herbs}, answer.herbs, row["never"]) for row, answer in full]
    in_first, in_any = (sum(not set(one[at]).isdisjoint(one[2]) for one in offered) for at in (1, 0))
    print(f"an herb that must never come: in the first formula {in_first}, in any {in_any}")
    fits = [formula.fit for _, answer in full for formula in answer.formulas]
    print(f"calibration error of the fit: {expected_calibration_error(fits, [hit for own in hits for hit in own]):.3f}")
    thin = [answer for row, answer in zip(rows, answers, strict=True) if not row["formulas"]]
    print(f"cases with too little to go by: {len(thin)}, answered {sum(bool(answer.herbs) for answer in thin)}")


@commands.command()
def passages(workspace: Path, held_out: Path) -> None:
    """On passages that the workspace has not read."""
    rows = [row for row in extract_files([held_out], "passages", None, None) if isinstance(row, dict)]
    answers = Suggester(workspace).suggest_many(
        [str(row["indication"]) for row in rows], evidence=0, despite_urgent=True
    )
    hits = [
        [is_formula(formula.name, own_herbs(formula), str(row["name"])) for formula in answer.formulas]
        for row, answer in zip(rows, answers, strict=True)
    ]
    print(f"asked: {sum(not answer.formulas for answer in answers)}")
    ratio("first", [(any(found[:1]), 1) for found in hits])
    ratio("among the first three", [(any(found), 1) for found in hits])


@commands.command()
def notes(workspace: Path, file: Path, half: int = 1) -> None:
    """On the odd lines of a file of case notes; the even ones (0) are for choosing."""
    rows = json_lines(file)[half::2]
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
    print(f"asked: {sum(not answer.herbs for answer in answers)}; urgent: {sum(bool(one.urgent) for one in answers)}")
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
    rows = json_lines(file)[half::2]
    ratio(
        "recognized",
        [(sum(bool(load_findings().read(words)) for words in row["findings"]), len(row["findings"])) for row in rows],
    )


@commands.command()
def signs(file: Path, split: str = "dev") -> None:
    """On CMDD's sentences, whose signs people marked as present or absent. Its train part is for choosing."""
    findings, found = load_findings(), defaultdict[tuple[str, str], list[bool]](list)
    for row in (row for row in json_lines(file) if row["split"] == split):
        present = findings.with_implied(one.finding for one in findings.read(row["text"]) if one.status == "present")
        for sign, status in zip(row["normalized"], row["status"], strict=False):  # a few rows lack a status
            names = EVERYDAY.get(sign) or [one.finding for one in findings.read(sign)]
            group = "everyday signs" if sign in EVERYDAY else "other signs"
            if len({other for name, other in zip(row["normalized"], row["status"], strict=False) if name == sign}) > 1:
                group += " that the sentence marks both ways"
            found[group, status].append(not present.isdisjoint(names))
    for (group, status), hits in sorted(found.items()):
        print(f"{group}, {status}: {sum(hits)} of {len(hits)} are read as present")


if __name__ == "__main__":
    commands()
