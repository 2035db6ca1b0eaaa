"""Further wordings of a complaint, drawn from the prescriptions that it does not find, for the user to tick.

A candidate is a wording of another complaint, or the unread end of a clause with one of this complaint's own letters.
Three signs say that it may mean the same. For 无寐 and the complaint 失眠:

    witnesses   other books hand the same prescriptions down for 失眠
    spelling    寐 mostly stands in texts on 失眠, or the word is one letter away from a known wording
    herbs       its prescriptions are more like those for 失眠 than like the rest

Its score is herbs × (witnesses + spelling). An offer counts only once it is ticked.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import AhoCorasick, Implementation
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from fangji.normalization_rules.symptoms.cues import any_of
from fangji.tools.select.collection import Collection, Mask, Rows
from fangji.tools.select.search_words import SearchWords
from fangji.tools.select.selection import as_one_word
from fangji.tools.select.symptoms import SymptomSearch, Wordings

Scores = NDArray[np.float64]

MOST_OFFERS = 20  # beside those of complaints.csv
LEAST_SCORE = 0.15
DOUBT = 3  # prescriptions that are imagined beside a candidate's own, so that one or two prove nothing
FARTHEST = 2  # that one prescription's herbs may count
OWN_LETTERS = 4
LONGEST_ENDING = 4
LEAST_AT_END = 0.25  # of a word's occurrences; many books have no punctuation
MOSTLY = 0.7
NEAR_SPELLING, NEAR_SPELLING_WORTH = 0.66, 0.3  # one letter in three may differ
HOLDING_WORTH = 0.6  # of a wording that holds a known one: 大便溏泄 does mean 溏泄, but 乳头痛 is no 头痛
_CLAUSE = re.compile(r"[^\W\d_a-zA-Z]+")


def offer_wordings(collection: Collection, words: SearchWords, symptom: str) -> Wordings:
    """Each with the usable rows that it would add, the likeliest first. They do not depend on what is ticked."""
    search = SymptomSearch(collection, words)
    found, known = search.find(symptom)
    missed = collection.usable & ~found
    listed = [word for name in words.findings.meant_by(symptom) for word in words.offered(name)]
    offers, drawn = search.brought_by(listed, missed), list[str]()
    if (found & collection.usable).any() and missed.any():
        covered = search.counted(offers)
        for word, rows in _Candidates(search, symptom, found & collection.usable, known).best_first():
            if covered[rows].mean() < MOSTLY:
                drawn.append(word)
                covered[rows] = True
            if len(drawn) == MOST_OFFERS:
                break
    return {word: rows for word, rows in (offers | search.brought_by(drawn, missed)).items() if len(rows)}


class _Candidates:
    def __init__(self, search: SymptomSearch, symptom: str, found: Mask, known: Wordings) -> None:
        self._collection, self._findings = search.collection, search.words.findings
        self._found, self._missed = found, search.collection.usable & ~found
        listed = (word for name in self._findings.meant_by(symptom) for word in self._findings.words[name])
        self._known = sorted({*known, *filter(str.isalpha, listed)})
        self._letters = self._own_letters(known)

    def best_first(self) -> Iterator[tuple[str, Rows]]:
        read = self._read_as_others()
        if not (candidates := self._endings() | read):
            return
        words, rows = list(candidates), list(candidates.values())
        witnesses, herbs = self._evidence(rows)
        scores = herbs * (witnesses + self._spelling(words))
        for at in np.argsort(-scores * np.log1p([len(own) for own in rows]), kind="stable"):
            if scores[at] >= LEAST_SCORE and (words[at] in read or self._is_unread(words[at])):
                yield words[at], rows[at]

    def _spelling(self, words: list[str]) -> Scores:
        nearness = process.cdist(words, self._known, scorer=OSA.normalized_similarity).max(axis=1)
        holds_known = re.compile(any_of(word for word in self._known if len(word) > 1))
        by_letter = [max(self._letters.get(letter, 0) for letter in word) for word in words]
        by_nearness = np.where(nearness >= NEAR_SPELLING, NEAR_SPELLING_WORTH, 0)
        by_holding = [HOLDING_WORTH if holds_known.search(word) else 0 for word in words]
        return np.maximum(np.maximum(by_letter, by_nearness), by_holding)

    def _is_unread(self, ending: str) -> bool:
        """Or it is a known wording with a neighbour, which the reader has judged already: 不嗽, 咳嗽已退, 虚耳聋."""
        if any(word in ending for word in self._known):
            return False
        return all(len(found.words) == 1 for found in self._findings.read(ending))

    def _own_letters(self, known: Wordings) -> dict[str, float]:
        """The letters that most belong to the complaint, each with the share of its uses that are in these wordings."""
        uses: Counter[str] = Counter()
        for words, rows in known.items():
            uses.update(dict.fromkeys(words, int(self._found[rows].sum())))
        everywhere = self._collection.remembering(_count_letters, 1)()
        shares = {letter: count / (max(everywhere[letter], count) + DOUBT) for letter, count in uses.items()}
        return dict(sorted(shares.items(), key=lambda share: -share[1])[:OWN_LETTERS])

    def _read_as_others(self) -> Wordings:
        """The wordings of symptoms and diseases in the missed rows."""
        complaints = [name for name, kind in self._findings.kinds.items() if kind in ("symptom", "disease")]
        readings = self._collection.readings(self._findings)
        readings = readings.filter(pc.field("finding").isin(complaints) & ~pc.field("denied"))
        readings = readings.filter(self._missed[np.asarray(readings["row"])])
        grouped = readings.group_by("words", use_threads=False).aggregate([("row", "list")])
        rows = grouped["row_list"].combine_chunks()
        each = np.split(np.asarray(rows.values, np.intp), np.asarray(rows.offsets)[1:-1])
        return {
            words: own
            for words, own in zip(grouped["words"].to_pylist(), each, strict=False)
            if len(words) > 1 and words == as_one_word(words)
        }

    def _endings(self) -> Wordings:
        """Words that end a clause of the missed rows, and hold one of the complaint's own letters."""
        column = self._collection.rows["indication"]
        letters = "".join(filter(str.isalpha, self._letters))
        if not letters:
            return {}
        rows = np.flatnonzero(np.asarray(pc.match_substring_regex(column, f"[{letters}]")) & self._missed)
        texts: list[str] = column.take(rows).to_pylist()
        endings = Counter(
            clause[-size:]
            for text in texts
            for clause in _CLAUSE.findall(text)
            for size in range(2, min(len(clause), LONGEST_ENDING + 1) + 1)  # one more, to tell a word from a piece
            if not self._letters.keys().isdisjoint(clause[-size:])
        )
        holders: defaultdict[str, list[int]] = defaultdict(list)
        finder = AhoCorasick(list(endings), implementation=Implementation.ContiguousNFA)  # quick to build
        for row, text in zip(rows.tolist(), texts, strict=True):
            for word in dict.fromkeys(finder.find_matches_as_strings(text, overlapping=True)):
                holders[word].append(row)
        # 成寐 is only a piece of 不成寐.
        pieces = {word[1:] for word, own in holders.items() if len(own) >= MOSTLY * len(holders.get(word[1:], own))}
        return {
            word: np.array(own, np.intp)
            for word, own in holders.items()
            if len(word) <= LONGEST_ENDING and word not in pieces and endings[word] >= LEAST_AT_END * len(own)
        }

    def _evidence(self, each: list[Rows]) -> tuple[Scores, Scores]:
        """What the witnesses and the herbs of each candidate's rows say, from 0 to 1. A family counts once."""
        identity = self._collection.identity
        rows, owners = np.concatenate(each), np.repeat(np.arange(len(each)), [len(own) for own in each])
        once = np.unique(owners * len(identity) + identity[rows], return_index=True)[1]
        rows, owners = rows[once], owners[once]
        is_attested = self._collection.mask(identity[self._found])[identity[rows]]
        is_handed_down = np.bincount(identity[self._collection.usable])[identity[rows]] > 1
        witnesses = np.bincount(owners, is_attested) / (np.bincount(owners, is_handed_down) + DOUBT)
        herbs = np.bincount(owners, self._likeness()[rows]) / (np.bincount(owners) + DOUBT)
        return witnesses, herbs.clip(0, 1)

    def _likeness(self) -> Scores:
        """Each row's mean log ratio of its herbs' frequencies, scaled so that the missed average 0 and the found 1."""
        matrix = self._collection.matrix
        here, there = ((mask.astype(int) @ matrix + 0.5) / mask.sum() for mask in (self._found, self._missed))
        ratios = (matrix @ np.log(here / there)) / np.maximum(np.diff(matrix.indptr), 1)
        low, high = ratios[self._missed].mean(), ratios[self._found].mean()
        if high <= low:
            return np.zeros(len(ratios))
        return np.asarray((ratios - low) / (high - low)).clip(-FARTHEST, FARTHEST)


def _count_letters(collection: Collection) -> Counter[str]:
    return Counter("".join(collection.rows["indication"].filter(pa.array(collection.usable)).to_pylist()))
