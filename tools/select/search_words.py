"""What a search knows beyond the reader of findings: a complaint's further wordings, and variant spellings.

No build reads these tables, so an edit counts at once and changes no version.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.registry import COMPLAINTS, SEARCH, SPELLINGS
from fangji.normalization_rules.rule_tables import RuleFault, raise_faults, split_list
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.normalization_rules.symptoms.cues import any_of
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.normalization_rules.symptoms.wordings import wordings
from fangji.tools.select.collection import Mask


class _Use(NamedTuple):
    is_counted: bool
    unless: tuple[str, ...]  # findings


class SearchWords:
    def __init__(self, rulebook: Rulebook) -> None:
        self._simplify, self.findings = load_rules(rulebook).simplify, load_findings(rulebook)
        self._uses: defaultdict[str, dict[str, _Use]] = defaultdict(dict)  # by finding, and then by wording
        self._spellings: defaultdict[str, set[str]] = defaultdict(set)
        raise_faults([*self._read_complaints(rulebook), *self._read_spellings(rulebook)])
        self._variant = re.compile(f"({any_of(self._spellings)})")

    def counted(self, finding: str) -> list[str]:
        """Wordings and findings that count as this one, though the reader does not say so."""
        return [word for word, use in self._uses.get(finding, {}).items() if use.is_counted]

    def offered(self, finding: str) -> dict[str, tuple[str, ...]]:
        """Those that count only once they are ticked, whatever the reader says.

        Each comes with the findings beside which that is so, as 不得卧 with 气喘. With none, it is so everywhere.
        """
        uses = self._uses.get(finding, {})
        return {word: use.unless for word, use in uses.items() if use.unless or not use.is_counted}

    def holds(self, column: pa.ChunkedArray, *words: str) -> Mask:
        """Whether each text holds one of the words, in any of its spellings."""
        found = pc.match_substring_regex(column, self.pattern(*words), ignore_case=True)
        return np.asarray(found.fill_null(False))

    def pattern(self, *words: str) -> str:
        """A regular expression for any spelling of these words, which Python and Arrow read alike: 化(?:症|癥)丸."""
        return "|".join(map(self._pattern_of, sorted(words, key=len, reverse=True)))

    def _pattern_of(self, word: str) -> str:
        pieces = (sorted(self._spellings.get(piece, [piece])) for piece in self._variant.split(word) if piece)
        return "".join(f"(?:{'|'.join(map(_escaped, choices))})" for choices in pieces)

    def _read_complaints(self, rulebook: Rulebook) -> list[RuleFault]:
        faults = []
        for row in rulebook.rows(COMPLAINTS):  # the workspace's come last, and so overrule
            words = [self._simplify(word) for word in wordings(row)]
            faults += [
                RuleFault(row.where, f"{word} is searched letter for letter; take its signs out.")
                for word in words
                if not word.isalnum()
            ]
            complaint, *unless = map(self._simplify, [row["complaint"], *split_list(row["unless"])])
            unknown = [name for name in (complaint, *unless) if not self.findings.meant_by(name)]
            if unknown and not row.builtin:  # a workspace may have cancelled a built-in finding
                faults.append(RuleFault(row.where, f"{unknown[0]} is no finding; add it to symptoms.csv."))
            if unless and row["use"] == "offered":
                faults.append(RuleFault(row.where, "an offered wording never counts; empty its `unless`."))
            use = _Use(
                row["use"] == "counted", tuple(name for other in unless for name in self.findings.meant_by(other))
            )
            for name in self.findings.meant_by(complaint):
                self._uses[name] |= dict.fromkeys(words, use)
        return faults

    def _read_spellings(self, rulebook: Rulebook) -> list[RuleFault]:
        faults = []
        for row in rulebook.rows(SPELLINGS):
            alike = {self._simplify(word) for word in split_list(row["spellings"])}
            if len(alike) < 2:
                faults.append(RuleFault(row.where, "it needs two spellings that differ in Simplified characters."))
            for word in alike:
                self._spellings[word] |= alike
        return faults


def load_search_words(source: RuleSource = None) -> SearchWords:
    return _load(open_rulebook(source).part_for(SEARCH))


_load = lru_cache(maxsize=2)(SearchWords)


def _escaped(text: str) -> str:
    """Arrow refuses a backslash before a space or a line break, which `re.escape` writes."""
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)
