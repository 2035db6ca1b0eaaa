"""Unresolved names in the order in which they are worth an annotator's time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from pypinyin import lazy_pinyin
from rapidfuzz import fuzz, process

from fangji.normalization_rules.compositions.rules import Rules
from fangji.plumbing.tables import write_table
from fangji.tasks.clean.summary import excerpt
from fangji.tools.annotate.queue import OpenName, Queue
from fangji.warehouse.workspace import Workspace

SUGGESTIONS = 3
EXAMPLES = 2
NAME, DECISION = "name", "herb"
TODO_HEADER = (
    *(NAME, DECISION, "suggestions", "rejected", "count", "example", "record"),
    *("only_source", "only_book", "source", "note", "labelled_by"),
)


@dataclass(frozen=True)
class Excerpt:
    id: str
    prescription: str
    origin: str
    text: str


@dataclass(frozen=True)
class TodoItem:
    name: str
    count: int  # mentions
    rejected: int  # prescriptions that hold it and were rejected for their unknown names
    examples: list[Excerpt]
    suggestions: list[str]  # herbs that look or sound alike, which is no evidence: a person decides


def list_todo(workspace: Workspace, limit: int | None = None) -> list[TodoItem]:
    """The head of the queue."""
    queue = Queue(workspace)
    return [describe_name(queue, found) for found in islice(queue.names(), limit)]


def describe_name(queue: Queue, found: OpenName, examples: int = EXAMPLES) -> TodoItem:
    shown = [
        Excerpt(one.id, one.prescription, one.origin, excerpt(one.composition, one.raw))
        for one in found.prescriptions[:examples]
    ]
    suggestions = _suggester(queue.rules.names).suggest(found.name, queue.frequencies)
    return TodoItem(found.name, len(found.mentions), found.rejected, shown, suggestions)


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


class NameSuggester:
    """Ranks herbs by how a spelling of theirs looks and sounds; the commoner herb wins a near tie."""

    def __init__(self, rules: Rules) -> None:
        self._fold = rules.fold
        self._herbs = {spelling: herb for spelling, herb in rules.spellings().items() if len(spelling) > 1}
        self._spellings = list(self._herbs)
        self._sounds = [_sound(spelling) for spelling in self._spellings]

    def suggest(self, name: str, frequencies: Counter[str] | None = None) -> list[str]:
        frequencies = frequencies or Counter()
        name = self._fold(name)[:20]
        sound = _sound(name)
        alike = process.extract(name, self._spellings, scorer=fuzz.ratio, limit=60, score_cutoff=30)
        indexes = {index for _, _, index in alike} | {i for i, other in enumerate(self._sounds) if other == sound}
        scores: dict[str, float] = {}
        for index in sorted(indexes):
            spelling = self._spellings[index]
            herb = self._herbs[spelling]
            score = fuzz.ratio(name, spelling) + fuzz.ratio(sound, self._sounds[index]) + 20 * (spelling in name)
            scores[herb] = max(scores.get(herb, 0), score + 2 * frequencies[herb].bit_length())
        return sorted(scores, key=lambda herb: (-scores[herb], herb))[:SUGGESTIONS]


_suggester = lru_cache(maxsize=1)(NameSuggester)


@lru_cache(maxsize=1 << 15)
def _sound(text: str) -> tuple[str, ...]:
    return tuple(lazy_pinyin(text))
