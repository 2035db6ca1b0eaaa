"""Names and numbers that tell who a patient is: the columns that hold them, and their removal from a text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ahocorasick_rs import AhoCorasick, MatchKind

from fangji.normalization_rules.records.persons import Persons
from fangji.normalization_rules.script import GAP
from fangji.tasks.sources.labels import Entry, Labels

LEAST_SHARE = 0.5  # of a column's distinct cells, for it to be one of names or of numbers
SAMPLE = 500  # distinct cells
MOST_VISITS = 50  # someone who is named in more rows, under a header that we do not know, is the physician
SHORTEST_ID = 5  # letters and digits. The patient numbered 30 must not take the dose out of 黄芪30g

# In folded text. No dose or age has so many digits, and a count of cells or viruses has its unit.
_NUMBER = re.compile(
    r"""(?<![\d.]) (?:
        \+? (?: \(?\d{1,6}(?:\)[ -]?|[ .-]) ){1,2} \d{3,4} [ .-] \d{4,} (?:[ -]\d{3,4})* x? (?![\d克g毫m])  # in groups
      | \d{6} [ -] \d{8} [ -] \d{3}[\dx]
      | (?:2[1-9]|[3-9]\d)\d\d [ -] \d{4} (?![\d克g毫m])  # a local phone number, and no range of years
      | \+? (?: \(?\d{2,4}\)?[ -]? )? [a-z]{0,2} \d{7,} (?:\.0)? x? (?! \d | [ ]?(?:/l|iu|copies) )
      | \d{3} / \d{4} / \d{4}
      | [a-z]{1,2} \d{6} \([\da]\)  # a Hong Kong identity card
    )
    | [a-z\d._+-]{1,64} @ [a-z\d-]{1,64} (?:\.[a-z\d-]{1,64})+
    """,
    re.VERBOSE,
)
_DATE = re.compile(r"(?:19|20)\d\d[-./]?[01]?\d[-./]?[0-3]?\d(?:[ t]?[0-2]\d:?\d\d(?::?\d\d)?)?(?:\.0)?")
_DAY = re.compile(r"20[0-4]\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])")  # of an onset or a visit, in a text
_BETWEEN_NAMES = re.compile(r"[、,，;；/()（）:：\n]+")


@dataclass(frozen=True)
class IdentifyingColumns:
    own: list[str]  # those that identify the row's patient, the surest first
    names: list[str]  # every column of people's names, a physician's or a relative's too


def identifying_columns(
    columns: Mapping[str, Sequence[str]], roles: Mapping[str, str], labels: Labels, persons: Persons
) -> IdentifyingColumns:
    """`columns` has each header's cells, and `roles` what the reader made of those that it uses."""
    labelled = [label for label in columns if labels.field_of(label) == "patient" and any(columns[label])]
    labelled.sort(key=lambda label: label not in roles)
    free = [label for label in columns if roles.get(label, "id") in ("id", "key") or label in labelled]
    numbers = [label for label in free if mostly(columns[label], lambda cell: _is_number(cell, persons))]

    def holds_names(label: str) -> bool:
        if label in free:
            return persons.heads_names(label) or mostly(columns[label], partial(_is_name, persons, label))
        if roles[label] == "name" and persons.heads_either(label):
            beside_numbers = bool(numbers) and not mostly(columns[label], persons.is_medical)
            return beside_numbers or mostly(columns[label], partial(_is_name, persons, label))
        return False

    def may_be_the_patients(label: str) -> bool:
        most_rows = max(Counter(filter(None, columns[label])).values())
        return not persons.heads_others(label) and (persons.heads_names(label) or most_rows <= MOST_VISITS)

    names = [label for label in columns if any(columns[label]) and holds_names(label)]
    likeliest = sorted(filter(may_be_the_patients, names), key=lambda label: -len(set(columns[label])))[:1]
    return IdentifyingColumns(
        list(dict.fromkeys([*labelled, *likeliest, *filter(may_be_the_patients, numbers)])), names
    )


def mostly(cells: Iterable[str], test: Callable[[str], bool]) -> bool:
    """Whether half of a column's distinct cells pass the test."""
    distinct = list(dict.fromkeys(filter(None, cells)))
    sample = distinct[:: len(distinct) // SAMPLE + 1]
    return bool(sample) and sum(map(test, sample)) >= LEAST_SHARE * len(sample)


def _is_name(persons: Persons, header: str, cell: str) -> bool:
    name = persons.name_in(cell)
    return bool(name) and not persons.is_within_a_finding(persons.names.fold(name), header + cell)


def _is_number(cell: str, persons: Persons) -> bool:
    folded = persons.names.script.align(cell)
    return bool(_NUMBER.fullmatch(folded)) and not _DATE.fullmatch(folded)


@dataclass
class Remover:
    """Takes the given `cells`, and whatever looks like a phone or identity number, out of texts."""

    persons: Persons
    cells: Iterable[str]
    removed: Counter[str] = field(default_factory=Counter)  # how many names, and how many numbers

    def __post_init__(self) -> None:
        fold = self.persons.names.fold
        words = {word for cell in set(self.cells) for word in map(fold, self._parts(cell)) if _is_telling(word)}
        self._words = {word for word in words if not (self.persons.is_finding(word) or self.persons.is_no_one(word))}
        self._herbs = set(self.persons.names.spellings())
        self._in_prose = AhoCorasick(sorted(self._words), MatchKind.LeftmostLongest)
        # The patient 金银 leaves 金银花 alone, and the patient 白芷 leaves the herb in the prescription.
        self._among_herbs = AhoCorasick(sorted(self._words | self._herbs), MatchKind.LeftmostLongest)

    def entry(self, entry: Entry) -> Entry:
        cleaned = {name: self._without_names(self._without_numbers(text, name), name) for name, text in entry.items()}
        return {name: text.strip() for name, text in cleaned.items() if text.strip()}

    def _parts(self, cell: str) -> list[str]:
        """张三（母李四） names two people, and Zhang Wei may be written Wei Zhang."""
        first, *others = _BETWEEN_NAMES.split(cell.removesuffix(".0"))
        words = [word for word in cell.split() if word.isascii() and word.isalpha()]
        return [cell, first, self.persons.name_in(cell), *filter(self.persons.looks_like_name, others), *words]

    def _without_numbers(self, text: str, name: str) -> str:
        folded = self.persons.names.script.align(text)
        if name == "visit" and _DATE.fullmatch(folded):
            return text
        return self._cut(
            text, [found.span() for found in _NUMBER.finditer(folded) if not _DAY.fullmatch(found[0])], "numbers"
        )

    def _without_names(self, text: str, name: str) -> str:
        """Matched in folded text without its spaces, so that 張　三 is 张三."""
        folded = self.persons.names.script.align(text)
        places = [place for place, letter in enumerate(folded) if letter != GAP and not letter.isspace()]
        letters = "".join(folded[place] for place in places)
        finder, spared = (self._among_herbs, self._herbs) if name == "composition" else (self._in_prose, set())
        spans = [
            (places[start], places[end - 1] + 1)
            for _, start, end in finder.find_matches_as_indexes(letters)
            if (word := letters[start:end]) not in spared and not self.persons.is_within_a_finding(word, text)
        ]
        return self._cut(text, spans, "names")

    def _cut(self, text: str, spans: Sequence[tuple[int, int]], what: str) -> str:
        self.removed[what] += len(spans)
        for start, end in reversed(spans):
            text = text[:start] + text[end:]
        return text


def _is_telling(word: str) -> bool:
    if not word.isascii():
        return len(word) > 1
    return len(word) >= (3 if word.isalpha() else SHORTEST_ID)
