"""The unresolved names of the current version, by impact. The version is read once, and the rules each time."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import pyarrow.compute as pc

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.warehouse.versions import current_version, read_version
from fangji.warehouse.workspace import Workspace

_NAME_REJECTS = ["unresolved_herbs", "no_herbs", "unknown_formula", "ambiguous_formula"]


@dataclass(frozen=True)
class Occurrence:
    id: str
    source: str
    prescription: str
    origin: str
    composition: str
    raw: str  # the entry that holds the name
    rejected: bool  # for its unknown names


@dataclass(frozen=True)
class OpenName:
    name: str
    mentions: Sequence[Occurrence]

    @property
    def prescriptions(self) -> list[Occurrence]:
        """The first mention in each."""
        first: dict[str, Occurrence] = {}
        for mention in self.mentions:
            first.setdefault(mention.id, mention)
        return list(first.values())

    @property
    def rejected(self) -> int:
        return len({mention.id for mention in self.mentions if mention.rejected})

    @property
    def rank(self) -> tuple[int, str]:
        return -self.rejected - len(self.mentions), self.name


class Queue:
    """By rejected prescriptions plus mentions. What the rules have settled since the build is left out."""

    def __init__(self, workspace: Workspace) -> None:
        self.version, self.rules = current_version(workspace), load_record_rules(workspace.rules)
        self._built, self.frequencies = _as_built(self.version.folder)
        self._checked = _checked(self.version.folder, self.rules)

    def find(self, name: str) -> OpenName | None:
        if name in self._built and name not in self._checked:
            settled = cache(lambda source, book: _is_settled(name, self.rules.names, source, book))
            mentions = self._built[name].mentions
            still = [m for m in mentions if not self._is_corrected(m) and not settled(m.source, m.origin)]
            self._checked[name] = OpenName(name, still) if still else None
        return self._checked.get(name)

    def names(self, containing: str = "") -> Iterator[OpenName]:
        """A new rule can only lower a name's rank, so the first names come without a look at the rest."""
        fold = self.rules.names.fold
        wanted = fold(containing.strip())
        waiting: list[tuple[tuple[int, str], OpenName]] = []
        for built in self._built.values():
            while waiting and waiting[0][0] < built.rank:
                yield heapq.heappop(waiting)[1]
            if (not wanted or wanted in fold(built.name)) and (found := self.find(built.name)):
                heapq.heappush(waiting, (found.rank, found))
        yield from (found for _, found in sorted(waiting))

    def _is_corrected(self, mention: Occurrence) -> bool:
        correction = self.rules.corrections.get(mention.id)
        if correction is None:
            return False
        composition = correction.texts.get("composition", mention.composition)
        return bool(correction.excluded_because) or composition != mention.composition


@lru_cache(maxsize=1)
def _checked(_folder: Path, _rules: RecordRules) -> dict[str, OpenName | None]:
    """What `find` has worked out so far, for as long as the version and the rules stay the same."""
    return {}


@lru_cache(maxsize=1)
def _as_built(folder: Path) -> tuple[dict[str, OpenName], Counter[str]]:
    """The unresolved names in rank order, and how often each known herb is mentioned."""
    version = read_version(folder)
    ingredients = version.table("ingredients", ["prescription_id", "raw", "name", "herb"])
    unknown = ingredients.filter(pc.is_null(ingredients["herb"]))
    rejects = version.table("rejects", ["id", "reason"]).filter(pc.field("reason").isin(_NAME_REJECTS))
    rejected = set(rejects["id"].to_pylist())
    table = version.table("prescriptions", ["id", "source", "name", "origin", "composition"])
    rows = table.filter(pc.field("id").isin(pc.unique(unknown["prescription_id"]))).to_pylist()
    prescriptions = {row["id"]: row for row in rows}
    mentions: defaultdict[str, list[Occurrence]] = defaultdict(list)
    for key, raw, name, _ in zip(*unknown.to_pydict().values(), strict=True):
        row = prescriptions[key]
        mentions[name].append(
            Occurrence(key, row["source"], row["name"], row["origin"], row["composition"], raw, key in rejected)
        )
    names = sorted((OpenName(name, found) for name, found in mentions.items()), key=lambda found: found.rank)
    counts = pc.value_counts(ingredients["herb"].drop_null()).to_pylist()
    return {found.name: found for found in names}, Counter({row["values"]: row["counts"] for row in counts})


def _is_settled(name: str, rules: Rules, source: str, book: str) -> bool:
    parsed = parse_composition(name, rules, source=source, book=book)
    return not parsed.unresolved and bool(parsed.ingredients or parsed.other_rules)
