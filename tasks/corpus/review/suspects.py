"""What shows, with nothing to compare with, that a source's rows are not prescriptions for symptoms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow.compute as pc

from fangji.normalization_rules.script import NOT_LETTERS
from fangji.warehouse.versions import Version

LEAST_REPEATS = 5
LEAST_JUDGED = 20  # rows, to call one-herb prescriptions or rejects too many
_CHINESE = re.compile("[\u4e00-\u9fff]")
_MISPLACED = {
    "directions_as_symptoms": "have directions for use where the symptoms should be",
    "herbs_as_symptoms": "have herbs where the symptoms should be",
}


class Suspicion(NamedTuple):
    share: float  # of the source's records
    what: str
    id: str  # of the example's record
    example: str
    usual: float = 0.0  # a share that sound sources reach


def suspicions(version: Version) -> dict[tuple[str, str], Suspicion]:
    """By source and kind."""
    rejects = {row["id"]: row for row in version.table("rejects", ["id", "stage", "reason", "raw"]).to_pylist()}
    splits = [version.table(split, ["id", "herbs"]) for split in version.manifest.pair_tables]
    ids = (rows["id"].filter(pc.equal(pc.list_value_length(rows["herbs"]), 1)) for rows in splits)
    singles = {key for found in ids for key in found.to_pylist()}
    by_source: defaultdict[str, list[dict[str, str]]] = defaultdict(list)
    for row in version.table("prescriptions", ["id", "source", "indication", "composition"]).to_pylist():
        by_source[row["source"]].append(row)
    return {
        (source, kind): found
        for source, rows in by_source.items()
        for kind, found in _judge(rows, [rejects[row["id"]] for row in rows if row["id"] in rejects], singles)
    }


def _judge(
    rows: list[dict[str, str]], rejects: list[dict[str, str]], singles: set[str]
) -> Iterator[tuple[str, Suspicion]]:
    total = len(rows)
    for column in ("indication", "composition"):
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for row in rows:
            if row[column]:
                alike[NOT_LETTERS.sub("", row[column])].append(row["id"])
        text, ids = max(alike.items(), key=lambda item: len(item[1]), default=("", []))
        if len(ids) >= LEAST_REPEATS:
            yield column, Suspicion(len(ids) / total, f"have one and the same {column}", ids[0], text)
    for reason, what in _MISPLACED.items():
        if found := [reject for reject in rejects if reject["reason"] == reason]:
            yield reason, Suspicion(len(found) / total, what, found[0]["id"], found[0]["raw"])
    if foreign := [row for row in rows if _is_foreign(row["indication"])]:
        what = "have symptoms that are not Chinese text"
        yield "foreign", Suspicion(len(foreign) / total, what, foreign[0]["id"], foreign[0]["indication"])
    if total < LEAST_JUDGED:
        return
    if single := [row for row in rows if row["id"] in singles]:
        first = single[0]
        yield (
            "single",
            Suspicion(len(single) / total, "have one herb only", first["id"], first["composition"], usual=0.6),
        )
    if unusable := [reject for reject in rejects if reject["stage"] == "clean"]:
        [(reason, _)] = Counter(reject["reason"] for reject in unusable).most_common(1)
        first, what = next(one for one in unusable if one["reason"] == reason), f"are rejected, most as {reason}"
        yield "unusable", Suspicion(len(unusable) / total, what, first["id"], first["raw"], usual=0.45)


def _is_foreign(text: str) -> bool:
    return bool(text) and ("\ufffd" in text or not _CHINESE.search(text))
