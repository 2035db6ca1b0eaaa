"""A model's input must not give away its answer: symptoms never name their own formula or herbs."""

import re

from fangji.normalization_rules.boilerplate import tidy
from fangji.normalization_rules.composition import Composition
from fangji.tasks.clean.record_rules import HerbFinder

_CLAUSES = re.compile(r"(?<=[，,。；;：:])")
_ON_MEDICINE = re.compile(r"服|用|加|宜|主之|汤下|酒下|送下|调下")
_MODIFIED = re.compile(r"^(?:加味|加减)(?=.{3})")


def symptoms_of(indication: str, name: str, composition: Composition, finder: HerbFinder) -> str:
    """The indication without such names. A clause on taking them goes whole, unless nothing else is left."""
    herbs = {ingredient.herb for ingredient in composition.ingredients if ingredient.role == "herb"}
    formulas = {name, _MODIFIED.sub("", name), *(reference.name for reference in composition.references)}
    formulas |= {formula.replace("丸", "圆") for formula in formulas}

    def unnamed(text: str) -> str:
        while True:  # closing a gap can spell another name
            names = [formula for formula in formulas if len(formula) > 1 and formula in text]
            names += [
                mention.spelling
                for mention in finder.every(text)
                if mention.herb in herbs or any(herb and herb.endswith(mention.spelling) for herb in herbs)
            ]
            if not names:
                return text
            text = text.replace(max(names, key=lambda name: (len(name), name)), "")

    if (whole := unnamed(indication)) == indication:
        return indication
    kept = [
        clause for clause in _CLAUSES.split(indication) if unnamed(clause) == clause or not _ON_MEDICINE.search(clause)
    ]
    return tidy(unnamed("".join(kept))) or tidy(whole)
