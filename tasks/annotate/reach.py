"""Which records an edit to the rules can touch, so that a preview need not clean them all."""

import re
from collections.abc import Callable, Collection

from ahocorasick_rs import AhoCorasick

from fangji.normalization_rules.rules import Rules
from fangji.normalization_rules.specs import split_list
from fangji.tasks.annotate.snapshot import SavedRule
from fangji.tasks.clean.fields import Prescription
from fangji.warehouse.schemas import TEXT_FIELDS

_NOT_LETTERS = re.compile(r"[\W\d_]+")


def reach_of(edited: Collection[SavedRule], rules: Rules) -> Callable[[Prescription], bool]:
    """A test that errs towards yes: whether a record is corrected, or holds a word that the edit concerns."""

    def letters(text: str) -> str:
        return _NOT_LETTERS.sub("", rules.script.align(text))

    ids = {rule.cells[0].casefold() for rule in edited if rule.table == "corrections"}
    texts = (rule.cells[rule.table == "routes"] for rule in edited if rule.table not in ("corrections", "distinct"))
    words = {letters(text) for text in texts}
    if "" in words:
        return lambda _: True
    # A name also reaches every alias and compound that leads to it, and every herb that is processed into it.
    leads = [
        (letters(row[start]), {letters(name) for name in split_list(row[end])})
        for table, start, end in (
            ("aliases", "alias", "herb"),
            ("compounds", "word", "herbs"),
            ("processed", "herb", "becomes"),
        )
        for row in rules.tables[table]
    ]
    while more := {word for word, targets in leads if word and not targets.isdisjoint(words)} - words:
        words |= more
    automaton = AhoCorasick(sorted(words))

    def reaches(record: Prescription) -> bool:
        text = "".join(getattr(record, field) for field in TEXT_FIELDS) if words else ""
        return record.id in ids or bool(automaton.find_matches_as_indexes(letters(text)))

    return reaches
