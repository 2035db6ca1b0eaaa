"""The symptom phrases of a version in which no rule reads a finding, the commonest first."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.registry import SYMPTOM_WORDS, SYMPTOMS, TABLES
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.tools.annotate.queue import MOST_MENTIONS, Occurrence, OpenName
from fangji.tools.annotate.waiting import waiting_rules
from fangji.tools.loaded import LoadedVersion, load_version
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace


class PhraseQueue:
    """As `Queue` is for names."""

    def __init__(self, workspace: Workspace, version: Version | None = None) -> None:
        self.loaded, rulebook = load_version(version or current_version(workspace)), open_rulebook(workspace.rules)
        self.rules, self._built = load_record_rules(rulebook), self.loaded.derived(_as_built)
        self._small_words = {self.rules.names.fold(row["word"]) for row in rulebook.rows(SYMPTOM_WORDS)}
        removed = waiting_rules(self.loaded.version, rulebook).removed
        self._reopened = {rule.cells[1] or rule.cells[0] for rule in removed if TABLES[rule.table].group == SYMPTOMS}

    def find(self, name: str) -> OpenName | None:
        if not self._is_unknown(name):
            return None
        counts = self._built["counts"].filter(pc.equal(self._built["values"], name)).to_pylist()
        count = sum(counts) or (name in self._reopened and len(self.mentions(name)))
        return OpenName(name, count, 0) if count else None

    def names(self, containing: str = "") -> Iterator[OpenName]:
        wanted = self.rules.names.simplify(containing.strip())
        yield from filter(None, (self.find(name) for name in sorted(self._reopened) if wanted in name))
        for batch in self._built.filter(pc.match_substring(self._built["values"], wanted)).to_batches(100):
            for name, count in zip(*batch.to_pydict().values(), strict=True):
                if name not in self._reopened and self._is_unknown(name):
                    yield OpenName(name, count, 0)

    def open_mentions(self, name: str) -> Sequence[Occurrence]:
        return self.mentions(name) if self._is_unknown(name) else []

    def mentions(self, name: str) -> list[Occurrence]:
        ids = self.loaded.rows("symptoms", "words", [name])["prescription_id"].slice(0, MOST_MENTIONS).to_pylist()
        table = self.loaded.rows("prescriptions", "id", ids).select(["id", "source", "name", "origin", "indication"])
        return [Occurrence._make((*row.values(), name, False, False)) for row in table.to_pylist()]

    def meaning(self, name: str, source: str = "", book: str = "") -> list[str]:
        return ["−" * found.denied + found.finding for found in self.rules.findings.read(name)]

    def _is_unknown(self, phrase: str) -> bool:
        return self.rules.names.fold(phrase) not in self._small_words and not self.rules.findings.read(phrase)


def _as_built(loaded: LoadedVersion) -> pa.Table:
    symptoms = loaded.table("symptoms")
    counts = pc.value_counts(symptoms["words"].filter(pc.is_null(symptoms["finding"])))
    return pa.Table.from_struct_array(counts).sort_by([("counts", "descending"), ("values", "ascending")])
