"""Finding a complaint under all of its wordings, and never where it is denied."""

from collections.abc import Collection as Container
from collections.abc import Iterable
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tools.select.collection import Collection, Mask

Wordings = dict[str, list[int]]  # the rows that have each


class SymptomSearch:
    def __init__(self, collection: Collection, rulebook: Rulebook, dropped: Container[str]) -> None:
        self._collection, self._dropped, self._findings = collection, dropped, load_findings(rulebook)
        self._readings = collection.readings(self._findings)

    def is_finding(self, word: str) -> bool:
        return bool(self._findings.meant_by(word))

    def find(self, word: str, added: Iterable[str]) -> tuple[Mask, Wordings]:
        """The rows, and the wordings that they were found by. Dropped wordings are listed, and find nothing."""
        # A wording such as 心烦不寐 stands for two findings, and asks for both.
        each = [self._by_finding(name) for name in self._findings.meant_by(word)]
        if not each or not all(each):  # no finding, or one that the rules have learnt since the build
            each = [{word: self._by_text(word)}]
        extra = {other: self._by_text(other) for other in added}
        found = reduce(np.logical_and, map(self._counted, each)) | self._counted(extra)
        return found, {wording: rows for wordings in (*each, extra) for wording, rows in wordings.items()}

    def _counted(self, wordings: Wordings) -> Mask:
        rows = [row for wording, rows in wordings.items() if wording not in self._dropped for row in rows]
        return self._collection.mask(np.array(rows, np.intp))

    def _by_finding(self, name: str) -> Wordings:
        names = {other for other in self._findings.kinds if name in self._findings.with_implied([other])}
        present = self._readings.filter(pc.field("finding").isin(pa.array(names)) & ~pc.field("denied"))
        wordings: Wordings = {}
        for row, words in zip(present["row"].to_pylist(), present["words"].to_pylist(), strict=True):
            wordings.setdefault(words, []).append(row)
            if words in self._dropped and (other := self._next_wording(row, names)):
                wordings.setdefault(other, []).append(row)
        return wordings

    def _next_wording(self, row: int, names: set[str]) -> str | None:
        """A version stores only the first wording of a finding, and the text may have another."""
        text = self._collection.rows["indication"][row].as_py()
        while found := next((f.words for f in self._findings.read(text) if f.finding in names and not f.denied), None):
            if found not in self._dropped:
                break
            text = text.replace(found, "，", 1)
        return found

    def _by_text(self, word: str) -> list[int]:
        found: set[int] = set()
        for column in (self._collection.rows[name] for name in ("indication", "disease", "effect")):
            rows = np.flatnonzero(holds(column, word))
            texts = zip(rows.tolist(), column.take(rows).to_pylist(), strict=True)
            found.update(row for row, text in texts if self._findings.affirms(text, word))
        return sorted(found)


def holds(column: pa.ChunkedArray, word: str) -> Mask:
    return np.asarray(pc.match_substring(column, word, ignore_case=word.lower() != word.upper()).fill_null(False))
