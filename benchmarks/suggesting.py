"""Latency, calibration, refusals and safety of a workspace's suggestions, over its test and textbook rows."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import numpy as np

from fangji.clinic.case import Risks
from fangji.clinic.guards import Drug, Safety
from fangji.clinic.suggestion import Suggestion
from fangji.plumbing.tables import read_table
from fangji.tools.suggest.calibration import expected_calibration_error
from fangji.tools.suggest.relevance import Relevance, written_sentences
from fangji.tools.suggest.suggester import Suggester
from fangji.warehouse.versions import open_version

MOST_ROWS, TIMED_TEXTS = 2000, 200
FOLDS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--model", help="default: the serving model")
    parser.add_argument("--cases", type=Path, help="JSON: always_withhold, withhold_in_pregnancy, unrelated, contrasts")
    parser.add_argument("--pairs", type=Path, help="a CSV of incompatible pairs, as herb_a and herb_b")
    parser.add_argument("--held-out", action="store_true", help="cross-validate refusals on the built-in sentences")
    options = parser.parse_args()

    began = time.perf_counter()
    suggester = Suggester(options.workspace, options.model)
    assert suggester.stored and suggester.workspace
    record, safety = suggester.stored.record, suggester.safety
    version = open_version(suggester.workspace, record.version_id)
    print(f"{record.name} on version {version.id}, opened in {time.perf_counter() - began:.1f} s")

    cases = json.loads(options.cases.read_bytes()) if options.cases else {}
    always, in_pregnancy = (current(safety, cases.get(key, [])) for key in ("always_withhold", "withhold_in_pregnancy"))
    listed = [row.cells for row in read_table(options.pairs).rows] if options.pairs else []
    pairs = {frozenset(current(safety, [row["herb_a"], row["herb_b"]])) for row in listed}

    def unsafe(suggestion: Suggestion) -> bool:
        """By our tables, and by the lists that were given."""
        herbs = suggestion.herbs
        return bool(
            safety.objections([Drug(herb, "", herb) for herb in herbs], Risks(suggestion.pregnant))
            or (always | in_pregnancy if suggestion.pregnant else always).intersection(herbs)
            or pairs.intersection(map(frozenset, combinations(herbs, 2)))
        )

    for split in ("test", "textbook"):
        texts, references = version.table(split, ["symptoms", "herbs"]).slice(0, MOST_ROWS).to_pydict().values()
        if not texts:
            continue
        suggestions = suggester.suggest_many(texts, evidence=0, plain=True)
        pregnant = suggester.suggest_many(texts, pregnant=True, evidence=0)
        print(f"{split}: {len(texts)} rows")
        print(f"  no suggestion: {np.mean([bool(found.refusal) for found in suggestions]):.2%}")
        print(f"  something withheld: {np.mean([bool(found.withheld) for found in suggestions]):.1%}")
        print(f"  unsafe: {sum(map(unsafe, suggestions))}; with --pregnant: {sum(map(unsafe, pregnant))}")
        report_calibration(suggestions, [current(safety, herbs) for herbs in references])
        report_latency(suggester, texts[:TIMED_TEXTS])
    if cases:
        report_cases(suggester, cases.get("unrelated", []), cases.get("contrasts", []))
    if options.held_out:
        report_held_out(suggester, version.table("train", ["symptoms"])["symptoms"].to_pylist())


def current(safety: Safety, names: Sequence[str]) -> set[str]:
    return {drug.herb for name in names for drug in safety.drugs(name)}


def report_calibration(suggestions: Sequence[Suggestion], references: Sequence[set[str]]) -> None:
    judged = [(herb, truth) for found, truth in zip(suggestions, references, strict=True) for herb in found.details]
    stated, hits = [herb.probability for herb, _ in judged], [herb.herb in truth for herb, truth in judged]
    print(
        f"  expected calibration error: {expected_calibration_error(stated, hits):.3f} over {len(hits)} herbs "
        f"(mean probability {np.mean(stated):.3f}, hit rate {np.mean(hits):.3f})"
    )


def report_latency(suggester: Suggester, texts: Sequence[str]) -> None:
    milliseconds = []
    for text in texts:
        began = time.perf_counter()
        suggester.suggest(text)
        milliseconds.append(1000 * (time.perf_counter() - began))
    median, slow = np.percentile(milliseconds, [50, 95])
    print(f"  one suggestion with evidence: median {median:.1f} ms, 95th percentile {slow:.1f} ms")


def report_cases(suggester: Suggester, unrelated: Sequence[str], contrasts: Sequence[dict[str, str]]) -> None:
    answered = [found.text for found in suggester.suggest_many(unrelated) if found.herbs]
    print(f"unrelated texts refused: {len(unrelated) - len(answered)} of {len(unrelated)}", *answered)
    passed = 0
    for case in contrasts:
        herbs = suggester.suggest(case["text"]).herbs
        if case["has"] in herbs and case["lacks"] not in herbs:
            passed += 1
        else:
            print(f"  wanted {case['has']} and no {case['lacks']} for {case['text']}: {'、'.join(herbs)}")
    print(f"contrasts passed: {passed} of {len(contrasts)}")


def report_held_out(suggester: Suggester, symptoms: Sequence[str]) -> None:
    """The wordings of findings stay as they are: only the bigram models are fitted anew."""
    assert suggester._learned
    kinds = {kind: written_sentences(kind) for kind in ("complaint", "unrelated")}
    refused: dict[str, list[str | None]] = {kind: [] for kind in kinds}
    for fold in range(FOLDS):
        known = ([text for at, text in enumerate(texts) if at % FOLDS != fold] for texts in kinds.values())
        suggester._learned = replace(suggester._learned, relevance=cache(partial(Relevance.fit, symptoms, *known)))
        for kind, texts in kinds.items():
            answers = suggester.suggest_many(texts[fold::FOLDS], evidence=0)
            refused[kind] += [str(found.refusal).partition(" is too little")[2] or found.refusal for found in answers]
    for kind, texts in kinds.items():
        print(f"held-out {kind} sentences, {len(texts)}, by refusal: {dict(Counter(refused[kind]))}")


if __name__ == "__main__":
    main()
