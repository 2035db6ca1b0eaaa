"""The few records of a version that a preview cleans again, so that it answers in a second.

This is a guess, by the letters that a record shares with an edited rule. It misses a record that reaches the rule in
another spelling, such as 5鑫草 for 五鑫草. A build never uses it, and cleans every record.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import AhoCorasick

from fangji.normalization_rules.compositions.formula_index import standard_spelling
from fangji.normalization_rules.records.rules import RecordRules
from fangji.normalization_rules.registry import FINDINGS, SYMPTOM_WORDS, SYMPTOMS, TABLES
from fangji.normalization_rules.rule_tables import RuleRow, split_list
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.script import NOT_LETTERS
from fangji.normalization_rules.symptoms.wordings import wordings
from fangji.tasks.clean.fields import RAW_COLUMNS, Prescription, corrected
from fangji.tasks.corpus.rule_snapshot import SavedRule
from fangji.tools.annotate.letters import LetterIndex
from fangji.tools.loaded import LoadedVersion
from fangji.warehouse.schemas import RECORD_FIELDS

_PROSE_FIELDS = tuple(field for field in RECORD_FIELDS if field != "composition")


class Reach:
    """What some edited rules seem to touch, in a version that is held in memory. `rules` are those after the edit."""

    def __init__(self, edited: Collection[SavedRule], rules: RecordRules, rulebook: Rulebook) -> None:
        self._rules = rules
        self._variants = {row["character"]: row["standard"] for row in rules.names.tables["characters"]}
        subjects: defaultdict[str, set[str]] = defaultdict(set)
        for rule in edited:
            if (spec := TABLES[rule.table]).group != SYMPTOMS:  # findings change nothing else in a record
                subjects[spec.reach].add(rule.by_column.get("text", rule.cells[0]))
        self._ids = set(map(str.casefold, subjects["record"]))
        names = self._with_leads(set(map(self._letters, subjects["name"])))
        others = set(map(self._letters, subjects["text"]))
        others |= {stem for one in edited if one.table == "formulas" for stem in self._stems(one.cells[0])}
        self._words = names | others
        self._everything = bool(subjects["everything"]) or "" in self._words
        self._wordings = self._edited_wordings(edited, rulebook)
        self._names, self._others = _finder(names), _finder(others)
        # Running text is searched for herbs too, but never for one-character names.
        self._prose_words = others | {name for name in names if len(name) > 1}
        self._in_prose = _finder(self._prose_words)
        self._longer = self._longer_names(names)

    def records(self, loaded: LoadedVersion) -> tuple[list[Prescription], list[Prescription]]:
        """The raw records that need cleaning, and those of which only the composition may read otherwise."""
        table = loaded.table("records").select(RAW_COLUMNS)
        if not self._everything:
            ids = pa.array([*self._ids, *self._rules.corrections], pa.string())  # a correction may hold the word
            likely = pc.is_in(table["id"], ids).to_numpy()
            for make, words in ((composition_letters, self._words), (prose_letters, self._prose_words)):
                likely = likely | loaded.derived(make).holding(words, self._variants) if words else likely
            table = table.filter(likely)
            table = table.filter(pa.array(self._may_matter(table), pa.bool_()))
        records = [Prescription(**row) for row in table.to_pylist()]
        needs = [self._needs_cleaning(corrected(record, self._rules)) for record in records]
        return (
            [record for record, cleaning in zip(records, needs, strict=True) if cleaning],
            [record for record, cleaning in zip(records, needs, strict=True) if not cleaning],
        )

    def through_formulas(self, loaded: LoadedVersion, changed: Iterable[Prescription]) -> list[Prescription]:
        """A record that names a formula takes on whatever changes in that formula, however far down."""
        formulas = self._rules.names.tables["formulas"]
        waiting = [(row["name"], row["herbs"], None) for row in formulas]
        stems = {stem for name, herbs, _ in waiting if self._reaches(herbs) for stem in self._stems(name)}
        seen = set()
        for record in changed:
            seen.add(record.id)
            stems.update(self._stems(record.name), self._stems(corrected(record, self._rules).name))
        naming = [record for record in loaded.derived(naming_formulas) if record.id not in seen]
        rest = [*waiting, *((record.name, record.composition, record) for record in naming)]
        rest = [(name, standard_spelling(self._letters(text)), record) for name, text, record in rest]
        found: list[Prescription] = []
        while finder := _finder(stems):
            hits = [bool(finder.find_matches_as_indexes(text)) for _, text, _ in rest]
            stems = {stem for (name, _, _), hit in zip(rest, hits, strict=True) if hit for stem in self._stems(name)}
            found += [record for (_, _, record), hit in zip(rest, hits, strict=True) if hit and record]
            rest = [entry for entry, hit in zip(rest, hits, strict=True) if not hit]
        return found

    def indications(self, loaded: LoadedVersion) -> dict[str, str]:
        """By id, the cleaned indications whose findings may change."""
        if not self._wordings:
            return {}
        table = loaded.table("prescriptions").select(["id", "indication"])
        if "" not in self._wordings:
            table = table.filter(loaded.derived(indication_letters).holding(self._wordings, self._variants))
        # A filler may stand inside a wording (头有点痛), and one head governs several (脉弦细).
        needed = list(map(set, self._wordings))
        return {
            key: text
            for key, text in zip(*table.to_pydict().values(), strict=True)
            if any(map(set(self._letters(text)).issuperset, needed))
        }

    def _may_matter(self, table: pa.Table) -> list[bool]:
        prose = _joined(table, _PROSE_FIELDS).to_pylist() if self._in_prose else [""] * table.num_rows
        return [
            key in self._ids
            or key in self._rules.corrections
            or self._reaches(composition)
            or _holds(self._in_prose, self._letters(text))
            for key, composition, text in zip(
                table["id"].to_pylist(), table["composition"].to_pylist(), prose, strict=True
            )
        ]

    def _needs_cleaning(self, record: Prescription) -> bool:
        return (
            self._everything
            or record.id in self._ids
            or _holds(self._others, self._letters(record.composition))
            or _holds(self._in_prose, self._letters("".join(getattr(record, field) for field in _PROSE_FIELDS)))
        )

    def _reaches(self, composition: str) -> bool:
        aligned = self._rules.names.script.align(composition)
        return _holds(self._names, NOT_LETTERS.sub("", self._longer.sub("〇", aligned))) or _holds(
            self._others, NOT_LETTERS.sub("", aligned)
        )

    def _longer_names(self, names: set[str]) -> re.Pattern[str]:
        """甘草 has a row of its own, so no rule for 草 changes it."""
        tables = self._rules.names.lexer("", "").names.tables
        # Only where all the edited names are single characters, since taking out 甘草 would hide 甘草梢.
        listed = (*tables.herbs, *tables.words) if all(len(name) == 1 for name in names) else ()
        longer = [name for name in listed if len(name) > 1 and not names.isdisjoint(name)]
        return re.compile("|".join(map(re.escape, sorted(longer, key=len)[::-1])) or "(?!)")

    def _letters(self, text: str) -> str:
        return NOT_LETTERS.sub("", self._rules.names.script.align(text))

    def _stems(self, name: str) -> list[str]:
        """All that is sure to be written where a formula is named: 四物 for 四物汤."""
        letters = standard_spelling(self._letters(name))
        return [letters[: min(2, max(len(letters) - 1, 1))]] if letters else []

    def _with_leads(self, names: set[str]) -> set[str]:
        """A name also reaches every alias and compound that leads to it, and every herb that is processed into it."""
        leads = defaultdict(list)
        for table, start, end in (
            ("aliases", "alias", "herb"),
            ("compounds", "word", "herbs"),
            ("processed", "herb", "becomes"),
        ):
            for row in self._rules.names.tables[table] if names else ():
                leads[row[end]].append(row[start])
        targets = {cell: set(map(self._letters, split_list(cell))) for cell in leads}
        while True:
            starts = (word for cell, words in leads.items() if not targets[cell].isdisjoint(names) for word in words)
            if not (more := set(map(self._letters, starts)) - names - {""}):
                return names
            names = names | more

    def _edited_wordings(self, edited: Collection[SavedRule], rulebook: Rulebook) -> set[str]:
        """Without the letters of fillers, which a text need not have."""
        found: list[str] = []
        fillers = [row["word"] for row in rulebook.rows(SYMPTOM_WORDS) if row["kind"] == "filler"]
        for rule in edited:
            if rule.table == FINDINGS.name:
                found += wordings(RuleRow(rule.table, FINDINGS.builtin_file, 0, rule.by_column, False))
                # A finding's name is a wording from its first row on, and only a new finding's first row is here.
                found += [rule.cells[0]] * all(row["finding"] != rule.cells[0] for row in Rulebook().rows(FINDINGS))
            elif rule.table == SYMPTOM_WORDS.name:
                word, known = rule.cells[0], self._rules.findings.words.values()
                found += [word, *(text.replace(word, "") for texts in known for text in texts if word in text)]
                fillers = [filler for filler in fillers if filler != word]
        optional = re.compile("|".join(map(re.escape, sorted(fillers, key=len)[::-1])) or "(?!)")
        return {self._letters(optional.sub("", self._rules.names.fold(word))) for word in found}


def composition_letters(loaded: LoadedVersion) -> LetterIndex:
    return LetterIndex(loaded.table("records")["composition"])


def prose_letters(loaded: LoadedVersion) -> LetterIndex:
    return LetterIndex(_joined(loaded.table("records"), _PROSE_FIELDS))


def indication_letters(loaded: LoadedVersion) -> LetterIndex:
    return LetterIndex(loaded.table("prescriptions")["indication"])


def naming_formulas(loaded: LoadedVersion) -> list[Prescription]:
    """The raw records in which a formula was expanded, or could not be."""
    ingredients, rejects = loaded.table("ingredients"), loaded.table("rejects")
    expanded = ingredients["prescription_id"].filter(pc.is_valid(ingredients["via_formula"]))
    failed = rejects["id"].filter(pc.match_substring(rejects["reason"], "formula"))
    ids = [*pc.unique(expanded).to_pylist(), *failed.to_pylist()]
    return [Prescription(**row) for row in loaded.rows("records", "id", ids).select(RAW_COLUMNS).to_pylist()]


INDEXES = (composition_letters, prose_letters, indication_letters, naming_formulas)


def _joined(table: pa.Table, columns: Iterable[str]) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*(table[column] for column in columns), "", null_handling="replace")


def _holds(words: AhoCorasick | None, letters: str) -> bool:
    return words is not None and bool(words.find_matches_as_indexes(letters))


def _finder(words: Iterable[str]) -> AhoCorasick | None:
    found = sorted(filter(None, words))
    return AhoCorasick(found) if found else None
