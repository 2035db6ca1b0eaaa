"""A short cut for the commonest composition: known names, each with at most its brackets and a dose.

It decides nothing itself. The full parser reads each name with its brackets once, and the answer is reused.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from fangji.normalization_rules.doses import EQUAL_PARTS, NO_DOSE, Dose, read_dose
from fangji.normalization_rules.ingredients import Composition, Ingredient

_NAME = r"(?:[^\W\d各半等少a-zA-Z]++|半(?=夏)|\ue840)++"
_BRACKET = r"(?:（[^（）()<>\[\]《》〔〕【】]*+）)?"
_ITEM = re.compile(
    rf"(({_NAME})({_BRACKET})(各?)((?:[\d半等少][^（）\s，、。；]*+)?)({_BRACKET}))(?:[，、 ]|。?\Z)|.", re.DOTALL
)


class PlainLists:
    def __init__(self, parse_fully: Callable[[str], Composition], align: Callable[[str], str]) -> None:
        self._parse_fully = parse_fully
        self._drug = lru_cache(1 << 17)(self._read_drug)
        self._dose: Callable[[str], Dose | None] = lru_cache(1 << 14)(lambda wording: read_dose(align(wording)))

    def parse(self, text: str) -> Composition | None:
        """None if the text needs the full parser."""
        found: list[Ingredient] = []
        for raw, name, before, each, wording, after in _ITEM.findall(text):
            drug = self._drug(name, before + after) if raw else None
            dose = self._dose(wording) if wording else NO_DOSE
            if drug is None or dose is None or (each and not wording):
                return None
            wording, amount, most, unit = dose
            shared = each == "各" or wording in EQUAL_PARTS
            for place in range(len(found) - 1, -1, -1) if shared else ():
                if found[place].dose is not None:
                    break
                earlier = found[place]
                found[place] = Ingredient(
                    *earlier[:6], wording, amount, most, unit, None, earlier.rule, True, earlier.notes
                )
            _, _, _, herb, role, processing, _, _, _, _, _, rule, _, notes = drug
            fields = (
                len(found),
                raw,
                name,
                herb,
                role,
                processing,
                wording or None,
                amount,
                most,
                unit,
                None,
                rule,
                shared,
                notes,
            )
            found.append(tuple.__new__(Ingredient, fields))
        return Composition(tuple(found))

    def _read_drug(self, name: str, brackets: str) -> Ingredient | None:
        parsed = self._parse_fully(name + brackets)
        if len(parsed.ingredients) != 1 or parsed.ignored or parsed.references:
            return None
        drug = parsed.ingredients[0]
        return drug if drug.herb and drug.name == name and drug.dose is None else None
