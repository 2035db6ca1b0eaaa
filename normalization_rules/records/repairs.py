"""Characters that a transcription lost, and words that it swapped."""

import re
from collections.abc import Collection
from functools import lru_cache

from fangji.normalization_rules.compositions.rules import builtin_rules
from fangji.normalization_rules.records.boilerplate import any_of
from fangji.normalization_rules.registry import REPAIRS, TRANSCRIPTIONS
from fangji.normalization_rules.rule_tables import RuleRow, split_list
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook

LOST = "_"  # in `damaged`, the gap that a lost character left


class Repairs:
    """The rows for one book. A `text` row applies anywhere, and a `list` row to a whole name in a list of herbs."""

    def __init__(self, rows: Collection[RuleRow]) -> None:
        self._script = builtin_rules().script
        mended = {
            where: {self._script.align(row["damaged"]): row["repaired"] for row in rows if row["where"] == where}
            for where in REPAIRS.choices["where"]
        }
        self._texts = {damaged.replace(LOST, " "): repaired for damaged, repaired in mended["text"].items()}
        self._damage = re.compile(any_of(self._texts))
        self.names = {damaged.replace(LOST, ""): repaired for damaged, repaired in mended["list"].items()}

    def mend(self, text: str) -> str:
        if not self._texts:
            return text
        for found in reversed(list(self._damage.finditer(self._script.align(text)))):
            text = text[: found.start()] + self._texts[found[0]] + text[found.end() :]
        return text


def load_repairs(source: RuleSource = None, names: tuple[str, ...] = ()) -> Repairs:
    """`names` are the profile's transcription and the book's title."""
    return _load(open_rulebook(source).part_for(TRANSCRIPTIONS), names)


@lru_cache(maxsize=8)
def _load(rulebook: Rulebook, names: tuple[str, ...]) -> Repairs:
    fold = builtin_rules().fold
    wanted = set(map(fold, names))
    return Repairs(
        [row for row in rulebook.in_force(REPAIRS) if wanted & set(map(fold, split_list(row["transcription"])))]
    )
