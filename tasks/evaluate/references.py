"""The rows that models are scored on, and the slices of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fangji.normalization_rules.script import wording
from fangji.tasks.evaluate.seen import seen_in
from fangji.warehouse.versions import Version

LENGTHS = {"1": (1, 1), "2-4": (2, 4), "5-8": (5, 8), "9-12": (9, 12), "13+": (13, np.inf)}
SHORT_INDICATION = 3  # characters
FREQUENCIES = {"common": 0.01, "uncommon": 0.001, "rare": 0.0}  # the least share of training rows


@dataclass(frozen=True)
class References:
    split: str
    ids: list[str]
    groups: NDArray[np.int64]  # numbered from 0
    names: list[str]
    symptoms: list[str]
    herbs: list[list[str]]
    slices: dict[str, NDArray[np.bool_]]
    frequency: dict[str, str]  # the band of each herb in train; any other herb is rare


def read_references(version: Version) -> dict[str, References]:
    """Each scored split that has rows."""
    train = version.table("train", ["herbs"])["herbs"].to_pylist()
    frequency = frequency_bands(train)
    prescriptions = version.table("prescriptions", ["id", "source", "dynasty"]).to_pydict()
    dynasty_of = dict(zip(prescriptions["id"], prescriptions["dynasty"], strict=True))
    source_of = dict(zip(prescriptions["id"], prescriptions["source"], strict=True))
    splits = {split: version.table(split).to_pydict() for split in version.manifest.scored}
    seen = iter(seen_in(train, [herbs for rows in splits.values() for herbs in rows["herbs"]]))
    found = {}
    for split, rows in splits.items():
        if rows["id"]:
            groups = np.unique(rows["group_id"], return_inverse=True)[1]
            sources = [source_of[key] for key in rows["id"]]
            slices = _slices(rows["symptoms"], rows["herbs"], sources, np.fromiter(seen, bool, len(sources)))
            about = [version.manifest.sources[source] for source in sources]
            for name, values in {
                "dynasty": [dynasty_of[key] for key in rows["id"]],
                "kind": [source.kind for source in about],
                "wording": ["modern" if source.modern else "classical" for source in about],
                "corpus": [
                    "reference" if source.kind in ("site", "table") and not source.modern else "" for source in about
                ],
            }.items():
                if len(set(values)) > 1:
                    slices |= {
                        f"{name}:{value}": np.array(values) == value for value in sorted(set(filter(None, values)))
                    }
            found[split] = References(
                split, rows["id"], groups, rows["name"], rows["symptoms"], rows["herbs"], slices, frequency
            )
    return found


def frequency_bands(train: Sequence[Sequence[str]]) -> dict[str, str]:
    counts = Counter(herb for herbs in train for herb in herbs)
    return {
        herb: next(band for band, least in FREQUENCIES.items() if count / len(train) >= least)
        for herb, count in counts.items()
    }


def _slices(
    symptoms: Sequence[str], herbs: Sequence[Sequence[str]], sources: Sequence[str], seen: NDArray[np.bool_]
) -> dict[str, NDArray[np.bool_]]:
    lengths = np.array([len(row) for row in herbs])
    short = np.array([len(wording(text)) <= SHORT_INDICATION for text in symptoms])
    slices = {
        "seen": seen,
        "unseen": ~seen,
        **{f"length:{name}": (least <= lengths) & (lengths <= most) for name, (least, most) in LENGTHS.items()},
        "indication:short": short,
        "indication:long": ~short,
        **{f"source:{source}": np.array(sources) == source for source in sorted(set(sources))},
    }
    return {name: rows for name, rows in slices.items() if rows.any()}
