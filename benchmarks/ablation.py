"""Dev F1 of the flagship without each of its parts, and of `neighbours`, with paired 95% intervals.

Outputs and checkpoints stay in FOLDER, so a run goes on where it stopped, and several can share the work.
"""

import argparse
import json
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from fangji.models.base import FitContext
from fangji.models.registry import build_model
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tasks.evaluate.ratios import slice_ratios
from fangji.tasks.evaluate.references import References, read_references
from fangji.tasks.evaluate.resampling import Estimate, Resampler, combine
from fangji.tasks.train.run import read_examples
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

WHOLE_MODELS = ("flagship", "neighbours")
READER_PARTS = ("findings", "period", "habits", "negation", "loose_pairs", "outline")
LATER_PARTS = ("meaning", "own_family", "rerank")  # these leave the readers as they are
VARIANTS = (*WHOLE_MODELS, *READER_PARTS, *LATER_PARTS)
LONG_TEXT = 45  # characters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="*", choices=VARIANTS, default=VARIANTS, help="train just these")
    options = parser.parse_args()

    version = current_version(Workspace(options.workspace))
    folder = options.folder / version.id
    for variant in options.only:
        if not (folder / f"{variant}.json").exists():
            run(variant, version, folder)
    print(f"version {version.id}: {version.manifest.counts['train']:,} training rows")
    report(read_references(version)["dev"], folder)


def run(variant: str, version: Version, folder: Path) -> None:
    checkpoints = folder / variant
    checkpoints.mkdir(parents=True, exist_ok=True)
    for reader in (folder / "flagship").glob("reader*.safetensors") if variant in LATER_PARTS else ():
        shutil.copy(reader, checkpoints)
    model = build_model(variant) if variant in WHOLE_MODELS else build_model("flagship", {variant: False})
    train, dev = (read_examples(model, version, split, load_findings()) for split in ("train", "dev"))
    began = time.process_time()
    model.fit(train, dev, FitContext(checkpoints))
    seconds = time.process_time() - began
    outputs = model.predict([row.tokens for row in dev])
    (folder / f"{variant}.json").write_text(json.dumps({"seconds": seconds, "outputs": outputs}))
    if variant != "flagship":
        shutil.rmtree(checkpoints)


def report(dev: References, folder: Path) -> None:
    resampler = Resampler(dev.groups)
    long = np.array([len(text) >= LONG_TEXT for text in dev.symptoms])
    dev = replace(dev, slices={"all": np.ones_like(long), "long": long})
    whole: Estimate | None = None
    for variant in (variant for variant in VARIANTS if (folder / f"{variant}.json").exists()):
        result = json.loads((folder / f"{variant}.json").read_bytes())
        ratios = slice_ratios(dev, result["outputs"])
        f1, on_long = resampler.estimate([ratios["all", "f1"], ratios["long", "f1"]])
        whole = f1 if variant == "flagship" else whole
        change = f"  change {shown(combine([f1, whole], [1, -1]))}" if whole and whole is not f1 else ""
        name = variant if variant in WHOLE_MODELS else f"no {variant}"
        print(
            f"{name:15} {shown(f1)}  {long.sum()} long texts {on_long.value:.2%}  {result['seconds']:.0f} CPU s{change}"
        )


def shown(estimate: Estimate) -> str:
    low, high = estimate.interval()
    return f"{estimate.value:.2%}" + ("" if low is None else f" ({low:.2%} to {high:.2%})")


if __name__ == "__main__":
    main()
