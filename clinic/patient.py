"""What a text says of the patient: age, sex, pregnancy, conditions, medicines and red flags.

No list of words is complete, so a word that is missed must leave the safe default: pregnancy stays possible.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, combinations
from typing import Literal, NamedTuple

from fangji.normalization_rules.compositions.doses import read_dose
from fangji.normalization_rules.compositions.rules import builtin_script
from fangji.normalization_rules.registry import PATIENT_WORDS, PATIENTS
from fangji.normalization_rules.rule_tables import RuleFault, raise_faults
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.plumbing.errors import UserError

Pregnancy = Literal["yes", "no", "unknown"]
CHILD_BELOW, FERTILE = 14, (10, 55)  # years
THREATENED = "bleeding or pain in pregnancy"
TOGETHER = "several signs of danger"
ECTOPIC = "possible ectopic pregnancy"
_NUMBER = r"(?:\d+(?:\.\d+)?|[一二两三四五六七八九十半几数多]+)(?:[余多]|\+\d)?"
_SIGNS = {
    "#": _NUMBER,
    "…": "[^,。;!?\n]{0,9}?",
    "^": r"(?<![^\W_])",
    "$": r"(?![^\W_])",
    "~": r"[\W_]{0,2}",
    "＋": r"\+",
}
_YEARS = r"\d+(?:\.\d+)?|[一二两三四五六七八九十半]+"
_AGE = re.compile(
    rf"({_YEARS})[余多几]?周?(?:岁| ?y(?:ears?|rs?)?[ -]?old| ?y/?o\b)"
    rf"|(?:年龄:?|今年|\b[mf]/|(?<!\w)[男女]性?[,:]?)({_YEARS})(?![\d.个月天周日年次一二三四五六七八九十岁余多])"
)
_SENTENCE_END, _CLAUSE_END = "。;!?\n", ",。;!?\n"
# The meanings that the code acts on. Conditions, medicines and flags may have any name.
_KNOWN = {
    "state": ("pregnant", "may-be-pregnant", "not-pregnant", "male", "female", "child"),
    "sign": ("bleeding-or-pain", "severe-pain"),
    "context": (
        "harmless",
        "denial",
        "denied",
        "doubt",
        "past",
        "chronic",
        "now",
        "grave",
        "relative",
        "someone-else",
        "speaker",
    ),
}


class Flag(NamedTuple):
    kind: str
    words: str
    emergency: bool  # it seems to be happening now


@dataclass(frozen=True)
class Patient:
    age: float | None = None
    sex: str = "unknown"
    child: bool = False
    pregnancy: Pregnancy = "unknown"
    pregnancy_words: str = ""  # what in the text says or suggests a pregnancy
    breastfeeding: bool = False
    conditions: tuple[str, ...] = ()
    medicines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Overrules:
    """What the user says, in place of what is read. Conditions and medicines are added, and those `without` go."""

    pregnant: bool | None = None
    age: float | None = None
    sex: str | None = None
    conditions: Sequence[str] = ()
    without: Sequence[str] = ()


@dataclass(frozen=True)
class Reading:
    patient: Patient
    flags: tuple[Flag, ...]
    named: dict[str, str]  # the words for each condition and medicine

    @property
    def is_emergency(self) -> bool:
        return any(flag.emergency for flag in self.flags)


class PatientReader:
    def __init__(self, rulebook: Rulebook) -> None:
        self._script = builtin_script()
        items: dict[tuple[str, str], list[str]] = {}
        for row in rulebook.rows(PATIENT_WORDS):
            if row["means"] not in (known := _KNOWN.get(row["kind"], [row["means"]])):
                raise_faults([RuleFault(row.where, f"a {row['kind']} means one of {', '.join(known)}.")])
            written = filter(None, map(str.strip, re.split("[、，,；;]", row["words"])))
            items.setdefault((row["kind"], row["means"]), []).extend(map(self._pattern, written))
        self._rows = {key: re.compile("|".join(found)) for key, found in items.items() if found}
        self.kinds = {means: kind for kind, means in self._rows if kind in ("condition", "medicine")}
        self._dangers = {means for kind, means in self._rows if kind == "danger"}
        self._denial = re.compile(
            f"(?:{self._rows['context', 'denial'].pattern})(?:[^,。;!?\n但却]{{1,8}}?(?:、|及|或| or | and ))* ?$"
        )

    def read(self, text: str, given: Overrules | None = None) -> Reading:
        given = given or Overrules()
        text = self._rows["context", "harmless"].sub(lambda found: "_" * len(found[0]), self._plain(text))
        patient = self._person(text, given)
        named = {
            means: found[0]
            for kind in ("condition", "medicine")
            for means, found in self._mentions(kind, text)
            if not self._has("relative", _clause(text, found, _CLAUSE_END)[0])
        }
        named |= {self._known(name): name for name in given.conditions}
        for name in given.without:
            named.pop(self._known(name), None)
        flags = list(self._flags(text, patient))
        if patient.pregnancy_words or patient.pregnancy == "yes":
            signs = {means: found for means, found in self._mentions("sign", text) if self._time(text, found) != "past"}
            named |= dict.fromkeys([THREATENED] if signs else [], patient.pregnancy_words or "pregnancy")
            if severe := signs.get("severe-pain"):
                flags.append(Flag(ECTOPIC, severe[0], True))
        conditions, medicines = (
            tuple(n for n in named if self.kinds.get(n, "condition") == kind) for kind in ("condition", "medicine")
        )
        patient = replace(patient, conditions=conditions, medicines=medicines, breastfeeding="breastfeeding" in named)
        strongest = {flag.kind: flag for flag in sorted(flags, key=lambda flag: flag.emergency)}
        if TOGETHER in strongest and sum(flag.emergency for flag in strongest.values()) > 1:
            del strongest[TOGETHER]
        return Reading(patient, tuple(sorted(strongest.values(), key=lambda flag: text.find(flag.words))), named)

    def _person(self, text: str, given: Overrules) -> Patient:
        if given.sex not in (None, "male", "female") or not 0 <= (given.age or 0) <= 130:
            raise UserError("Give the sex as male or female, and the age in years, from 0 to 130.")
        ages = [given.age] if given.age is not None else [_years(found[1] or found[2]) for found in _AGE.finditer(text)]
        male, female, child = (self._rows["state", means].search(text) for means in ("male", "female", "child"))
        sex = given.sex or ("female" if female else "male" if male else "unknown")
        denials = [
            found
            for found in self._rows["state", "not-pregnant"].finditer(text)
            if not self._has("doubt", "".join(_clause(text, found, _CLAUSE_END)[::2]))
        ]
        rest = text
        for found in denials:
            rest = rest[: found.start()] + "_" * len(found[0]) + rest[found.end() :]
        said, hinted = (self._rows["state", means].search(rest) for means in ("pregnant", "may-be-pregnant"))
        by_age = bool(ages) and (min(ages) >= FERTILE[1] or max(ages) < FERTILE[0])
        is_doubted = said is not None and self._has("doubt", "".join(_clause(text, said, _CLAUSE_END)))
        pregnancy: Pregnancy = "unknown"
        if given.pregnant is not None:
            pregnancy = "yes" if given.pregnant else "no"
        elif given.sex == "male" or (by_age and given.age is not None):
            pregnancy = "no"
        elif said:
            pregnancy = "unknown" if is_doubted else "yes"
        elif not self._speaks_of_two(text) and (denials or (not hinted and (sex == "male" or by_age))):
            pregnancy = "no"
        words = hint[0] if pregnancy != "no" and (hint := said or hinted) else ""
        is_child = min(ages) < CHILD_BELOW if ages else child is not None
        return Patient(
            ages[0] if ages else None, sex, is_child and not (pregnancy == "yes" and not ages), pregnancy, words
        )

    def _speaks_of_two(self, text: str) -> bool:
        """Then a sex, an age or a denial may be the other one's."""
        rest, others = self._rows["context", "someone-else"].subn("_", text)
        return others > 0 and self._has("speaker", rest)

    def _flags(self, text: str, patient: Patient) -> Iterator[Flag]:
        for kind in ("emergency", "red-flag"):
            for means, found in self._mentions(kind, text):
                if (time := self._time(text, found)) == "past":
                    continue
                is_grave = self._is_grave(text, found) or (means == "fit" and patient.child)
                yield Flag(means, found[0], time == "now" or (time != "chronic" and (kind == "emergency" or is_grave)))

        yield from self._dangers_together(text)

    def _dangers_together(self, text: str) -> Iterator[Flag]:
        """An emergency is told in endless ways, but nearly always with two signs of danger close together."""
        signs = [
            (means, found)
            for means, found in chain(self._mentions("danger", text), self._mentions("red-flag", text))
            if self._time(text, found) not in ("past", "chronic")
        ]
        for (one, first), (other, second) in combinations(signs, 2):
            between = text[min(first.end(), second.end()) : max(first.start(), second.start())]
            apart = first.end() <= second.start() or second.end() <= first.start()
            if (
                one != other
                and apart
                and (one in self._dangers or other in self._dangers)
                and len(between) < (60 if between.isascii() else 25)
            ):
                yield Flag(TOGETHER, f"{first[0]}, {second[0]}", True)
                return

    def _is_grave(self, text: str, found: re.Match[str]) -> bool:
        before, _, after = _clause(text, found, _SENTENCE_END)
        start, end = found.start() - min(len(before), 30), found.end() + min(len(after), 30)
        return any(
            not self._is_denied(text, sign) for sign in self._rows["context", "grave"].finditer(text, start, end)
        )

    def _time(self, text: str, found: re.Match[str]) -> str:
        """By a word in its clause; else by the last one before it in its sentence, or one that stands alone after."""
        times = ("now", "past", "chronic")
        clause, (before, _, after) = "".join(_clause(text, found, _CLAUSE_END)), _clause(text, found, _SENTENCE_END)
        if own := next((time for time in times if self._has(time, clause)), ""):
            return own
        earlier = [(mark.end(), time) for time in times for mark in self._rows["context", time].finditer(before)]
        if earlier and (max(earlier)[1] != "chronic" or not self._is_grave(text, found)):
            return max(earlier)[1]
        later = (part for part in after.split(",")[1:4] if len(part) < 12)
        return next((time for part in later for time in times if self._has(time, part)), "")

    def _mentions(self, kind: str, text: str) -> Iterator[tuple[str, re.Match[str]]]:
        for (row_kind, means), pattern in self._rows.items():
            if row_kind == kind:
                yield from ((means, found) for found in pattern.finditer(text) if not self._is_denied(text, found))

    def _is_denied(self, text: str, found: re.Match[str]) -> bool:
        before, _, after = _clause(text, found, _CLAUSE_END)
        denied = self._denial.search(before) or self._rows["context", "denied"].match(after)
        return bool(denied) and not self._has("doubt", before + after)

    def _has(self, context: str, text: str) -> bool:
        return self._rows["context", context].search(text) is not None

    def _known(self, name: str) -> str:
        plain = self._plain(name).replace("-", " ")
        for means, kind in self.kinds.items():
            if plain == means.lower() or self._rows[kind, means].search(plain):
                return means
        raise UserError(f"{name} is no known condition or medicine: choose from {', '.join(self.kinds)}.")

    def _plain(self, text: str) -> str:
        """Simplified, lower case, and with spaces only between Latin words."""
        visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) not in ("Cf", "Cs"))
        simple = self._script.simplify(visible).lower().replace("’", "").replace("'", "")
        simple = re.sub(r"\.(?= |$)", "。", simple)
        return re.sub(r"(?<![a-z\d]) | (?![a-z\d])|(?<=\d) (?=\d)", "", re.sub(r"[^\S\n]+", " ", simple))

    def _pattern(self, item: str) -> str:
        def word(text: str) -> str:
            parts = re.split(f"([{re.escape(''.join(_SIGNS))}])", text)
            return "".join(
                _SIGNS.get(part) or re.escape(self._script.simplify(part).lower().replace("'", "")) for part in parts
            )

        parts = ["|".join(map(word, sorted(part.split("/"), key=len, reverse=True))) for part in item.split("+")]
        pattern = "".join(f"(?:{part})" for part in parts)
        is_english = item[0].isascii() and item[0].isalpha()
        return "(?<![a-z])" + pattern.replace("{0,9}", "{0,20}") if is_english else pattern


def _clause(text: str, found: re.Match[str], ends: str) -> tuple[str, str, str]:
    """What stands before the words, the words, and what follows, up to one of `ends`."""
    start = max(text.rfind(end, max(found.start() - 120, 0), found.start()) for end in ends) + 1
    stops = [at for end in ends if (at := text.find(end, found.end(), found.end() + 120)) >= 0]
    return (
        text[max(start, found.start() - 120) : found.start()],
        found[0],
        text[found.end() : min(stops, default=found.end() + 120)],
    )


def _years(number: str) -> float:
    dose = read_dose(f"{number}枚")
    return dose.amount or 0 if dose else 0


def load_patient_reader(source: RuleSource = None) -> PatientReader:
    return _load(open_rulebook(source).part_for(PATIENTS))


_load = lru_cache(maxsize=2)(PatientReader)
