"""How the findings of the same indications differ, before and after an edit to the rules."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from fangji.normalization_rules.symptoms.findings import Findings
from fangji.tools.loaded import LoadedVersion

UNKNOWN = "(unknown)"
UNREAD = "(not read)"

Readings = dict[str, dict[str, str]]  # by record and words, what they mean


def stored_findings(loaded: LoadedVersion, ids: Collection[str]) -> Readings:
    rows = defaultdict(list)
    table = loaded.rows("symptoms", "prescription_id", list(ids))
    for key, *cells in zip(
        *table.select(["prescription_id", "finding", "denied", "words"]).to_pydict().values(), strict=True
    ):
        rows[key].append(tuple(cells))
    return {key: _meanings(rows[key]) for key in ids}


def read_findings(texts: Mapping[str, str], findings: Findings) -> Readings:
    readings = {}
    for key, text in texts.items():
        found, unknown = findings.read_all(text)
        rows = [(one.finding, one.denied, one.words) for one in found]
        readings[key] = _meanings([*rows, *((None, False, phrase) for phrase in unknown)])
    return readings


def reworded(before: Readings, after: Readings) -> Counter[tuple[str, str, str]]:
    """How many records read these words as one thing before, and as another after."""
    return Counter(
        (words, was.get(words, UNREAD), after[key].get(words, UNREAD))
        for key, was in before.items()
        for words in was | after[key]
        if was.get(words) != after[key].get(words)
    )


def _meanings(rows: Iterable[tuple[str | None, bool, str]]) -> dict[str, str]:
    found = defaultdict(list)
    for finding, denied, words in rows:
        found[words].append("−" * denied + (finding or UNKNOWN))
    return {words: "、".join(sorted(names)) for words, names in found.items()}
