"""A selection, applied to a collection one step at a time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.registry import BOOKS
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.clean.fields import Prescription, clean_heading
from fangji.tools.select.collection import Collection, Mask, Rows
from fangji.tools.select.offers import offer_wordings
from fangji.tools.select.search_words import load_search_words
from fangji.tools.select.selection import DYNASTIES, Condition, Selection, Term, describe, split_words, terms
from fangji.tools.select.symptoms import SymptomSearch, Wordings

ROUTES = {"oral": "oral", "external": "external", "内服": "oral", "外用": "external"}
OFFERS_KEPT = 32  # complaints of each collection
MOST_WITH_OFFERS = 3  # symptoms of one selection, since each takes about a second
_COLUMNS = {"outcome": "fate"}
_DYNASTIES = {english.lower(): name for name, english in DYNASTIES.items()}  # Jin is the later one, 金


@dataclass(frozen=True)
class Step:
    label: str
    included: Rows
    excluded: Rows


@dataclass(frozen=True)
class Wording:
    symptom: str
    words: str
    rows: Rows
    counted: bool


@dataclass(frozen=True)
class Selected:
    collection: Collection
    steps: list[Step]
    meets: Mask  # the conditions, whether or not it was rejected
    matches: Mask  # with every witness
    rows: Rows  # one for each prescription
    wordings: list[Wording]
    offers: Callable[[], list[Wording]]  # further ones, each `counted` if it was ticked; worked out when asked for
    sought: list[str]  # in names and compositions, as the collection spells them
    notices: list[str]


def select(collection: Collection, selection: Selection, rulebook: Rulebook) -> Selected:
    """A rejected row is taken only if the selection asks for its outcome."""
    matcher = Matcher(collection, selection, rulebook)
    everything = np.ones(len(collection), bool)
    conditions = [(describe(condition), matcher.test(condition)) for condition in matcher.conditions]
    meets = reduce(np.logical_and, (passes for _, passes in conditions), everything)
    admitted = collection.usable | matcher.of_asked_outcomes()
    notices = matcher.notices
    checked = Message("Passed the corpus's checks") if collection.version else Message("With a known herb")
    if (admitted != collection.usable).any():
        checked = Message("Passed the corpus's checks, or has a selected outcome")
    if rejected := int((meets & admitted & ~collection.usable).sum()):
        notices.append(
            Message("{count} of these records were rejected, so their herbs may be incomplete.", count=f"{rejected:,}")
        )
    left, steps = everything, []
    for label, passes in [(Message("All records"), everything), (checked, admitted), *conditions]:
        steps.append(Step(label, np.flatnonzero(left & passes), np.flatnonzero(left & ~passes)))
        left = left & passes
    rows = collection.once_each(left)
    if collection.version:
        steps.append(Step(Message("Each prescription once"), rows, np.flatnonzero(left & ~collection.mask(rows))))
    wordings, notices = matcher.wordings(admitted), list(dict.fromkeys(notices))
    return Selected(collection, steps, meets, left, rows, wordings, matcher.offers, matcher.sought, notices)


class Matcher:
    """In either script and any spelling. An herb is found under all of its names, and a book by its abbreviation."""

    def __init__(self, collection: Collection, selection: Selection, rulebook: Rulebook) -> None:
        self._collection, self._rulebook, self._rules = collection, rulebook, load_record_rules(rulebook)
        self._simplify, self._words = self._rules.names.simplify, load_search_words(rulebook)
        self._holds, self._symptoms = self._words.holds, SymptomSearch(collection, self._words)
        self.conditions = selection.conditions()
        self.notices: list[str] = []
        self.sought: list[str] = []
        self._dropped = {form for word in split_words(selection.not_synonym) for form in (word, self._simplify(word))}
        self._added = self._assign(selection.synonym)
        self._found: dict[str, Wordings] = {}

    def test(self, condition: Condition) -> Mask:
        if isinstance(condition, Term):
            return self._term(condition.field, condition.word)
        parts = [self.test(part) for part in condition.parts]
        if condition.operator == "not":
            return ~parts[0]
        return reduce(np.logical_and if condition.operator == "and" else np.logical_or, parts)

    def of_asked_outcomes(self) -> Mask:
        named = (term for condition in self.conditions for term, is_wanted in terms(condition) if is_wanted)
        each = (self.test(term) for term in named if term.field == "outcome")
        return reduce(np.logical_or, each, np.zeros(len(self._collection), bool))

    def wordings(self, among: Mask) -> list[Wording]:
        """Of the symptoms that were tested, commonest first."""
        listed: list[Wording] = []
        for symptom, found in self._found.items():
            own = (Wording(symptom, words, at[among[at]], words not in self._dropped) for words, at in found.items())
            shown = (wording for wording in own if len(wording.rows) or wording.words in self._added[symptom])
            listed += sorted(shown, key=lambda wording: (-len(wording.rows), wording.words))
        return listed

    def offers(self) -> list[Wording]:
        """Further wordings of the symptoms that were tested, each with the rows that it adds."""
        offer = self._collection.remembering(offer_wordings, OFFERS_KEPT)
        return [
            Wording(symptom, words, rows, words in self._added[symptom])
            for symptom in list(self._found)[:MOST_WITH_OFFERS]
            for words, rows in offer(self._words, symptom).items()
        ]

    def _named(self, field: str) -> list[str]:
        return [term.word for condition in self.conditions for term, _ in terms(condition) if term.field == field]

    def _assign(self, synonyms: tuple[str, ...]) -> dict[str, list[str]]:
        """The user's wordings, by the symptom that each is for."""
        added: dict[str, list[str]] = {self._simplify(word): [] for word in self._named("symptom")}
        meant_by = self._words.findings.meant_by
        for given in split_words(synonyms):
            named, _, word = self._simplify(given).replace("＝", "=").rpartition("=")
            if not word or not (named or added):
                raise UserError(
                    Message("{word} is a synonym of no selected symptom: write it like 失眠=卧不安.", word=given)
                )
            named = named or next(iter(added))
            owners = [one for one in added if one == named or (meant_by(one) and meant_by(one) == meant_by(named))]
            for symptom in owners:
                added[symptom].append(word)
            if not owners:
                self.notices.append(Message("{symptom} is not selected, so its synonyms are not used.", symptom=named))
        return added

    def _term(self, field: str, written: str) -> Mask:
        rows, word = self._collection.rows, self._simplify(written)
        match field:
            case "symptom":
                if not self._symptoms.is_finding(word):
                    self.notices.append(Message("{word} is no standard finding, and is searched as text.", word=word))
                found, self._found[word] = self._symptoms.find(word, self._added[word], self._dropped)
                return found
            case "herb":
                self.sought.append(word)
                return self._herb(written, word)
            case "formula":
                return self._formula(written, word)
            case "pattern":
                stem = word.removesuffix("证") or word
                return self._holds(rows["pattern"], stem) | self._holds(rows["indication"], stem)
            case "book":
                return reduce(np.logical_and, map(self._book, word.split() or [word]))
            case "dynasty":
                word = _DYNASTIES.get(word.lower()) or re.sub("^[东西南北](?=[汉晋宋])|(?<=^.)[代朝]$", "", word)
                return self._one_of(field, word, {row["dynasty"] for row in self._rulebook.rows(BOOKS)} - {""})
            case "source":
                version = self._collection.version
                known = version.manifest.sources if version else pc.unique(rows["source"]).to_pylist()
                return self._one_of(field, written, set(known))
            case "outcome":
                splits = self._collection.version.manifest.splits if self._collection.version else ()
                return self._one_of(field, written, {*splits, *self._collection.outcomes})
            case _:
                return self._one_of(field, ROUTES.get(word.lower(), word), set(ROUTES.values()))

    def _formula(self, written: str, word: str) -> Mask:
        """A name is cleaned as a source's is, so that 黄耆建中汤 and 丁香半夏圆 find what was made of them."""
        names, found = self._collection.rows["name"], np.zeros(len(self._collection), bool)
        for name in {word, clean_heading(Prescription(name=written), self._rules)[0] or word}:
            self.sought.append(name)
            found |= reduce(np.logical_and, (self._holds(names, part) for part in name.split() or [name]))
        return found

    def _hint_at_kin(self, word: str) -> None:
        """地黄 is an herb of its own, for the books that do not say whether 生地黄 or 熟地黄 is meant."""
        names = self._rules.names
        named = {herb for other in self._named("herb") if (found := names.resolve(other)) for herb in found.herbs}
        kin = [herb for herb in names.lexer("", "").names.family(names.fold(word)) if herb not in named]
        if kin := [herb for herb in kin if herb in self._collection.herbs]:
            self.notices.append(
                Message(
                    "{word} is counted apart from {kin}. To take them together, write `{either}`.",
                    word=word,
                    kin="、".join(kin),
                    either="|".join([word, *kin]),
                )
            )

    def _herb(self, written: str, word: str) -> Mask:
        mentions, names = self._collection.mentions, self._rules.names
        if not (found := names.resolve(written)):
            self.notices.append(Message("{word} is no known herb, and is searched as text.", word=word))
            return self._collection.mask(mentions["row"].filter(pa.array(self._holds(mentions["name"], word))))
        self.sought += found.herbs
        self._hint_at_kin(word)
        # A name that the rules have learnt since the build is still unresolved in this version.
        unresolved = pc.field("herb").is_null() & (pc.field("name") == word)
        named = mentions.select(["row", "name", "herb"])
        each = (named.filter((pc.field("herb") == herb) | unresolved)["row"] for herb in found.herbs)
        return reduce(np.logical_and, map(self._collection.mask, each))

    def _book(self, word: str) -> Mask:
        """The book that a prescription comes from, or the one that quotes it."""
        titles = {word.strip("《》"), self._rules.books.title(word) or word}
        rows = self._collection.rows
        each = (self._holds(rows[name], title) for name in ("origin", "book") for title in titles)
        return reduce(np.logical_or, each)

    def _one_of(self, field: str, word: str, known: set[str]) -> Mask:
        if word not in known:
            choices = ", ".join(sorted(known))
            raise UserError(
                Message(
                    "{term} is not known: choose from {choices}.", term=describe(Term(field, word)), choices=choices
                )
            )
        column = (
            self._collection.family_dynasty if field == "dynasty" else self._collection.rows[_COLUMNS.get(field, field)]
        )
        return np.asarray(pc.equal(column, word).fill_null(False))
