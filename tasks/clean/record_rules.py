"""All the rules that clean a record, loaded together."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ahocorasick_rs import AhoCorasick

from fangji.normalization_rules.records import record_tables
from fangji.normalization_rules.records.boilerplate import Boilerplate, any_of
from fangji.normalization_rules.records.books import Books
from fangji.normalization_rules.records.corrections import Correction, read_corrections
from fangji.normalization_rules.records.indications import Wording
from fangji.normalization_rules.records.routes import Routes
from fangji.normalization_rules.rule_tables import current_rules
from fangji.normalization_rules.rules import Rules, load_rules
from fangji.normalization_rules.safety.safety_tables import DOSES
from fangji.plumbing.digest import digest, file_digest
from fangji.plumbing.errors import UserError


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    spelling: str
    herb: str


class HerbFinder:
    """Finds herbs in running text. One-character names are left out, since prose is full of them."""

    def __init__(self, spellings: Iterable[tuple[str, str]], symptom_words: Iterable[str]) -> None:
        self._spellings = [(spelling, herb) for spelling, herb in spellings if len(spelling) > 1]
        self._automaton = AhoCorasick([spelling for spelling, _ in self._spellings])
        self._symptom_words = re.compile(any_of(symptom_words))

    def every(self, text: str) -> list[Mention]:
        """Overlapping ones too, but none inside a word for an illness (百合 in 百合病)."""
        matches = self._automaton.find_matches_as_indexes(text, overlapping=True)
        words = [word.span() for word in self._symptom_words.finditer(text)] if matches else []
        return [
            Mention(start, end, *self._spellings[index])
            for index, start, end in matches
            if not any(first <= start and end <= last for first, last in words)
        ]

    def longest(self, text: str) -> list[Mention]:
        """From left to right, without overlaps: 白附子 holds no 附子."""
        kept: list[Mention] = []
        for mention in sorted(self.every(text), key=lambda mention: (mention.start, -mention.end)):
            if not kept or mention.start >= kept[-1].end:
                kept.append(mention)
        return kept


@dataclass(frozen=True, eq=False)
class RecordRules:
    names: Rules
    books: Books
    boilerplate: Boilerplate
    wording: Wording
    routes: Routes
    potent: frozenset[str]
    daily_grams: dict[str, float]  # the top of the Pharmacopoeia's range
    corrections: dict[str, Correction]
    finder: HerbFinder
    fingerprint: str


def load_record_rules(overlay: Path | None = None) -> RecordRules:
    """The built-in rules under a workspace's own. They are read again only when one of its files changes."""
    files = sorted(path for path in overlay.glob("[!.]*") if path.is_file()) if overlay else []
    return _load(overlay, digest([(path.name, file_digest(path)) for path in files]))


@lru_cache(maxsize=2)
def _load(overlay: Path | None, _state: str) -> RecordRules:
    names = load_rules(overlay)
    rows = {
        spec.name: list(current_rules(spec, overlay, fold=names.simplify).values())
        for spec in record_tables.RECORD_TABLES
    }
    potent: set[str] = set()
    for row in rows["potent"]:
        if (resolution := names.resolve(names.simplify(row["herb"]))) is None:
            raise UserError(f"{row.where}: {row['herb']} is no known herb; correct it, or add it to herbs.csv.")
        potent.update(resolution.herbs)
    daily_grams: dict[str, float] = {}
    for row in current_rules(DOSES).values():
        if row["max_g"]:
            daily_grams[row["herb"]] = max(daily_grams.get(row["herb"], 0), float(row["max_g"]))
    wording = Wording(rows["wording"], names.simplify)
    cells = [
        [row[column] for column in spec.columns] for spec in record_tables.RECORD_TABLES for row in rows[spec.name]
    ]
    return RecordRules(
        names=names,
        books=Books(rows["books"], names.simplify),
        boilerplate=Boilerplate(rows["boilerplate"], names.simplify),
        wording=wording,
        routes=Routes(rows["routes"], names.simplify),
        potent=frozenset(potent),
        daily_grams=daily_grams,
        corrections=read_corrections(rows["corrections"]),
        finder=HerbFinder(names.spellings().items(), wording.symptom_words),
        fingerprint=digest(names.fingerprint, sorted(cells), daily_grams),
    )
