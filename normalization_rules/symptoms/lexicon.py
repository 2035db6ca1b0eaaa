"""Classical, clinical and everyday wording, as spans of standard findings.

A text loses its fillers, and is cut into the words of a lexicon: the wordings of findings, and ordinary words that are
none. A finding is read only where its wording is a word of the best cut. 止渴，利胸膈消化，头痛 gives only 头痛: 渴 is
what the remedy stops, and 膈消 lies across 胸膈 and 消化.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from fangji.normalization_rules.registry import FINDINGS
from fangji.normalization_rules.rule_tables import RuleFault, raise_faults, split_list
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.cues import SmallWords, any_of
from fangji.normalization_rules.symptoms.segmentation import Word, best_path, worth
from fangji.normalization_rules.symptoms.spans import Span, Status
from fangji.normalization_rules.symptoms.text import Text
from fangji.normalization_rules.symptoms.wordings import SIGNS, Matcher, folded, folded_all, letters, wordings

NORMAL = "normal"  # the kind of a sign that only denies what it opposes: 二便调
# A subject governs the run of qualities after it: 脉弦细数, 痰黄稠, 月经量少，色淡.
_SUBJECT = re.compile(
    "脉|舌|痰|胃脘?|脘腹?|[小少]腹|腹|[大小]便|尿|月经|经行|经色|带下|白带|腰膝?|关节|胸|胁肋?|咽喉?|面色|乳房"
)
_TERSE_SUBJECTS = ("脉", "舌", "苔", "面色")  # whose qualities are mostly single characters
_PAIN = ("痛", "疼")
LONGEST_QUALITY = 4
LONGEST_RUN = 12  # findings of one subject; without a limit, 脉弦弦弦… would take quadratic time
_DENIED_WITHIN = "痛疼干苦肿红黄腻厚胀痒麻冷凉晕闷酸塞稀热僵"  # 不 goes before these: 头不痛, 苔不腻
LONGEST_DENIED_WITHIN = 4
_LETTER = re.compile(r"[^\W\d_a-zA-Z]")


class Lexicon:
    def __init__(self, rulebook: Rulebook, small: SmallWords) -> None:
        self._filler = re.compile(any_of(small["filler"]))
        self._joins = re.compile(f"(?:{any_of(small['joins'])}|、)*")
        # Only as a word of its own: in 热未退头痛, 退 ends the phrase before.
        self._effect = re.compile(rf"(?<!\w)(?:{any_of(small['effect'])})$")
        # With a single character it makes one word, wherever it stands: 托里止痛.
        self._close_effect = re.compile(rf"(?<![不未难])(?:{any_of(small['effect'])})$")
        self.denials = tuple(small["denies-all"])
        self.kinds: dict[str, str] = {}
        self.implies: defaultdict[str, set[str]] = defaultdict(set)
        self.opposes: defaultdict[str, set[str]] = defaultdict(set)
        self.words: defaultdict[str, list[str]] = defaultdict(list)
        self._meanings: dict[str, list[str]] = {}
        self._needed: defaultdict[str, list[str]] = defaultdict(list)  # the fillers without which a letter is no word
        own = self._read_rows(rulebook)
        ordinary = sorted(set(map(self._bare, small["ordinary"])) - own - {""})
        for word in ordinary:  # this is how a workspace cancels a built-in wording
            self._meanings.pop(word, None)
        self._absent = {
            absent: names
            for word, names in self._meanings.items()
            if 1 < len(word) <= LONGEST_DENIED_WITHIN and word[-1] in _DENIED_WITHIN
            for denial in ("不", "不怎么")
            if (absent := word[:-1] + denial + word[-1]) not in self._meanings
        }
        self._wordings = [*self._meanings, *self._absent, *ordinary]
        self._matcher = Matcher(self._wordings)

    def find(self, text: Text) -> list[Span]:
        """Every word of the best cut. What a remedy does (止渴) is a finding only in a text that has no other."""
        bare, places = self._without_fillers(text.plain)
        # A word may lie across a space, but a cut at the space is the likelier.
        spaces = {at for at, place in enumerate(places) if place in text.spaces} if text.spaces else set()
        spans: list[Span] = []
        effects: list[Span] = []
        done = 0
        candidates = (word for word in self._candidates(bare, spaces) if self._is_whole(word, text.plain, places))
        for word in best_path(_less_across(spaces, candidates)):
            gap, done = bare[done : word.start], word.end  # the gap is what no word explains
            start, end = places[word.start], places[word.end - 1] + 1
            effect = self._close_effect if word.end - word.start == 1 else self._effect
            status = Status.DENIED if word.wording in self._absent else Status.PRESENT
            gaps = tuple((places[first - 1] + 1, places[last]) for first, last in word.gaps)
            found = [Span(start, end, name, self.kinds[name], gaps, status=status) for name in word.findings]
            (effects if effect.search(gap) else spans).extend(found or [Span(start, end, "", "")])
        if any(span.name for span in spans):
            effects = [Span(span.start, span.end, "", "") for span in effects]
        return spans + effects

    def meant_by(self, word: str) -> list[str]:
        """The findings that this very wording stands for."""
        bare = self._bare(word)
        is_cut_short = bare in self._needed and bare == folded(word) and bare not in self._needed[bare]
        names = [word] if word in self.kinds else [] if is_cut_short else self._meanings.get(bare, [])
        return [name for name in names if self.kinds[name] != NORMAL]

    def _read_rows(self, rulebook: Rulebook) -> set[str]:
        """Returns the workspace's own wordings, which overrule the built-in ones."""
        rows, own = rulebook.rows(FINDINGS), set()
        for row in rows:
            name = row["finding"]
            self.kinds[name] = row["kind"] or self.kinds.get(name, "symptom")
            self.implies[name].update(split_list(row["implies"]))
            for other in split_list(row["opposes"]):
                self.opposes[name].add(other)
                if self.kinds[name] != NORMAL:
                    self.opposes[other].add(name)
            written = wordings(row) if name in self.words else [name, *wordings(row)]
            self.words[name] += written
            wholes = folded_all(written)
            for whole, word in zip(wholes, self._filler.sub("", "\n".join(wholes)).split("\n"), strict=False):
                if not word.strip(SIGNS):
                    continue
                if len(word) == 1:
                    self._needed[word].append(whole)
                if not row.builtin and word not in own:
                    self._meanings[word] = []
                    own.add(word)
                if name not in self._meanings.setdefault(word, []):
                    self._meanings[word].append(name)
        raise_faults(
            RuleFault(row.where, f"{other} is no finding; correct it, or give it a row of its own.")
            for row in rows
            for other in split_list(f"{row['implies']}、{row['opposes']}")
            if other not in self.kinds
        )
        return own

    def _without_fillers(self, text: str) -> tuple[str, Sequence[int]]:
        """With the place that each of its characters had."""
        marked, count = self._filler.subn(lambda filler: "\0" * len(filler[0]), text)
        if not count:
            return text, range(len(text))
        return marked.replace("\0", ""), [at for at, character in enumerate(marked) if character != "\0"]

    def _is_whole(self, word: Word, text: str, places: Sequence[int]) -> bool:
        """有点稀 loses its filler like any wording, but 稀 alone would be found everywhere."""
        if word.wording not in self._needed:
            return True
        at = places[word.start]
        return any(whole in text[max(at + 1 - len(whole), 0) : at + len(whole)] for whole in self._needed[word.wording])

    def _bare(self, word: str) -> str:
        return self._filler.sub("", folded(word))

    def _candidates(self, bare: str, spaces: set[int]) -> Iterator[Word]:
        """Every word of the lexicon that the text holds, however they overlap."""
        for start, end, index, gaps, _ in self._matcher.find(bare, spaces):
            wording = self._wordings[index]
            findings, value = tuple(self._meanings.get(wording) or self._absent.get(wording, ())), _worth(wording)
            subject = _subject(wording) if wording in self._meanings else ""
            if findings and end - start > 1 and bare.endswith(self.denials, 0, start):
                # The denial is explained too: 无痰中带血 holds no 无痰.
                value += 2 * max(len(word) for word in self.denials if bare.endswith(word, 0, start))
            word = Word(
                start, end, value, findings, wording, tuple(gap for gap in gaps if start < gap[0] < gap[1] < end)
            )
            yield word
            if findings and len(wording) > 2 and wording.startswith(_PAIN):
                # The word before may need the same 痛: 腹痛不可忍 is both 腹痛 and 痛不可忍.
                yield Word(start + 1, end, worth(len(wording) - 1), findings, wording)
            while subject and len(word.findings) < LONGEST_RUN and (longer := self._with_quality(word, subject, bare)):
                word = longer
                yield word

    def _with_quality(self, word: Word, subject: str, bare: str) -> Word | None:
        """The word together with the next thing that is said of its subject: 脉弦 becomes 脉弦细."""
        paused = bare.startswith(",", word.end)
        joined = self._joins.match(bare, word.end, word.end + 2)
        at = word.end + 1 if paused else joined.end() if joined else word.end
        quality = self._quality_at(at, subject, bare)
        if not quality:
            return None
        if subject == "舌" and "苔" in quality:
            return None  # the coat is a subject of its own
        end = at + len(quality)
        is_doubtful = len(quality) == 1 and (paused or subject not in _TERSE_SUBJECTS)
        if is_doubtful and _LETTER.match(bare, end) and not self._quality_at(end, subject, bare):
            return None  # it opens another word: 小便黄，多年不愈; 腹痛冷汗
        findings = (*word.findings, *self._meanings[subject + quality])
        return Word(word.start, end, word.worth + worth(len(quality)), findings, word.wording)

    def _quality_at(self, at: int, subject: str, bare: str) -> str:
        """The longest stretch from here on that makes a wording with the subject, or "" if none does."""
        for size in range(LONGEST_QUALITY, 0, -1):
            quality = bare[at : at + size]
            if subject + quality in self._meanings:
                return quality
        return ""


@cache
def _subject(word: str) -> str:
    if "苔" in word:
        return "苔"
    if word.endswith("痰"):
        return "痰"
    return found[0] if (found := _SUBJECT.match(word)) else ""


def _worth(wording: str) -> int:
    return worth(len(wording) if wording.isalpha() else sum(map(len, letters(wording))))


def _less_across(spaces: set[int], words: Iterable[Word]) -> Iterable[Word]:
    if not spaces:
        return words
    crossings = ((word, len(spaces.intersection(range(word.start + 1, word.end)))) for word in words)
    return (word._replace(worth=max(word.worth - 2 * count, 1)) for word, count in crossings)
