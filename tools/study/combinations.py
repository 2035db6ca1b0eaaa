"""Herbs that go together: clusters, core combinations, and the named formulas that they resemble."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, prod

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.rule_tables import split_list
from fangji.tasks.audit.shares import FEWEST
from fangji.tools.study.associations import Associations
from fangji.tools.study.sample import Sample

MOST_CORES, SEEDS_TRIED = 8, 300
KEPT_SHARE = 0.6  # an herb joins a core if this share of the core's prescriptions hold it
LEAST_JACCARD, MOST_LIKENESSES = 0.3, 2


@dataclass(frozen=True)
class Clustering:
    herbs: list[str]
    linkage: NDArray[np.float64]  # as SciPy has it
    clusters: list[list[str]]


@dataclass(frozen=True)
class Core:
    herbs: tuple[str, ...]
    count: int
    lift: float


@dataclass(frozen=True)
class Likeness:
    formula: str
    shared: int
    size: int


def cluster_herbs(sample: Sample, top: int, clusters: int) -> Clustering | None:
    """Ward's linkage on √(1 − φ), which is Euclidean. Jaccard's distance would put all common herbs together."""
    herbs = [herb for herb in sample.herbs[:top] if sample.counts[herb] > 1]
    if len(herbs) < 3 or len(sample) < FEWEST:
        return None
    distances = np.nan_to_num(pdist(sample.dense(herbs).T.astype(float), "correlation"), nan=1)  # an herb in all
    linkage = hierarchy.linkage(np.sqrt(distances.clip(0)), "ward")
    members: dict[int, list[str]] = {}
    for herb, label in zip(herbs, hierarchy.fcluster(linkage, clusters, "maxclust"), strict=True):
        members.setdefault(label, []).append(herb)
    return Clustering(herbs, linkage, list(members.values()))


def find_cores(sample: Sample, associations: Associations) -> list[Core]:
    """The sets of three or four herbs that most exceed chance, each grown while it stays frequent."""

    def lift(herbs: Sequence[str], count: int) -> float:
        return count / len(sample) / prod(sample.counts[herb] / len(sample) for herb in herbs)

    sets = {herbs: count for herbs, count in associations.itemsets.items() if len(herbs) > 2}
    weights = {herbs: count * log(lift(herbs, count)) for herbs, count in sets.items()}
    frequent = [herbs[0] for herbs in associations.itemsets if len(herbs) == 1]
    dense = sample.dense(frequent)
    cores: list[Core] = []

    def is_new(herbs: Sequence[str]) -> bool:
        return all(2 * len(set(herbs) & set(core.herbs)) <= len(herbs) for core in cores)

    tried = 0
    for seed in sorted(weights, key=lambda herbs: (-weights[herbs], herbs)):
        if weights[seed] <= 0 or len(cores) == MOST_CORES or tried == SEEDS_TRIED:
            break
        if not is_new(seed):
            continue
        tried += 1
        members = np.isin(frequent, seed)
        held = dense[dense[:, members].all(axis=1)]
        while (counts := held.sum(axis=0) * ~members).max() >= max(associations.least, KEPT_SHARE * len(held)):
            members[counts.argmax()] = True
            held = held[held[:, counts.argmax()]]
        if is_new(herbs := tuple(frequent[place] for place in np.flatnonzero(members))):
            cores.append(Core(herbs, len(held), lift(herbs, len(held))))
    return cores


class NamedFormulas:
    def __init__(self, rules: Rules) -> None:
        names: dict[frozenset[str], list[str]] = {}
        for row in rules.current["formulas"].values():
            herbs = frozenset(herb for name in split_list(row["herbs"]) for herb in _labels(rules, name))
            names.setdefault(herbs, []).append(row["name"])
        self._formulas = {herbs: _usual(spellings) for herbs, spellings in names.items()}

    def like(self, herbs: Sequence[str]) -> list[Likeness]:
        """The closest by Jaccard's index."""
        shares = [(name, len(held.intersection(herbs)), len(held)) for held, name in self._formulas.items()]
        scored = sorted((-shared / (len(herbs) + size - shared), name, shared, size) for name, shared, size in shares)
        found: dict[str, Likeness] = {}
        for score, name, shared, size in scored:
            if -score >= LEAST_JACCARD and shared >= min(3, len(herbs), size) > 1:
                found.setdefault(name, Likeness(name, shared, size))
        return list(found.values())[:MOST_LIKENESSES]


def _labels(rules: Rules, name: str) -> list[str]:
    found = [name] if name in rules.herbs else resolved.herbs if (resolved := rules.resolve(name)) else ()
    return [herb for herb in found if rules.herbs[herb].role == "herb"]


def _usual(names: Sequence[str]) -> str:
    """Of one formula's names: 四君子汤, and not 四君汤, 四君子丸 or 局方四君子汤."""
    bare = [name for name in names if not any(name != other and name.endswith(other) for other in names)]
    return max(bare, key=lambda name: (name.endswith("汤"), len(name)))
