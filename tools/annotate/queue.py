"""The unresolved names of a version, by impact. The version is read once, and the rules each time."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.compositions.composition import LONGEST_COMPOSITION, parse_composition
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.tools.annotate.ledger import NAME_TABLES
from fangji.tools.annotate.waiting import waiting_rules
from fangji.tools.loaded import LoadedVersion, load_version
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

MOST_MENTIONS = 2000  # of a name that resolves, or of a phrase
_NAME_REJECTS = ["unresolved_herbs", "no_herbs", "unknown_formula", "ambiguous_formula"]


class Occurrence(NamedTuple):
    id: str
    source: str
    prescription: str
    origin: str
    text: str  # the composition, or for a phrase the indication
    raw: str  # the part of it that holds the name
    rejected: bool = False  # for its unknown names
    in_formula: bool = False  # the text only names a formula that holds it


class OpenName(NamedTuple):
    name: str
    mentions: int
    rejected: int  # prescriptions

    @classmethod
    def of(cls, name: str, mentions: Sequence[Occurrence]) -> "OpenName":
        return cls(name, len(mentions), len({mention.id for mention in mentions if mention.rejected}))

    @property
    def rank(self) -> tuple[int, str]:
        return -self.rejected - self.mentions, self.name


class Queue:
    """By rejected prescriptions plus mentions. It is as the next build would leave it, so no decision waits for one."""

    def __init__(self, workspace: Workspace, version: Version | None = None) -> None:
        self.loaded, rulebook = load_version(version or current_version(workspace)), open_rulebook(workspace.rules)
        self.rules, waiting = load_record_rules(rulebook), waiting_rules(self.loaded.version, rulebook)
        self._built, self._checked = self.loaded.derived(_as_built), _checked(self.loaded.version.folder, self.rules)
        self._as_it_was = not (waiting.edited or waiting.upgraded)
        self._reopened = {rule.cells[0] for rule in waiting.removed if rule.table in NAME_TABLES}

    @property
    def frequencies(self) -> Counter[str]:
        return self.loaded.derived(_frequencies)

    def find(self, name: str) -> OpenName | None:
        """None unless it is unresolved somewhere."""
        return OpenName.of(name, mentions) if (mentions := self.open_mentions(name)) else None

    def names(self, containing: str = "") -> Iterator[OpenName]:
        """A new rule can only lower a name's rank, so the first names come without a look at the rest."""
        fold = self.rules.names.fold
        wanted = fold(containing.strip())
        waiting = sorted((one.rank, one) for one in map(self.find, self._reopened) if one and wanted in fold(one.name))
        for name, (rank, _) in self._built.items():
            while waiting and waiting[0][0] < rank:
                yield heapq.heappop(waiting)[1]
            if name not in self._reopened and (not wanted or wanted in fold(name)) and (found := self.find(name)):
                heapq.heappush(waiting, (found.rank, found))
        yield from (found for _, found in sorted(waiting))

    def open_mentions(self, name: str) -> Sequence[Occurrence]:
        built = self._built[name][1] if name in self._built else []
        if self._as_it_was:
            return built
        if name not in self._checked and (built or name in self._reopened):
            mentions = self.mentions(name) if name in self._reopened else built
            self._checked[name] = [mention for mention in mentions if is_unresolved(name, mention, self.rules)]
        return self._checked.get(name, [])

    def mentions(self, name: str) -> list[Occurrence]:
        """Resolved or not. A name that was ignored left no ingredient, and is looked for in the text."""
        table = self.loaded.table("ingredients")
        found = table.filter((pc.field("name") == name) | (pc.field("via_formula") == name)).slice(0, MOST_MENTIONS)
        if found.num_rows:
            return list(dict.fromkeys(mention for _, mention in _occurrences(self.loaded, found)))
        table = self.loaded.table("prescriptions").select(["id", "source", "name", "origin", "composition"])
        rows = table.filter(pc.match_substring(table["composition"], name)).slice(0, MOST_MENTIONS)
        return [Occurrence._make((*row.values(), name, False, False)) for row in rows.to_pylist()]

    def meaning(self, name: str, source: str = "", book: str = "") -> list[str]:
        """What the rules make of it now."""
        parsed = parse_composition(name, self.rules.names, source=source, book=book)
        return list(dict.fromkeys(item.herb for item in parsed.ingredients if item.herb))


def is_unresolved(name: str, mention: Occurrence, rules: RecordRules) -> bool:
    """Read in its place, since 蒲公英10 alone is an herb and a dose, and 蒲公英10数斤 is not."""
    correction = rules.corrections.get(mention.id)
    if correction and correction.excluded_because:
        return False
    text = correction.texts.get("composition", mention.text) if correction else mention.text
    if mention.in_formula and text == mention.text:
        text = name
    parsed = parse_composition(text[:LONGEST_COMPOSITION], rules.names, source=mention.source, book=mention.origin)
    return name in parsed.unresolved


@lru_cache(maxsize=2)
def _checked(_folder: Path, _rules: RecordRules) -> dict[str, list[Occurrence]]:
    """The open mentions that have been worked out so far, for as long as the version and the rules stay the same."""
    return {}


def _as_built(loaded: LoadedVersion) -> dict[str, tuple[tuple[int, str], list[Occurrence]]]:
    """The unresolved names in rank order, each with its rank and its mentions."""
    ingredients = loaded.table("ingredients")
    mentions: defaultdict[str, list[Occurrence]] = defaultdict(list)
    for name, mention in _occurrences(loaded, ingredients.filter(pc.is_null(ingredients["herb"]))):
        mentions[name].append(mention)
    ranks = sorted(OpenName.of(name, found).rank for name, found in mentions.items())
    return {rank[1]: (rank, mentions[rank[1]]) for rank in ranks}


def _occurrences(loaded: LoadedVersion, ingredients: pa.Table) -> Iterator[tuple[str, Occurrence]]:
    rejected = loaded.derived(_rejected_for_names)
    table = loaded.rows("prescriptions", "id", pc.unique(ingredients["prescription_id"]).to_pylist())
    columns = table.select(["id", "source", "name", "origin", "composition"]).to_pydict().values()
    rows = {row[0]: row for row in zip(*columns, strict=True)}
    columns = ingredients.select(["prescription_id", "raw", "name", "via_formula"]).to_pydict().values()
    for key, raw, name, formula in zip(*columns, strict=True):
        yield name, Occurrence._make((*rows[key], raw, key in rejected, bool(formula)))


def _rejected_for_names(loaded: LoadedVersion) -> set[str]:
    return set(loaded.rows("rejects", "reason", _NAME_REJECTS)["id"].to_pylist())


def _frequencies(loaded: LoadedVersion) -> Counter[str]:
    counts = pc.value_counts(loaded.table("ingredients")["herb"].drop_null()).to_pylist()
    return Counter({row["values"]: row["counts"] for row in counts})
