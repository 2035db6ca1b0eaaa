"""The companion tools' scores: python benchmarks/companions.py [FILE OF DESCRIPTIONS]"""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fangji.companions.hypertension.cases import Case
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.companions.hypertension.scoring import MODELS, score_amounts, split_cases
from fangji.companions.hypertension.synthetic import synthetic_cases
from fangji.companions.options import TableOptions
from fangji.companions.triage.descriptions import document_types, gather_descriptions, label_key
from fangji.companions.triage.router import Router
from fangji.companions.triage.scoring import SEEDS, score_models, split_examples
from fangji.plumbing.tables import write_table
from fangji.plumbing.terminal import print_table


def hypertension() -> None:
    knowledge, draw = load_knowledge(), random.Random(0)
    train, test = split_cases(knowledge, synthetic_cases(knowledge))
    few = [case for name in knowledge.states for case in [case for case in train if case.state == name][:20]]

    def changed(cases: list[Case], change: Callable[[float], float]) -> list[Case]:
        return [replace(case, grams={herb: change(grams) for herb, grams in case.grams.items()}) for case in cases]

    def with_rivals(cases: list[Case]) -> list[Case]:
        return cases + changed(cases[::5], lambda grams: grams * draw.choice((0.6, 1.5)))

    trials = {
        "160": train,
        "160, and 32 that conflict": with_rivals(train),
        "20": few,
        "20, and 4 that conflict": with_rivals(few),
        "20, each seen three times": changed(few * 3, lambda grams: grams + draw.choice((-0.5, 0, 0.5))),
    }
    rows = []
    for name, cases in trials.items():
        found = {(s.model, s.metric): s.value for s in score_amounts(knowledge, cases, test) if s.slice == "all"}
        rows.append([name, *(f"{found[m, 'mean_error_g']:.2f} g, {found[m, 'within_tolerance']:.1%}" for m in MODELS)])
    print_table(
        ["cases a state", *MODELS], rows, f"{len(test)} synthetic cases: mean error, and share within tolerance"
    )


def triage(file: Path) -> None:
    found, started = gather_descriptions(None, TableOptions().reading(file)), time.process_time()
    rows: dict[tuple[str, str, str], list[str]] = {}
    for score in score_models(found.examples, document_types(None)):
        if score.seed is None and score.slice == "all":
            spread = f" ({score.low:.1%} to {score.high:.1%})" if score.low != score.high else ""
            rows.setdefault((score.variant, score.split, score.model), []).append(f"{score.value:.1%}{spread}")
    print_table(
        ["variant", "split", "model", "top-1", "top-3", "first among labels", "macro F1"],
        [[*key, *figures] for key, figures in sorted(rows.items())],
        f"{len(found.rows)} rows, {len(found.rejects)} rejected; {time.process_time() - started:.0f} CPU seconds",
    )


def answers(file: Path) -> None:
    """What the command says, abstentions included, for held-out descriptions that have a specialty."""
    examples, documents = gather_descriptions(None, TableOptions().reading(file)).examples, document_types(None)
    rows = []
    for seed in SEEDS["by-description"]:
        train, test = split_examples(examples, "by-description", seed)
        with tempfile.TemporaryDirectory() as folder:
            write_table(path := Path(folder, "train.csv"), ("description", "specialty"), train)
            router = Router(options=TableOptions().reading(path))
        filed = {one for one in test if label_key(one.label) not in documents}
        found = [router.triage(text) for text in sorted({one.text for one in filed})]
        right = [(one.text, one.specialties[0].name) in filed for one in found if one.specialties]
        rows.append([seed, len(found), f"{1 - len(right) / len(found):.1%}", f"{sum(right) / len(right):.1%}"])
    print_table(["split", "descriptions", "no answer", "first among labels, of the rest"], rows, "As `fangji triage`")


if __name__ == "__main__":
    if sys.argv[1:]:
        triage(Path(sys.argv[1]))
        answers(Path(sys.argv[1]))
    else:
        hypertension()
