"""Makes the weights of the classifier of emergencies, and counts the texts that the whole screen stops.

    python benchmarks/urgency.py fit
    python benchmarks/urgency.py score [DATA] [--dev]

DATA holds patients/questions.jsonl, patients/esi.jsonl and modern/clinical_notes.jsonl. Half of each was for choosing,
and --dev scores that half.
"""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any
from zlib import crc32

import numpy as np
import typer
from practice import ratio
from scipy.sparse import csr_matrix, diags
from sklearn.linear_model import LogisticRegression

from fangji.clinic.patterns import load_patterns
from fangji.clinic.reading import CaseReader, load_case_reader
from fangji.clinic.urgency import classifier
from fangji.clinic.urgency.dangers import DANGERS
from fangji.clinic.urgency.screening import screen
from fangji.plumbing.digest import digest
from fangji.plumbing.tables import read_table
from fangji.tools.suggest.relevance import written_sentences

commands = typer.Typer(help=__doc__, add_completion=False)

SET_ASIDE = Path(__file__).with_name("texts")
FIT = 5  # the inverse of the penalty
LEAST_FOR_A_DANGER = 0.25  # smaller weights are dropped, which keeps the file small


def labelled(path: Path) -> list[tuple[str, str]]:
    return [(row.cells["text"], row.cells["danger"]) for row in read_table(path).rows]


def training_texts() -> list[tuple[str, str]]:
    return [row for path in sorted(classifier.TEXTS.glob("*.tsv")) for row in labelled(path)]


def ordinary_signs(reader: CaseReader) -> Iterator[str]:
    """Bare lists of a few signs, as practitioners type them, drawn from the patterns that raise no alarm."""
    draw, findings = random.Random(0), reader.findings
    for pattern in load_patterns():
        if not any(alarm.stops for alarm in reader.read("，".join(pattern.signs)).alarms):
            signs = [name for name in pattern.signs if findings.kinds[name] == "symptom"]
            for _ in range(2):
                chosen = draw.sample(signs, min(len(signs), draw.randint(2, 5)))
                yield "，".join(draw.choice(findings.words[name][:6]).strip("^$") for name in chosen)


@commands.command()
def fit() -> None:
    """Each feature is scaled by how unevenly the two classes have it, as in Wang and Manning (2012)."""
    reader, written = load_case_reader(), training_texts()
    rows = [*written, *((text, "none") for text in (*ordinary_signs(reader), *written_sentences("unrelated")))]
    found = [set(map(classifier.key, classifier.features(reader.read(text), reader.findings))) for text, _ in rows]
    keys = np.array(sorted(key for key, count in Counter(k for own in found for k in own).items() if count > 1))
    columns = [np.flatnonzero(np.isin(keys, list(own), assume_unique=True)) for own in found]
    starts = np.cumsum([0, *map(len, columns)])
    held = csr_matrix((np.ones(starts[-1]), np.concatenate(columns), starts), shape=(len(rows), len(keys)))
    inputs = diags([classifier.scale(len(own)) for own in found]) @ held
    labels = np.array([label for _, label in rows])
    urgent = labels != "none"
    counts = [np.asarray(held[part].sum(0)).ravel() + 1 for part in (urgent, ~urgent)]
    uneven = np.abs(np.log(counts[0] / counts[0].sum() / (counts[1] / counts[1].sum()))) + 0.25
    urgency = LogisticRegression(C=FIT, solver="liblinear", random_state=0).fit(inputs @ diags(uneven), urgent)
    naming = LogisticRegression(C=10 * FIT, fit_intercept=False, max_iter=200).fit(inputs[urgent], labels[urgent])
    dangers = naming.coef_[[list(naming.classes_).index(danger) for danger in DANGERS]].T
    np.savez_compressed(
        classifier.WEIGHTS,
        keys=keys.astype(np.uint32),
        urgency=(urgency.coef_[0] * uneven / classifier.STEP).round().astype(np.int16),
        dangers=(dangers * (np.abs(dangers) > LEAST_FOR_A_DANGER) / classifier.STEP).round().astype(np.int16),
        bias=urgency.intercept_[0],
        texts=digest(written),
    )
    print(f"{len(rows):,} texts, {urgent.sum():,} of them urgent, gave {classifier.WEIGHTS.stat().st_size:,} bytes.")


@commands.command()
def score(data: Annotated[Path | None, typer.Argument()] = None, dev: bool = False) -> None:
    for name in () if dev else ("urgency_zh", "urgency_en"):
        rows = labelled(SET_ASIDE / f"{name}.tsv")
        report(f"{name}, emergencies", [text for text, label in rows if label != "none"])
        report(f"{name}, others", [text for text, label in rows if label == "none"])
    if data is None:
        return
    questions, vignettes = (half_of(data / "patients" / name, dev) for name in ("questions.jsonl", "esi.jsonl"))
    for label in sorted({row["urgency"] for row in questions}):
        report(f"questions, {label}", [row["text"] for row in questions if row["urgency"] == label])
    for levels in ((1, 2), (3,), (4, 5)):
        report(f"ESI levels {levels}", [row["text"] for row in vignettes if row["esi"] in levels])
    notes = (data / "modern/clinical_notes.jsonl").read_text("utf-8").splitlines()[not dev :: 2]
    report("case notes", [json.loads(line)["symptoms"] for line in notes])


def half_of(path: Path, dev: bool) -> list[dict[str, Any]]:
    rows = map(json.loads, path.read_text("utf-8").splitlines())
    return [row for row in rows if crc32(row["text"].encode()) % 2 != dev]


def report(name: str, texts: Sequence[str]) -> None:
    reader = load_case_reader()
    rules = [[flag.rule for flag in screen(reader.read(text), reader.findings).flags] for text in texts]
    by_rows = sum(bool(found) and found != ["classifier"] for found in rules)
    ratio(f"{name}: {sum(map(bool, rules))} stopped, {by_rows} by the rows", [(bool(found), 1) for found in rules])


if __name__ == "__main__":
    commands()
