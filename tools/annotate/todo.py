"""Unresolved names and unknown phrases, in the order in which they are worth an annotator's time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fangji.normalization_rules.compositions.formula_index import standard_spelling
from fangji.plumbing.tables import write_table
from fangji.tasks.clean.summary import excerpt
from fangji.tools.annotate.phrases import PhraseQueue
from fangji.tools.annotate.queue import Occurrence, OpenName, Queue
from fangji.tools.annotate.suggestions import SUGGESTIONS, suggest_findings, suggest_herbs
from fangji.warehouse.workspace import Workspace

EXAMPLES = 2
NAME_SHEET = (
    *("name", "herb", "suggestions", "rejected", "count", "example", "record"),
    *("only_source", "only_book", "source", "note", "labelled_by"),
)
PHRASE_SHEET = ("phrase", "finding", "suggestions", "count", "example", "record", "source", "note", "labelled_by")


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
    suggestions: list[str]


def list_todo(workspace: Workspace, limit: int | None = None, phrases: bool = False) -> list[TodoItem]:
    """The head of the queue."""
    queue = PhraseQueue(workspace) if phrases else Queue(workspace)
    return [describe_name(queue, found, queue.open_mentions(found.name)) for found in islice(queue.names(), limit)]


def describe_name(
    queue: Queue | PhraseQueue, found: OpenName, mentions: Sequence[Occurrence], examples: int = EXAMPLES
) -> TodoItem:
    firsts = {mention.id: mention for mention in reversed(mentions)}
    shown = [
        Excerpt(key, firsts[key].prescription, firsts[key].origin, excerpt(firsts[key].text, firsts[key].raw))
        for key in islice(dict.fromkeys(mention.id for mention in mentions), examples)
    ]
    if isinstance(queue, PhraseQueue):
        suggestions = suggest_findings(found.name, queue.rules.findings)
    else:
        suggestions = suggest_herbs(found.name, queue.rules.names, queue.frequencies)
    return TodoItem(found.name, found.mentions, found.rejected, shown, suggestions)


def namesakes(queue: Queue, name: str) -> list[tuple[str, str]]:
    """The herbs and the book of the corpus's own prescriptions of this name, the commonest list first."""
    table = queue.loaded.rows("prescriptions", "name", [standard_spelling(queue.rules.names.simplify(name))])
    books = dict(zip(table["id"].to_pylist(), table["origin"].to_pylist(), strict=True))
    herbs: dict[str, list[str | None]] = {}
    for row in queue.loaded.rows("ingredients", "prescription_id", list(books)).to_pylist() if books else ():
        herbs.setdefault(row["prescription_id"], []).append(row["herb"])
    whole = {key: list(dict.fromkeys(filter(None, listed))) for key, listed in herbs.items() if all(listed)}
    shown = {frozenset(listed): ("、".join(listed), books[key]) for key, listed in whole.items()}
    return [shown[listed] for listed, _ in Counter(map(frozenset, whole.values())).most_common(SUGGESTIONS)]


def write_todo(path: Path, items: Iterable[TodoItem], phrases: bool = False) -> None:
    """A sheet whose second column an annotator fills in, and hands to `read_sheet`."""
    header = PHRASE_SHEET if phrases else NAME_SHEET

    def cells(item: TodoItem) -> list[object]:
        known = {
            header[0]: item.name,
            "suggestions": "、".join(item.suggestions),
            "rejected": item.rejected,
            "count": item.count,
            "example": " ‖ ".join(f"{example.prescription}：{example.text}" for example in item.examples),
            "record": item.examples[0].id,
        }
        return [known.get(column, "") for column in header]

    write_table(path, header, map(cells, items))
