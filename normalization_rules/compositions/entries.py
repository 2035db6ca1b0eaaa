"""Tokens gathered into entries: each name with its own notes and dose."""

import re
from dataclasses import dataclass

from fangji.normalization_rules.compositions import phrases
from fangji.normalization_rules.compositions.doses import EQUAL_PARTS, WrittenDose
from fangji.normalization_rules.compositions.names import Resolution
from fangji.normalization_rules.compositions.notes import Note, read_note
from fangji.normalization_rules.compositions.parts import is_weighed_from
from fangji.normalization_rules.compositions.tokens import PIECE, Lexer, Token
from fangji.normalization_rules.compositions.words import Kind
from fangji.normalization_rules.registry import rule_id
from fangji.normalization_rules.script import OPENERS

_NAME, _FORMULA, _DOSE, _NOTE, _OPERATOR = Kind.NAME, Kind.FORMULA, Kind.DOSE, Kind.NOTE, Kind.OPERATOR
_WEIGHING_OUT = [Kind.INSTRUCTION, _OPERATOR, _NAME, _DOSE]
_STOPS = frozenset("。｡\n")
_COLONS = frozenset(":：")
_OPTIONAL = re.compile(
    "加(?![散汤丸])|去(?![滓渣])|[一1又][方本]"
)  # what follows is for some patients, or of another edition
_EXPORTED_LIST = re.compile(r"\s*\[([^\[\]]*)\]\s*")  # ['黄芪', '当归']


@dataclass(slots=True)
class Entry:
    raw: str
    name: str  # as written
    text: str  # folded
    resolution: Resolution | None
    action: str  # add, remove, double or ignore
    formula: bool
    notes: tuple[Note, ...] = ()
    dose: WrittenDose | None = None
    shared: bool = False
    cited: str = ""  # the book named before a formula


class EntryReader:
    """One pass over a composition, from left to right."""

    def __init__(self, text: str, lexer: Lexer) -> None:
        self.entries: list[Entry] = []
        self.ignored: list[str] = []
        self.ignored_by: list[str] = []
        self._lexer = lexer
        self._action = "add"
        self._each = False
        self._has_formula = False
        self._group: list[Entry] = []  # those that took the last dose
        self._sharing_from = 0
        self._aside: Kind | None = None  # set while instructions or usage run on
        self._held: Token | None = None  # a bracket that comes before its name
        read = lexer.read
        if listed := _EXPORTED_LIST.fullmatch(text):
            text = listed[1]
        self._pieces = PIECE.findall(text)
        for self._place, (separator, piece) in enumerate(self._pieces):  # noqa: B020
            if piece and (tokens := read(piece)):
                self._piece(separator, piece, tokens)
        if self.ignored_by:
            self.ignored += [entry.raw for entry in self.entries if entry.action == "ignore"]
            self.entries = [entry for entry in self.entries if entry.action != "ignore"]

    def _piece(self, separator: str, piece: str, tokens: tuple[Token, ...]) -> None:
        first = tokens[0]
        if separator not in "，、 " or self._aside or first.resolution is None:
            if not self._open(separator, piece, tokens):
                return
            if first.kind is _NOTE and len(tokens) > 1 and self._leads(separator, first, tokens[1]):
                self._held, tokens = first, tokens[1:]
            elif first.kind in (_NOTE, Kind.PROSE) and self._is_weighed_name(tokens):
                tokens = (first._replace(kind=_NAME), *tokens[1:])
        for place, token in enumerate(tokens):
            kind = token.kind
            if kind is _NAME or kind is _FORMULA:
                if self._aside and token.resolution is None:
                    self.ignored[-1] += token.raw
                elif self._is_cut_off(token):
                    self._note(separator, token.raw, Note(token.text))
                else:
                    self._name(separator, token)
            elif kind is _DOSE and token.dose and self.entries:
                self.entries[-1].raw += separator + token.raw
                self._dose(token.dose, self._each)
            elif kind is _NOTE and token.note:
                self._note(separator, token.raw, token.note)
            elif kind is Kind.LEADING_NOTE:
                self._held = token
            elif kind is Kind.EACH and self.entries:
                self._each = True
                self.entries[-1].raw += separator + token.raw
            elif kind is _OPERATOR:
                if self._operator(separator, tokens[place:]):
                    return
            elif kind is Kind.SEASON and self.entries:
                self._note(separator, token.raw, Note(token.text))
            elif kind in (Kind.PROSE, Kind.INSTRUCTION, Kind.USAGE):
                weighs = [later.kind for later in tokens[place : place + 4]] == _WEIGHING_OUT
                self._prose(separator, kind, tokens[place : place + 1] if weighs else tokens[place:])
                if not weighs:
                    return
            elif row := self._lexer.names.tables.ignored.get(token.text):
                self.ignored_by.append(rule_id(row))
                # It is an entry until the end, so that its notes and dose go to no other drug.
                self.entries.append(Entry(token.raw, token.raw, token.text, None, "ignore", False))
            else:
                self.ignored.append(token.raw)
            separator = ""

    def _open(self, separator: str, piece: str, tokens: tuple[Token, ...]) -> bool:
        """Whether the piece is part of the list."""
        colon, stop = not _COLONS.isdisjoint(separator), not _STOPS.isdisjoint(separator)
        first = tokens[0]
        if colon and first.kind not in (_DOSE, Kind.EACH, _NOTE) and self.entries and not self._aside:
            last = self.entries[-1]
            if last.resolution is None and last.dose is None:
                self.ignored.append(self.entries.pop().raw)
        if stop or colon:
            self._action = "add"
        if self._aside is None and stop and self.entries and first.kind is _NOTE and phrases.GRINDING.match(first.text):
            self._aside = Kind.INSTRUCTION
            self.ignored.append(piece)
            return False
        if self._aside is None:
            return True
        drug = tokens[1:] if first.kind is _OPERATOR and first.text[-1] not in "去除减无或" else tokens
        known = bool(drug) and drug[0].resolution is not None
        weighed = known and any(token.kind is _DOSE for token in drug) and drug[0].text != "水"
        resumes = colon or (stop and known and drug is tokens) or (weighed and self._aside is not Kind.USAGE)
        if known and drug is tokens and not (self._aside is Kind.USAGE and _OPTIONAL.search(self.ignored[-1])):
            resumes = resumes or is_weighed_from(self._pieces, self._place, self._lexer)
        if resumes and not (colon and self._aside is Kind.USAGE and self.entries):
            self._aside = None if colon or drug is tokens else self._aside
            self._sharing_from = len(self.entries)
            return True
        self.ignored[-1] += separator + piece
        if any(token.kind is Kind.USAGE for token in tokens):
            self._aside = Kind.USAGE
        elif stop:
            self._aside = Kind.INSTRUCTION
        return False

    def _is_cut_off(self, token: Token) -> bool:
        """In 去皮、脐 the second part is no drug."""
        last = self.entries[-1] if self.entries and token.resolution is None else None
        return bool(last and last.notes and "去" in last.notes[-1].text and phrases.CUT_PART.fullmatch(token.text))

    def _leads(self, separator: str, bracket: Token, name: Token) -> bool:
        """（炙）甘草 and 《局方》四物汤 have the bracket first."""
        if bracket.raw[0] not in OPENERS:
            return False
        return name.kind is _FORMULA or (name.kind is _NAME and (not self.entries or separator in ("，", "、", ",")))

    def _is_weighed_name(self, tokens: tuple[Token, ...]) -> bool:
        """Words that look like preparation but have a weight of their own are a drug that we do not know."""
        text = tokens[0].text
        dose = next((token.dose for token in tokens[1:3] if token.dose), None)
        if (
            dose is None
            or self._aside
            or tokens[0].raw[0] in OPENERS
            or len(text) > 9
            or text[0] in "用以入同破切分作取每再次"
        ):
            return False
        return not self.entries or (self.entries[-1].dose is not None and text[-1] not in "净称秤至用")

    def _name(self, separator: str, token: Token) -> None:
        entries = self.entries
        if entries and separator and (token.resolution is None or entries[-1].resolution is None):
            last = entries[-1]
            # 川、芎 is one name with a stray separator.
            names, text = self._lexer.names, last.text + token.text
            if last.raw == last.name and (names.listed(text) or len(last.text) == 1) and names.resolve(text):
                last.raw = last.name = last.raw + separator + token.raw
                last.text, last.resolution = text, names.resolve(text)
                return
        if token.text.endswith("枝"):
            self._share_twigs()
        entry = Entry(token.raw, token.raw, token.text, token.resolution, self._action, token.kind is _FORMULA)
        if held := self._held:
            entry.raw, self._held = held.raw + entry.raw, None
            if entry.formula:
                entry.cited = held.text
            elif held.note:
                entry.notes = (held.note,)
        self._each = False
        self._has_formula |= entry.formula
        entries.append(entry)

    def _share_twigs(self) -> None:
        """桃、柳、槐枝 is the twigs of three trees."""
        for entry in reversed(self.entries):
            if entry.resolution or entry.dose or len(entry.text) > 1:
                break
            entry.resolution = self._lexer.names.resolve(entry.text + "枝")

    def _dose(self, dose: WrittenDose, each: bool) -> None:
        last = self.entries[-1]
        if last.dose is None:
            self._group = group = [last]
            last.dose = dose
            if each or dose.wording in EQUAL_PARTS:
                last.shared = True
                for place in range(len(self.entries) - 2, self._sharing_from - 1, -1):
                    entry = self.entries[place]
                    if entry.dose is not None:
                        break
                    entry.dose, entry.shared = dose, True
                    group.append(entry)
        elif (dose.metric and not last.dose.metric) or (last.dose.amount is None and dose.amount is not None):
            # One metric figure after a shared dose may be each drug's or the last one's; 各 settles it.
            for entry in self._group if each or last.shared else [last]:
                if entry.dose:
                    entry.dose = dose._replace(wording=f"{entry.dose.wording}({dose.wording})")

    def _note(self, separator: str, raw: str, note: Note) -> None:
        if not self.entries:
            self.ignored.append(raw)
            return
        last = self.entries[-1]
        last.raw += separator + raw
        last.notes += (note,)
        if note.dose:
            self._dose(note.dose, note.shared or self._each)

    def _operator(self, separator: str, tokens: tuple[Token, ...]) -> bool:
        """Whether the rest of the piece is a note: an alternative, or 去 with no formula to take from."""
        found = phrases.OPERATOR.fullmatch(tokens[0].text)
        meaning = found.lastgroup if found else "add"
        if meaning in ("alternative", "same") or (meaning == "remove" and not self._has_formula):
            if not self.entries or len(tokens) == 1:
                return False
            self._note(separator, tokens[0].raw + tokens[1].raw, read_note(tokens[0].text + tokens[1].text))
            # In 粳米或糯米1合 the dose is for whichever is taken.
            self.entries[-1].raw += "".join(token.raw for token in tokens[2:])
            if self.entries[-1].dose is None and len(tokens) > 2 and tokens[2].dose:
                self._dose(tokens[2].dose, False)
            return True
        if meaning != "also":
            self._action = meaning if meaning in ("remove", "double") else "add"
            self._sharing_from = len(self.entries)
        return False

    def _prose(self, separator: str, kind: Kind, tokens: tuple[Token, ...]) -> None:
        """Set the rest of the piece aside. Within a sentence it also tells how the last drug is prepared."""
        raw = "".join(token.raw for token in tokens)
        if kind is Kind.PROSE and self.entries and not self._aside and _STOPS.isdisjoint(separator):
            self._note(separator, raw, read_note("".join(token.text for token in tokens))._replace(dose=None))
        else:
            self._aside = kind
        self.ignored.append(raw)
