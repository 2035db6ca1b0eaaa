"""Each step from a composition's text to its herbs, with the file and row of the rule behind it."""

from collections.abc import Iterator
from typing import NamedTuple

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.formula_index import FormulaIndex
from fangji.normalization_rules.compositions.ingredients import Ingredient
from fangji.normalization_rules.compositions.rules import Rules, builtin_rules
from fangji.normalization_rules.registry import rule_id
from fangji.normalization_rules.rule_tables import RuleRow

_ACCOUNTS = {
    "herbs": "{herb} is a canonical name",
    "aliases": "{alias} is {herb}",
    "compounds": "{word} stands for {herbs}",
    "formulas": "{name} holds {herbs}",
    "affixes": "the {kind} {position} {affix} comes off",
    "characters": "{character} is read as {standard}",
    "processed": "{herb} with the processing {processing} is {becomes}",
    "ignored": "{text} is ignored on purpose",
}
_OUTCOMES = {
    "expanded": "a formula, expanded from {basis}",
    "ambiguous": "not expanded: several formulas have this name, or none in this book does",
    "unknown": "not expanded: no formula has this name",
    "cycle": "not expanded: the formula leads back to itself",
}
_BASES = {"pinned": "its pinned rule", "book": "the same book", "standard": "the standard", "note": "its bracket"}


class ExplainedStep(NamedTuple):
    text: str
    result: str
    rule: str = ""  # the row's id
    where: str = ""  # its file and row


def explain(
    text: str, rules: Rules | None = None, *, source: str = "", book: str = "", formulas: FormulaIndex | None = None
) -> list[ExplainedStep]:
    rules = rules or builtin_rules()
    parsed = parse_composition(text, rules, source=source, book=book, formulas=formulas)
    steps = [_step(row["character"], row) for row in rules.current["characters"].values() if row["character"] in text]
    steps += [
        ExplainedStep(name, _OUTCOMES[outcome].format(basis=_BASES.get(basis)))
        for name, outcome, basis in parsed.references
    ]
    for ingredient in parsed.ingredients:
        steps += _ingredient_steps(ingredient, rules)
    steps += [_step("", rules.rows[rule]) for rule in parsed.other_rules]
    steps += [ExplainedStep(ignored, "not part of the list") for ignored in parsed.ignored]
    return list(dict.fromkeys(steps))


def _ingredient_steps(ingredient: Ingredient, rules: Rules) -> Iterator[ExplainedStep]:
    raw, name = ingredient.raw, ingredient.name
    if (folded := rules.fold(name)) != name:
        yield ExplainedStep(raw, f"{name} is read as {folded}")
    for rule in (ingredient.rule or "").split():
        yield _step(raw, rules.rows[rule])
    result = [ingredient.herb or f"unresolved: no rule names {name}"]
    if ingredient.role not in (None, "herb"):
        result.append(f"no label, since its role is {ingredient.role}")
    if ingredient.processing:
        result.append(f"processing {ingredient.processing}")
    if ingredient.amount is not None:
        most = f" to {ingredient.amount_max:g}" if ingredient.amount_max else ""
        result.append(f"amount {ingredient.amount:g}{most} {ingredient.unit or ''}".rstrip())
    elif ingredient.dose:
        result.append(f"dose {ingredient.dose}, with no amount")
    yield ExplainedStep(raw, f"→ {'; '.join(result)}")


def _step(text: str, row: RuleRow) -> ExplainedStep:
    return ExplainedStep(text, _ACCOUNTS[row.table].format_map(row.cells), rule_id(row), row.where)
