"""Which records an edit to the rules can touch, so that neither a build nor a preview need clean them all."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fangji.normalization_rules.compositions.formula_index import standard_spelling
from fangji.normalization_rules.records.rules import RecordRules
from fangji.normalization_rules.registry import FINDINGS, SYMPTOM_WORDS, SYMPTOMS, TABLES
from fangji.normalization_rules.rule_tables import RuleRow, split_list
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.wordings import wordings
from fangji.tasks.clean.letters import LetterIndex
from fangji.tasks.clean.rule_snapshot import SavedRule
from fangji.warehouse.schemas import RECORD_FIELDS

NOT_LETTERS = re.compile(r"[\W\d_]+")
_TRANSLITERATED = r"[\p{Latin}\p{Hiragana}\p{Katakana}]{3}"  # such a name shares no letter with its rule


class Reach:
    """Every test errs towards yes. `rules` are those after the edit."""

    def __init__(self, edited: Collection[SavedRule], rules: RecordRules, rulebook: Rulebook) -> None:
        self._rules = rules
        self._variants = {row["character"]: row["standard"] for row in rules.names.tables["characters"]}
        subjects: defaultdict[str, set[str]] = defaultdict(set)
        for rule in edited:
            if (spec := TABLES[rule.table]).group != SYMPTOMS:  # findings change nothing else in a record
                subjects[spec.reach].add(rule.by_column.get("text", rule.cells[0]))
        self._ids = set(map(str.casefold, subjects["record"]))
        self._edited_names = self._with_leads(set(map(self._letters, subjects["name"])))
        self._edited_texts = set(map(self._letters, subjects["text"]))
        self._edited_texts |= {stem for one in edited if one.table == "formulas" for stem in self._stems(one.cells[0])}
        self._edits_formulas = any(rule.table == "formulas" for rule in edited)
        self._words = self._edited_names | self._edited_texts
        self._everything = bool(subjects["everything"]) or "" in self._words
        self._wordings = self._edited_wordings(edited, rulebook)

    def may_touch(self, records: pa.Table, formulas: Iterable[str]) -> NDArray[np.bool_]:
        """By letters alone, in any order and any field. `formulas` are names whose meaning has changed as well."""
        words = self._words | self._wordings | {stem for name in formulas for stem in self._stems(name)}
        if self._everything or "" in words:
            return np.ones(records.num_rows, bool)
        ids = pa.array([*self._ids, *self._rules.corrections], pa.string())  # a correction may hold the word
        found = pc.or_(pc.is_in(records["id"], ids), pc.match_substring_regex(records["composition"], _TRANSLITERATED))
        touched: NDArray[np.bool_] = found.to_numpy()
        return (
            touched | LetterIndex(joined(records, RECORD_FIELDS)).holding(words, self._variants) if words else touched
        )

    def may_touch_formulas(self, indexed: pa.Table) -> bool:
        """Whether any formula may read otherwise: one of the rules' own, or one of the `indexed` records."""
        own = self._rules.names.tables["formulas"]
        rows = [*indexed.to_pylist(), *({"name": row["name"], "composition": row["herbs"]} for row in own)]
        blank = dict.fromkeys(["id", *RECORD_FIELDS], "")
        table = pa.Table.from_pylist([blank | row for row in rows])
        return self._edits_formulas or bool(self.may_touch(table, ()).any())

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


def joined(table: pa.Table, columns: Iterable[str]) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(*(table[column] for column in columns), "", null_handling="replace")
