"""Finding a complaint under all of its wordings, and never where it is denied.

A wording comes from the reader of findings, whose readings a version stores; from complaints.csv; or from the user.
Those of the last two kinds are looked for in the text, and the reader then says whether each is denied there.
"""

import re
from collections.abc import Collection as Words
from collections.abc import Iterable
from functools import cache, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.symptoms.findings import Finding, Findings
from fangji.tools.select.collection import Collection, Mask, Rows
from fangji.tools.select.search_words import SearchWords
from fangji.tools.select.selection import as_one_word

Wordings = dict[str, Rows]  # the rows that have each

TEXT_COLUMNS = ("indication", "disease", "effect")
LISTS_KEPT = 256  # of wordings, whose rows a collection remembers
TEXTS_KEPT = 1 << 14  # that were read again, for a wording that is left out
_NO_ROWS = np.zeros(0, np.intp)


class SymptomSearch:
    def __init__(self, collection: Collection, words: SearchWords) -> None:
        self.collection, self.words, self._findings = collection, words, words.findings

    def is_finding(self, word: str) -> bool:
        return bool(self._findings.meant_by(word))

    def find(self, word: str, added: Words[str] = (), dropped: Words[str] = ()) -> tuple[Mask, Wordings]:
        """The rows, and the wordings that they were found by. Dropped wordings are listed, and find nothing."""
        # A wording such as 心烦不寐 stands for two findings, and asks for both.
        each = [self._of_complaint(name, word, dropped) for name in self._findings.meant_by(word)]
        if not each or not all(each):  # no finding, or one that the rules have learnt since the build
            each = [self._by_text([word])]
        extra = self.of_words(added, dropped)
        found = reduce(np.logical_and, (self.counted(wordings, dropped) for wordings in each))
        return found | self.counted(extra, dropped), _merged([*each, extra])

    def of_words(self, words: Words[str], dropped: Words[str] = ()) -> Wordings:
        """What further wordings bring. A finding's standard name brings all the wordings of that finding."""
        return _merged([self._by_findings(set(words), dropped), self._by_text(words)])

    def brought_by(self, words: Words[str], among: Mask) -> Wordings:
        """For each word, those of these rows that `of_words` finds by it."""
        in_text = _affirming(self.collection, self.words, tuple(words), among)
        each = {word: self.counted(self._by_findings({word}, ())) & among for word in words}
        return {word: np.union1d(in_text[word], np.flatnonzero(each[word])) for word in words}

    def counted(self, wordings: Wordings, dropped: Words[str] = ()) -> Mask:
        kept = (rows for words, rows in wordings.items() if words not in dropped)
        return self.collection.mask(np.concatenate([_NO_ROWS, *kept]))

    def _of_complaint(self, name: str, asked: str, dropped: Words[str]) -> Wordings:
        """The reader's wordings of a finding, as complaints.csv widens and narrows them."""
        # Who asks for a doubtful wording itself means it.
        doubtful = {word: unless for word, unless in self.words.offered(name).items() if word != asked}
        names, skipped = self._narrower([name]) - self._narrower(doubtful), {*dropped, *doubtful}
        listed = {word for other in names for word in self.words.counted(other)}
        read = self._by_findings(names | listed, skipped)
        sure = {words: rows for words, rows in read.items() if words not in doubtful}
        found = _merged([read, self._apart_from(sure, self._by_text(listed))])
        beside = {unless: self._present(self._narrower(unless))["row"] for unless in set(doubtful.values())}
        for word in doubtful.keys() & found.keys():
            if doubtful[word]:
                found[word] = np.setdiff1d(found[word], beside[doubtful[word]])
            else:
                del found[word]
        return {words: rows for words, rows in found.items() if len(rows)}

    def _apart_from(self, read: Wordings, in_text: Wordings) -> Wordings:
        """Without what only overlaps a wording that was read: 咳嗽痰多 has 咳嗽, and no 嗽痰."""
        is_read, apart = self.counted(read), {}
        for word, rows in in_text.items():
            overlapping = [other for other in read if not set(other).isdisjoint(word)]
            shared = rows[is_read[rows]]
            texts = self.collection.rows["indication"].take(shared)
            if overlapping:
                texts = pc.replace_substring_regex(texts, self.words.pattern(*overlapping), "，")
            apart[word] = np.setdiff1d(rows, shared[~self.words.holds(texts, word)])
        return apart

    def _narrower(self, names: Iterable[str]) -> set[str]:
        """The findings, and those that count as one of them: 干咳 is a 咳嗽."""
        broad = set(names)
        return {other for other in self._findings.kinds if not broad.isdisjoint(self._findings.with_implied([other]))}

    def _present(self, names: set[str]) -> pa.Table:
        readings = self.collection.readings(self._findings)
        return readings.filter(pc.field("finding").isin(pa.array(names, pa.string())) & ~pc.field("denied"))

    def _by_findings(self, names: set[str], skipped: Words[str]) -> Wordings:
        if names.isdisjoint(self._findings.kinds):
            return {}
        present = self._present(names)
        found: dict[str, list[int]] = {}
        for row, written in zip(present["row"].to_pylist(), present["words"].to_pylist(), strict=True):
            found.setdefault(words := as_one_word(written), []).append(row)
            if words in skipped and (other := self._next_wording(row, names, skipped)):
                found.setdefault(other, []).append(row)
        return {words: np.unique(rows) for words, rows in found.items()}

    def _next_wording(self, row: int, names: set[str], skipped: Words[str]) -> str | None:
        """A version stores only the first wording of a finding, and the text may have another."""
        text = self.collection.rows["indication"][row].as_py()
        read = self.collection.remembering(_read_again, TEXTS_KEPT)
        while found := next((f.words for f in read(self._findings, text) if f.finding in names and not f.denied), None):
            if as_one_word(found) not in skipped:
                return as_one_word(found)
            text = text.replace(found, "，", 1)
        return None

    def _by_text(self, words: Words[str]) -> Wordings:
        if not words:
            return {}
        return self.collection.remembering(_affirming, LISTS_KEPT)(self.words, tuple(sorted(words)))


def _affirming(
    collection: Collection, search_words: SearchWords, words: tuple[str, ...], among: Mask | None = None
) -> Wordings:
    """For each word, the rows whose text holds it, in any spelling, where it is not denied."""
    among = np.ones(len(collection), bool) if among is None else among
    found: dict[str, set[int]] = {word: set() for word in words}
    readings = collection.readings(search_words.findings)
    readings = readings.filter(pc.field("words").isin(pa.array(words, pa.string())) & ~pc.field("denied"))
    for row, word in zip(readings["row"].to_pylist(), readings["words"].to_pylist(), strict=True):
        if among[row]:
            found[word].add(row)  # so these need not be read again
    patterns = {word: re.compile(search_words.pattern(word), re.IGNORECASE) for word in words}
    affirms = cache(search_words.findings.affirms)  # many books repeat a text
    for column in (collection.rows[name] for name in TEXT_COLUMNS if words):
        rows = np.flatnonzero(search_words.holds(column, *words) & among)
        for row, text in zip(rows.tolist(), column.take(rows).to_pylist(), strict=True):
            for word, pattern in patterns.items():
                if row not in found[word] and any(affirms(text, spelling) for spelling in pattern.findall(text)):
                    found[word].add(row)
    return {word: np.array(sorted(rows), np.intp) for word, rows in found.items()}


def _read_again(_: Collection, findings: Findings, text: str) -> list[Finding]:
    return findings.read(text)


def _merged(several: Iterable[Wordings]) -> Wordings:
    merged: Wordings = {}
    for wordings in several:
        for words, rows in wordings.items():
            merged[words] = np.union1d(merged[words], rows) if words in merged else rows
    return merged
