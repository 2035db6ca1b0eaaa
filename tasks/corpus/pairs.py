"""A usable prescription, as the stages that compare and split rows see it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from sys import intern

import pyarrow as pa

from fangji.normalization_rules.script import wording
from fangji.warehouse.parquet import read_parquet

Weights = dict[str, float]  # by herb, in any one unit


@dataclass(frozen=True, slots=True)
class Pair:
    id: str
    source: str
    name: str
    symptoms: str
    herbs: tuple[str, ...]
    effect: str = ""
    has_origin: bool = False
    anchor: str = ""  # a hash of the raw text, which no rule can change
    patient: str = ""
    complete: bool = True  # every ingredient resolved
    weights: tuple[float, ...] = ()  # beside `herbs`; 0 where one is not known


def read_pairs(source: str, cleaned: Path) -> Iterator[Pair]:
    """Those of a cleaned shard."""
    weights = herb_weights(read_parquet(cleaned / "ingredients.parquet", ["prescription_id", "herb", "grams", "share"]))
    columns = ["id", "name", "symptoms", "herbs", "effect", "origin", "anchor", "patient", "complete"]
    rows = zip(*read_parquet(cleaned / "pairs.parquet", columns).to_pydict().values(), strict=True)
    for key, name, symptoms, herbs, effect, origin, anchor, patient, complete in rows:
        labels = tuple(map(intern, herbs))
        own = tuple(weights[key].get(herb, 0) for herb in labels) if key in weights else ()
        yield Pair(key, source, name, symptoms, labels, effect, bool(origin), anchor, patient, complete, own)


def herb_weights(ingredients: pa.Table) -> dict[str, Weights]:
    """By prescription. Equal parts (各等分) have shares and no grams; a list with counted herbs has only grams."""
    grams: defaultdict[str, Weights] = defaultdict(dict)
    shares: defaultdict[str, Weights] = defaultdict(dict)
    columns = ingredients.select(["prescription_id", "herb", "grams", "share"]).to_pydict().values()
    for key, herb, weight, share in zip(*columns, strict=True):
        for found, value in ((grams, weight), (shares, share)):
            if herb and value:
                found[key][herb] = found[key].get(herb, 0) + value
    return dict(grams | shares)


def merge_duplicates(pairs: Sequence[Pair], private: Collection[str]) -> list[list[Pair]]:
    """The rows of each distinct symptoms and herb set.

    The first stands for the others. It is complete if any is; next it is of a public source, so that an export has it;
    and next it is the one that says most about itself.
    """

    def rank(pair: Pair) -> tuple[bool, bool, bool, bool, str]:
        return not pair.complete, pair.source in private, not pair.has_origin, not pair.effect, pair.id

    alike: defaultdict[tuple[str, ...], list[Pair]] = defaultdict(list)
    for pair in sorted(pairs, key=rank):
        alike[wording(pair.symptoms), *sorted(pair.herbs)].append(pair)
    return list(alike.values())
