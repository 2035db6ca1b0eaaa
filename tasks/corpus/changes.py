"""What a source has changed in its own prescriptions since an earlier version.

Raw texts are compared, and read with one set of rules, so neither a rule nor the order of rows is a change.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pyarrow.compute as pc

from fangji.normalization_rules.compositions.composition import LONGEST_COMPOSITION, parse_composition
from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.script import wording
from fangji.warehouse.versions import Version

KEPT_WORDING = 0.6  # of the old text's bigrams, in a small edit
SAME_HERBS = 0.7  # Jaccard, in a small edit


class Said(NamedTuple):
    id: str
    name: str
    symptoms: str
    composition: str

    def __str__(self) -> str:
        return f"{self.name} | {self.symptoms[:40]} | {self.composition[:40]}".replace("\n", " ")


@dataclass
class Changes:
    total: int  # distinct prescriptions before
    rewritten: list[tuple[Said, Said | None]]  # None where an unrelated row took its place
    edited: list[tuple[Said, Said | None]]
    removed: list[Said]


def read_said(version: Version, source: str | None, rules: Rules) -> dict[tuple[str, str], Said]:
    """A source's distinct prescriptions, or all sources', by what they say."""
    table = version.table("records", ["source", "id", "name", "indication", "effect", "composition"])
    rows = (table.filter(pc.field("source") == source) if source else table).drop_columns("source")
    found = (
        Said(key, name, indication or effect, composition)
        for key, name, indication, effect, composition in zip(*rows.to_pydict().values(), strict=True)
    )
    return {(wording(rules.fold(row.symptoms)), wording(rules.fold(row.composition))): row for row in found}


def compare_source(old: Version, new: Version, source: str, rules: Rules) -> Changes:
    before, after = read_said(old, source, rules), read_said(new, source, rules)
    changes = Changes(len(before), [], [], [])
    fresh = [row for said, row in after.items() if said not in before]
    successors: defaultdict[tuple[int, str], list[Said]] = defaultdict(list)
    for row in fresh:
        for handle in _handles(row):
            successors[handle].append(row)
    for was in (row for said, row in before.items() if said not in after):
        candidates = [row for handle in _handles(was) for row in successors[handle][:3]]
        if alike := next((now for now in candidates if _is_small_edit(was, now, rules)), None):
            changes.edited.append((was, alike))
        elif candidates:
            changes.rewritten.append((was, candidates[0]))
        else:
            changes.removed.append(was)
    # Rows that went while as many others came are replaced, though no count falls.
    replaced = max(0, len(fresh) - len(changes.edited) - len(changes.rewritten))
    changes.rewritten += [(was, None) for was in changes.removed[:replaced]]
    return changes


def _handles(row: Said) -> Iterator[tuple[int, str]]:
    return (handle for handle in enumerate((row.name, row.composition, row.symptoms, row.id)) if handle[1])


def _is_small_edit(was: Said, now: Said, rules: Rules) -> bool:
    old, new = (Counter(pairwise(f" {wording(rules.fold(row.symptoms))}")) for row in (was, now))
    if (old & new).total() < KEPT_WORDING * old.total():
        return False
    if was.composition == now.composition:
        return True
    had, has = (set(parse_composition(row.composition[:LONGEST_COMPOSITION], rules).herbs) for row in (was, now))
    return (had <= has and len(has - had) <= 2) or len(had & has) >= SAME_HERBS * len(had | has)
