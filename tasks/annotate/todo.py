"""Unresolved names in the order in which they are worth an annotator's time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pyarrow.compute as pc
from pypinyin import lazy_pinyin
from rapidfuzz import fuzz, process

from fangji.files.tables import write_table
from fangji.normalization_rules.composition import parse_composition
from fangji.normalization_rules.rules import Rules
from fangji.tasks.clean.record_rules import load_record_rules
from fangji.tasks.clean.summary import excerpt
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace

SUGGESTIONS = 3
EXAMPLES = 2
NAME, DECISION = "name", "herb"
TODO_HEADER = (
    *(NAME, DECISION, "suggestions", "rejected", "count", "example", "record"),
    *("only_source", "only_book", "source", "note", "labelled_by"),
)
_NAME_REJECTS = ["unresolved_herbs", "no_herbs", "unknown_formula", "ambiguous_formula"]


@dataclass(frozen=True)
class Example:
    id: str
    prescription: str
    origin: str
    text: str


@dataclass(frozen=True)
class TodoItem:
    name: str
    count: int  # mentions
    rejected: int  # prescriptions that hold it and were rejected for their unknown names
    examples: list[Example]
    suggestions: list[str]  # herbs that look or sound alike, which is no evidence: a person decides


def list_todo(workspace: Workspace, limit: int | None = None) -> list[TodoItem]:
    """By rejected prescriptions plus mentions. A name that the rules have learnt since the build is left out."""
    version, rules = current_version(workspace), load_record_rules(workspace.rules)
    ingredients = version.table("ingredients", ["prescription_id", "raw", "name", "herb"])
    mentions = ingredients.filter(pc.is_null(ingredients["herb"]))
    rejects = version.table("rejects", ["id", "reason"]).filter(pc.field("reason").isin(_NAME_REJECTS))
    rejected = set(rejects["id"].to_pylist())
    table = version.table("prescriptions", ["id", "source", "name", "origin", "composition"])
    rows = table.filter(pc.field("id").isin(pc.unique(mentions["prescription_id"]))).to_pylist()
    prescriptions = {row["id"]: row for row in rows}

    counts: Counter[str] = Counter()
    examples: defaultdict[str, dict[str, Example]] = defaultdict(dict)
    for key, raw, name, _ in zip(*mentions.to_pydict().values(), strict=True):
        row, correction = prescriptions[key], rules.corrections.get(key)
        if correction and (
            correction.excluded_because or correction.texts.get("composition", row["composition"]) != row["composition"]
        ):
            continue
        if not _is_settled(name, rules.names, row["source"], row["origin"]):
            counts[name] += 1
            examples[name].setdefault(key, Example(key, row["name"], row["origin"], excerpt(row["composition"], raw)))
    blocked = {name: len(rejected.intersection(found)) for name, found in examples.items()}
    suggester = NameSuggester(rules.names, Counter(ingredients["herb"].drop_null().to_pylist()))
    return [
        TodoItem(name, counts[name], blocked[name], list(examples[name].values())[:EXAMPLES], suggester.suggest(name))
        for name in sorted(counts, key=lambda name: (-blocked[name] - counts[name], name))[:limit]
    ]


def write_todo(path: Path, items: Iterable[TodoItem]) -> None:
    """A sheet whose herb column an annotator fills in, and hands to `add_from_todo`."""

    def cells(item: TodoItem) -> list[object]:
        shown = " ‖ ".join(f"{example.prescription}：{example.text}" for example in item.examples)
        return [
            item.name,
            "",
            "、".join(item.suggestions),
            item.rejected,
            item.count,
            shown,
            item.examples[0].id,
            *[""] * 5,
        ]

    write_table(path, TODO_HEADER, map(cells, items))


def _is_settled(name: str, rules: Rules, source: str, book: str) -> bool:
    parsed = parse_composition(name, rules, source=source, book=book)
    return not parsed.unresolved and bool(parsed.ingredients or parsed.other_rules)


class NameSuggester:
    """Ranks herbs by how a spelling of theirs looks and sounds; the commoner herb wins a near tie."""

    def __init__(self, rules: Rules, frequencies: Counter[str] | None = None) -> None:
        self._fold = rules.fold
        self._herbs = {spelling: herb for spelling, herb in rules.spellings().items() if len(spelling) > 1}
        self._spellings = list(self._herbs)
        self._sounds = [_sound(spelling) for spelling in self._spellings]
        self._frequencies = frequencies or Counter()

    def suggest(self, name: str) -> list[str]:
        name = self._fold(name)[:20]
        sound = _sound(name)
        alike = process.extract(name, self._spellings, scorer=fuzz.ratio, limit=60, score_cutoff=30)
        indexes = {index for _, _, index in alike} | {i for i, other in enumerate(self._sounds) if other == sound}
        scores: dict[str, float] = {}
        for index in sorted(indexes):
            spelling = self._spellings[index]
            herb = self._herbs[spelling]
            score = fuzz.ratio(name, spelling) + fuzz.ratio(sound, self._sounds[index]) + 20 * (spelling in name)
            scores[herb] = max(scores.get(herb, 0), score + 2 * self._frequencies[herb].bit_length())
        return sorted(scores, key=lambda herb: (-scores[herb], herb))[:SUGGESTIONS]


def _sound(text: str) -> tuple[str, ...]:
    return tuple(lazy_pinyin(text))
