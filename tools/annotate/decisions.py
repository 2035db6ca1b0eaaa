"""What an annotator decides, and the rows of the rule tables that it comes to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.rules import Rules, builtin_rules
from fangji.normalization_rules.records.rules import RecordRules
from fangji.normalization_rules.registry import FINDINGS, HERBS, SYMPTOM_WORDS
from fangji.normalization_rules.rule_tables import RuleRow, split_list
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tools.annotate.suggestions import suggest_findings, suggest_herbs

NEW, IGNORE = "new", "ignore"
ROLES, FINDING_KINDS = HERBS.choices["role"], FINDINGS.choices["kind"]
_WORDS = {
    **dict.fromkeys(("新", "新增", "新药"), NEW),
    **dict.fromkeys(("忽略", "ignored"), IGNORE),
    **{"辅料": "vehicle", "食物": "food", "西药": "western"},
}
_FORMULA = re.compile(r"\s*(?:formula|方)\s*[:：]", re.IGNORECASE)

Kind = Literal["name", "formula", "phrase", "field"]
Cells = tuple[str, dict[str, str]]  # a table, and one row of it


@dataclass(frozen=True)
class Decision:
    """`herb` is what the name means.

    For a name: a known herb, several joined by 、, `ignore`, or for a substance of its own `new` or a role.
    For a formula: its herbs. For a phrase: findings, `ignore`, `new` or a kind. For a record's field: its new text.
    """

    name: str
    herb: str
    labelled_by: str
    note: str = ""
    source: str = ""  # the evidence: a book or a dictionary
    only_source: str = ""
    only_book: str = ""
    where: str = ""  # the file and row, for messages
    kind: Kind = "name"
    record: str = ""  # only in the record with this id
    based_on: str | None = ""  # the basis of the rules that it replaces; None replaces whatever is there

    def as_meant(self) -> "Decision":
        """In a sheet or a box, `formula:` or `方：` before the herbs says that the name is a formula."""
        marked = _FORMULA.match(self.herb) if self.kind == "name" else None
        return replace(self, kind="formula", herb=self.herb[marked.end() :].strip()) if marked else self

    @property
    def word(self) -> str:
        word = self.herb.strip().casefold()
        return _WORDS.get(word, word)

    @property
    def credits(self) -> dict[str, str]:
        return {"source": self.source, "note": self.note, "labelled_by": self.labelled_by}


def rows_for(decision: Decision, rules: RecordRules, new_herbs: Mapping[str, str]) -> list[Cells]:
    """`new_herbs` are those that the same sheet adds, by their folded names."""
    name, word = decision.name.strip(), decision.word
    book = rules.books.title(rules.names.simplify(decision.only_book))
    scope = {"only_source": decision.only_source, "only_book": book}
    if decision.kind == "phrase":
        return [(table, cells | decision.credits) for table, cells in _phrase_rows(name, decision, rules)]
    if decision.kind == "formula":
        table, cells = "formulas", {"name": name, "herbs": _formula_herbs(decision, rules), "kind": "pinned"} | scope
    elif word == IGNORE:
        table, cells = "ignored", {"text": name} | scope
    elif word in (NEW, *ROLES):
        table, cells = "herbs", _new_herb(name, "herb" if word == NEW else word, rules.names, scope)
    elif len(parts := herbs_meant(decision, rules, new_herbs)) == 1:
        table, cells = "aliases", {"alias": name, "herb": parts[0][0], "processing": parts[0][1]} | scope
    else:
        table, cells = "compounds", {"word": name, "herbs": "、".join(split_list(decision.herb))} | scope
    return [(table, cells | decision.credits)]


def herbs_meant(decision: Decision, rules: RecordRules, new_herbs: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each with its processing."""
    book, parts = rules.books.title(rules.names.simplify(decision.only_book)), []
    for target in split_list(decision.herb):
        if found := rules.names.resolve(target, decision.only_source, book):
            parts += [(herb, processing or "") for herb, processing in found.parts]
        elif rules.names.fold(target) in new_herbs:
            parts.append((rules.names.simplify(new_herbs[rules.names.fold(target)]), ""))
        else:
            raise _unknown_herb(target, rules.names)
    return parts


def findings_meant(decision: Decision, rules: RecordRules) -> list[str]:
    found: list[str] = []
    for target in split_list(decision.herb):
        if not (meant := rules.findings.meant_by(target)):
            hint = _alike(suggest_findings(target, rules.findings))
            raise UserError(
                Message("{name} is not a known finding{hint}: correct it, or add it as new.", name=target, hint=hint)
            )
        found += meant
    return list(dict.fromkeys(found))


def overruled(row: RuleRow) -> list[str]:
    """The other herbs that a new alias's name means by the built-in rules."""
    found = builtin_rules().resolve(row["alias"]) if row.table == "aliases" else None
    return found.herbs if found and found.herbs != [row["herb"]] else []


def _phrase_rows(phrase: str, decision: Decision, rules: RecordRules) -> list[Cells]:
    if decision.only_source or decision.only_book:
        raise UserError(
            Message("A phrase cannot be limited to a source or a book: decide it everywhere, or for one record.")
        )
    if not phrase.replace("-", "").isalnum():  # + and / have a meaning in the table
        raise UserError(Message("{name} holds punctuation: decide each of its phrases alone.", name=phrase))
    if decision.word == IGNORE:
        return [(SYMPTOM_WORDS.name, {"word": phrase, "kind": "filler"})]
    if decision.word in (NEW, *FINDING_KINDS):
        kind = "symptom" if decision.word == NEW else decision.word
        return [(FINDINGS.name, {"finding": rules.names.simplify(phrase), "words": phrase, "kind": kind})]
    return [(FINDINGS.name, {"finding": finding, "words": phrase}) for finding in findings_meant(decision, rules)]


def _formula_herbs(decision: Decision, rules: RecordRules) -> str:
    parsed = parse_composition(decision.herb, rules.names, source=decision.only_source)
    if decision.word in (NEW, IGNORE, *ROLES) or not parsed.ingredients:
        raise UserError(Message("List the herbs of {name}, joined by 、.", name=decision.name))
    if parsed.unresolved:
        raise _unknown_herb(parsed.unresolved[0], rules.names)
    return "、".join(split_list(decision.herb))


def _unknown_herb(name: str, rules: Rules) -> UserError:
    hint = _alike(suggest_herbs(name, rules))
    return UserError(Message("{name} is not a known herb{hint}: correct it, or add it as new.", name=name, hint=hint))


def _alike(names: list[str]) -> str:
    return Message(" (alike: {herbs})", herbs="、".join(names)) if names else ""


def _new_herb(name: str, role: str, rules: Rules, scope: Mapping[str, str]) -> dict[str, str]:
    from pypinyin import lazy_pinyin  # slow to import

    if any(scope.values()):
        raise UserError(
            Message("The new herb {name} cannot be limited to a source or a book: leave those out.", name=name)
        )
    if len(split_list(name)) > 1:
        raise UserError(f"{name} holds a separator: give each new herb its own row.")
    known = next((herb for herb in rules.herbs.values() if rules.fold(herb.name) == rules.fold(name)), None)
    if known:  # only its role can change
        return {
            "herb": known.name,
            "pinyin": known.pinyin,
            "latin": known.latin,
            "english": known.english,
            "role": role,
        }
    simple = rules.simplify(name)
    return {"herb": simple, "pinyin": " ".join(lazy_pinyin(simple)), "role": role}
