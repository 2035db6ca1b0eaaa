"""Which records an edit to the rules can touch, so that a preview need not clean them all."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from ahocorasick_rs import AhoCorasick

from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.registry import TABLES
from fangji.normalization_rules.rule_tables import split_list
from fangji.tasks.clean.fields import Prescription
from fangji.tasks.clean.rule_snapshot import SavedRule
from fangji.warehouse.schemas import TEXT_FIELDS

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_PROSE_FIELDS = tuple(field for field in TEXT_FIELDS if field != "composition")


class Reach:
    """Both tests err towards yes."""

    def __init__(self, edited: Collection[SavedRule], rules: Rules) -> None:
        self._rules = rules
        subjects: defaultdict[str, set[str]] = defaultdict(set)
        for rule in edited:
            spec = TABLES[rule.table]
            subjects[spec.reach].add(rule.cells[spec.columns.index("text") if "text" in spec.columns else 0])
        self._ids = set(map(str.casefold, subjects["record"]))
        names = self._with_leads(set(map(self._letters, subjects["name"])))
        others = set(map(self._letters, subjects["text"]))
        self._everything = bool(subjects["everything"]) or "" in names | others
        self._names = _finder(names)
        self._others = _finder(others)
        # Running text is searched for herbs too, but never for one-character names.
        self._in_prose = _finder(others | {name for name in names if len(name) > 1})

    def needs_cleaning(self, record: Prescription) -> bool:
        """Whether the record is corrected, or may change in more than the reading of its composition."""
        return (
            self._everything
            or record.id in self._ids
            or self._holds(self._others, record.composition)
            or self._holds(self._in_prose, "".join(getattr(record, field) for field in _PROSE_FIELDS))
        )

    def needs_parsing(self, composition: str) -> bool:
        return self._holds(self._names, composition)

    def _holds(self, words: AhoCorasick | None, text: str) -> bool:
        return words is not None and bool(words.find_matches_as_indexes(self._letters(text)))

    def _letters(self, text: str) -> str:
        return _NOT_LETTERS.sub("", self._rules.script.align(text))

    def _with_leads(self, names: set[str]) -> set[str]:
        """A name also reaches every alias and compound that leads to it, and every herb that is processed into it."""
        leads = [
            (self._letters(row[start]), {self._letters(name) for name in split_list(row[end])})
            for table, start, end in (
                ("aliases", "alias", "herb"),
                ("compounds", "word", "herbs"),
                ("processed", "herb", "becomes"),
            )
            for row in self._rules.tables[table]
        ]
        while more := {word for word, targets in leads if word and not targets.isdisjoint(names)} - names:
            names = names | more
        return names


def _finder(words: Iterable[str]) -> AhoCorasick | None:
    found = sorted(filter(None, words))
    return AhoCorasick(found) if found else None
