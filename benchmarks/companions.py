"""The companion tools' scores: python benchmarks/companions.py [FILE OF DESCRIPTIONS]"""

import random
import sys
import time
from dataclasses import replace
from pathlib import Path

from fangji.files.terminal import print_table
from fangji.tasks.companions.options import TableOptions
from fangji.tasks.hypertension.knowledge import load_knowledge
from fangji.tasks.hypertension.scoring import MODELS, score_amounts, split_cases
from fangji.tasks.hypertension.synthetic import synthetic_cases
from fangji.tasks.triage.descriptions import document_types, gather_descriptions
from fangji.tasks.triage.scoring import score_models


def hypertension() -> None:
    knowledge, draw = load_knowledge(), random.Random(0)
    train, test = split_cases(knowledge, synthetic_cases(knowledge))
    few = [case for name in knowledge.states for case in [case for case in train if case.state == name][:20]]
    rivals = [replace(case, grams={h: g * draw.choice((0.6, 1.5)) for h, g in case.grams.items()}) for case in train]
    rows = []
    for name, cases in (("160 a state", train), ("20 a state", few), ("160, and 32 that conflict", train + rivals[::5])):
        found = {(s.model, s.metric): s.value for s in score_amounts(knowledge, cases, test) if s.slice == "all"}
        rows.append([name, *(f"{found[m, 'mean_error_g']:.2f} g, {found[m, 'within_tolerance']:.1%}" for m in MODELS)])
    print_table(["training cases", *MODELS], rows, "Synthetic cases: mean error, and the share within tolerance")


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


if __name__ == "__main__":
    if sys.argv[1:]:
        triage(Path(sys.argv[1]))
    else:
        hypertension()
