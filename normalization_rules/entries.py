"""Tokens gathered into entries: each name with its own notes and dose."""

from dataclasses import dataclass

from fangji.normalization_rules import phrases
from fangji.normalization_rules.doses import Dose
from fangji.normalization_rules.names import Resolution
from fangji.normalization_rules.notes import Note, read_note
from fangji.normalization_rules.specs import rule_id
from fangji.normalization_rules.tokens import PIECE, Lexer, Token
from fangji.normalization_rules.words import Kind

_NAME, _FORMULA, _DOSE, _NOTE, _OPERATOR = Kind.NAME, Kind.FORMULA, Kind.DOSE, Kind.NOTE, Kind.OPERATOR
_STOPS = frozenset("。｡\n")
_COLONS = frozenset(":：")


@dataclass(slots=True)
class Entry:
    raw: str
    name: str  # as written
    text: str  # folded
    resolution: Resolution | None
    action: str  # add, remove or double
    formula: bool
    notes: tuple[Note, ...] = ()
    dose: Dose | None = None
    shared: bool = False
    cited: str = ""  # the book named before a formula


class Reading:
    """One pass over a composition, from left to right."""

    def __init__(self, text: str, lexer: Lexer) -> None:
        self.entries: list[Entry] = []
        self.ignored: list[str] = []
        self.ignored_by: list[str] = []
        self._lexer = lexer
        self._action = "add"
        self._each = False
        self._group: list[Entry] = []  # those that took the last dose
        self._sharing_from = 0
        self._aside: Kind | None = None  # set while instructions or usage run on
        self._held: Token | None = None  # a bracket that comes before its name
        read = lexer.read
        for separator, piece in PIECE.findall(text):
            if piece and (tokens := read(piece)):
                self._piece(separator, piece, tokens)

    def _piece(self, separator: str, piece: str, tokens: tuple[Token, ...]) -> None:
        first = tokens[0]
        if separator not in "，、 " or self._aside or first.resolution is None:
            if not self._open(separator, piece, tokens):
                return
            if first.kind is _NOTE and len(tokens) > 1 and self._leads(separator, first, tokens[1]):
                self._held, tokens = first, tokens[1:]
        skip = False
        for place, token in enumerate(tokens):
            kind = token.kind
            if skip:
                skip = False
            elif kind is _NAME or kind is _FORMULA:
                self._name(separator, token)
            elif kind is _DOSE and token.dose and self.entries:
                self.entries[-1].raw += separator + token.raw
                self._dose(token.dose, self._each)
            elif kind is _NOTE and token.note:
                self._note(separator, token.raw, token.note)
            elif kind is Kind.EACH and self.entries:
                self._each = True
                self.entries[-1].raw += separator + token.raw
            elif kind is _OPERATOR:
                skip = self._operator(separator, token, tokens[place + 1 : place + 2])
            elif kind is Kind.SEASON and self.entries:
                self._note(separator, token.raw, Note(token.text))
            elif kind in (Kind.PROSE, Kind.INSTRUCTION, Kind.USAGE):
                if self._prose(separator, kind, tokens[place:]):
                    return
            else:
                self.ignored.append(token.raw)
                if row := self._lexer.names.tables.ignored.get(token.text):
                    self.ignored_by.append(rule_id(row))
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
        if self._aside is None:
            return True
        drug = tokens[1:] if first.kind is _OPERATOR and first.text[-1] not in "去除减无或" else tokens
        known = bool(drug) and drug[0].resolution is not None
        weighed = known and any(token.kind is _DOSE for token in drug) and drug[0].text != "水"
        resumes = colon or (stop and known and drug is tokens) or (weighed and self._aside is not Kind.USAGE)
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

    def _leads(self, separator: str, bracket: Token, name: Token) -> bool:
        """（炙）甘草 and 《局方》四物汤 have the bracket first."""
        return name.kind is _FORMULA or (name.kind is _NAME and (not self.entries or separator in ("，", "、", ",")))

    def _name(self, separator: str, token: Token) -> None:
        entries = self.entries
        if entries and separator and (token.resolution is None or entries[-1].resolution is None):
            last = entries[-1]
            # 川、芎 is one name with a stray separator.
            if last.raw == last.name and (joined := self._lexer.names.resolve(last.text + token.text)):
                if self._lexer.names.listed(last.text + token.text) or len(last.text) == 1:
                    last.raw = last.name = last.raw + separator + token.raw
                    last.text, last.resolution = last.text + token.text, joined
                    return
        entry = Entry(token.raw, token.raw, token.text, token.resolution, self._action, token.kind is _FORMULA)
        if held := self._held:
            entry.raw, self._held = held.raw + entry.raw, None
            if entry.formula:
                entry.cited = held.text
            elif held.note:
                entry.notes = (held.note,)
        self._each = False
        entries.append(entry)

    def _dose(self, dose: Dose, each: bool) -> None:
        last = self.entries[-1]
        if last.dose is None:
            self._group = group = [last]
            last.dose = dose
            if each or dose.wording in ("等分", "等份", "等量"):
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

    def _operator(self, separator: str, token: Token, following: tuple[Token, ...]) -> bool:
        """Whether the next token is used up too."""
        found = phrases.OPERATOR.fullmatch(token.text)
        meaning = found.lastgroup if found else "add"
        changing = any(entry.formula for entry in self.entries)
        if meaning in ("alternative", "same") or (meaning == "remove" and not changing):
            if not self.entries or not following:
                return False
            text = token.text + following[0].text
            self._note(separator, token.raw + following[0].raw, read_note(text))
            return True
        if meaning != "also":
            self._action = meaning if meaning in ("remove", "double") else "add"
            self._sharing_from = len(self.entries)
        return False

    def _prose(self, separator: str, kind: Kind, tokens: tuple[Token, ...]) -> bool:
        """Whether the rest of the piece is set aside."""
        if tokens[0].kind is Kind.INSTRUCTION and len(tokens) > 2 and tokens[1].kind is Kind.EACH:
            return False  # 以上各一两
        raw = "".join(token.raw for token in tokens)
        if kind is Kind.PROSE and self.entries and not self._aside and _STOPS.isdisjoint(separator):
            self._note(separator, raw, read_note("".join(token.text for token in tokens))._replace(dose=None))
        else:
            self._aside = kind
            self.ignored.append(raw)
        return True
