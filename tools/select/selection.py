"""Which prescriptions are meant. One selection serves a study, an export, the Corpus page and Python."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

MAX_TEXT = 500
MAX_LIST = 3000  # characters of wordings, of which a complaint may have hundreds
MAX_DEPTH = 20
FIELDS = {
    "symptom": Message("Symptom"),
    "herb": Message("Herb"),
    "formula": Message("Formula"),
    "pattern": Message("Pattern"),
    "book": Message("Book"),
    "dynasty": Message("Dynasty"),
    "source": Message("Source"),
    "route": Message("Route"),
    "outcome": Message("Outcome"),
}
# fmt: off
DYNASTIES = {
    "汉": "Han", "晋": "Jin", "南北朝": "Northern and Southern", "隋": "Sui", "唐": "Tang", "宋": "Song", "金": "Jin",
    "元": "Yuan", "明": "Ming", "清": "Qing", "民国": "Republic", "现代": "modern",
}
# fmt: on
_ONE_EACH = ("formula", "book", "dynasty", "source", "route", "outcome")  # so several of them can only mean "or"
_TITLES = ("formula", "book")  # a space parts the fragments of one title
_NOT = "-－!！"
_OPERATORS = {"且": "and", "或": "or", "非": "not", "（": "(", "）": ")"}


@dataclass(frozen=True)
class Term:
    field: str
    word: str


@dataclass(frozen=True)
class Joined:
    operator: Literal["and", "or", "not"]
    parts: tuple["Condition", ...]


Condition = Term | Joined


def _as_tuple(value: object) -> object:
    if isinstance(value := [value] if isinstance(value, str) else value or (), list | tuple):
        return tuple(text for text in value if str(text).strip())
    return value


Words = Annotated[tuple[Annotated[str, Field(max_length=MAX_TEXT)], ...], BeforeValidator(_as_tuple)]
Wordings = Annotated[tuple[Annotated[str, Field(max_length=MAX_LIST)], ...], BeforeValidator(_as_tuple)]


class Selection(BaseModel):
    """Every field must hold. Within one, `a|b` is either and `-a` is not.

    Several symptoms, herbs or patterns must all be there; of several books, dynasties and the like, any one.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    symptom: Words = ()
    herb: Words = ()
    without: Words = ()  # herbs
    formula: Words = ()
    pattern: Words = ()
    book: Words = ()
    dynasty: Words = ()
    source: Words = ()
    route: Words = ()
    outcome: Words = ()  # a split, or the reason for a reject
    where: str = Field(default="", max_length=MAX_TEXT)  # symptom:失眠 and (herb:酸枣仁 or not dynasty:清)
    synonym: Wordings = ()  # more wordings: 卧不安 for the first symptom, or 失眠=卧不安
    not_synonym: Wordings = ()  # wordings that do not count

    def conditions(self) -> list[Condition]:
        """One for each step of the selection."""
        steps: list[Condition] = []
        for field in FIELDS:
            words = split_words(getattr(self, field), spaces=field not in _TITLES)
            wanted = [word for word in words if word[0] not in _NOT]
            unwanted = [word[1:] for word in words if word[0] in _NOT]
            if field == "herb":
                unwanted += split_words(self.without)
            steps += filter(None, (_either(field, w) for w in (["|".join(wanted)] if field in _ONE_EACH else wanted)))
            steps += (Joined("not", (found,)) for word in unwanted if (found := _either(field, word)))
        if self.where.strip():
            whole = _Parser(self.where).read()
            steps += whole.parts if isinstance(whole, Joined) and whole.operator == "and" else [whole]
        return list(dict.fromkeys(steps))


def split_words(texts: tuple[str, ...], spaces: bool = True) -> list[str]:
    between = r"[\s,，、;；。]" if spaces else rf"[,，、;；。]|\s(?=[{_NOT}])"
    found = (word for text in texts for word in re.split(between, re.sub(r"\s*[|｜]\s*", "|", text)))
    return list(filter(None, map(str.strip, found)))


def as_one_word(text: str) -> str:
    """Without what would part it in a list of wordings: 脉弦，细 is listed as 脉弦细."""
    return re.sub(r"[\s,，、;；。|｜=＝]", "", text)


def terms(condition: Condition, wanted: bool = True) -> list[tuple[Term, bool]]:
    """Each with whether it is asked for, and not ruled out."""
    if isinstance(condition, Term):
        return [(condition, wanted)]
    return [term for part in condition.parts for term in terms(part, wanted != (condition.operator == "not"))]


def describe(condition: Condition, nested: bool = False) -> str:
    if isinstance(condition, Term):
        is_our_word = condition.field in ("route", "outcome")
        word = Message(condition.word.replace("_", " ")) if is_our_word else condition.word
        return Message("{field}: {word}", field=FIELDS[condition.field], word=word)
    text, *others = (describe(part, nested=True) for part in condition.parts)
    if condition.operator == "not":
        if isinstance(term := condition.parts[0], Term) and term.field == "herb":
            return Message("Without {herb}", herb=term.word)
        return Message("not {condition}", condition=text)
    for other in others:
        both, either = Message("{a} and {b}", a=text, b=other), Message("{a} or {b}", a=text, b=other)
        text = both if condition.operator == "and" else either
    return Message("({condition})", condition=text) if nested else text


def _either(field: str, text: str) -> Condition | None:
    brackets = "" if field == "formula" else "《》"  # a name may begin with its book: 《千金》苇茎汤
    found = tuple(Term(field, word) for part in re.split("[|｜]", text) if (word := part.strip(f"{brackets} ")))
    return Joined("or", found) if len(found) > 1 else next(iter(found), None)


class _Parser:
    """`not` binds tightest, and `or` loosest."""

    def __init__(self, text: str) -> None:
        self._tokens = re.findall(r"[()（）]|[^\s()（）]+", text)[::-1]

    def read(self) -> Condition:
        condition = self._joined("or", 0)
        if self._tokens:
            raise self._fault()
        return condition

    def _takes(self, operator: str) -> bool:
        found = bool(self._tokens) and _OPERATORS.get(self._tokens[-1], self._tokens[-1].lower()) == operator
        if found:
            self._tokens.pop()
        return found

    def _joined(self, operator: Literal["and", "or"], depth: int) -> Condition:
        parts: list[Condition] = []
        while not parts or self._takes(operator):
            parts.append(self._joined("and", depth) if operator == "or" else self._single(depth))
        return Joined(operator, tuple(parts)) if parts[1:] else parts[0]

    def _single(self, depth: int) -> Condition:
        if depth > MAX_DEPTH or not self._tokens:
            raise self._fault()
        if self._takes("not"):
            return Joined("not", (self._single(depth + 1),))
        if self._takes("("):
            inner = self._joined("or", depth + 1)
            if not self._takes(")"):
                raise self._fault()
            return inner
        field, _, word = self._tokens[-1].replace("：", ":").partition(":")
        if field.lower() not in FIELDS or not (term := _either(field.lower(), word)):
            raise self._fault()
        self._tokens.pop()
        return term

    def _fault(self) -> UserError:
        return UserError(
            Message(
                "The expression cannot be read at {place}: write it like `symptom:失眠 and not (herb:朱砂 or "
                "dynasty:清)`, with the fields {fields}.",
                place=f"“{self._tokens[-1]}”" if self._tokens else Message("its end"),
                fields=", ".join(FIELDS),
            )
        )
