"""A short cut for the commonest composition: known names, each with at most its brackets and a dose.

Names, brackets and doses are read by the same lexer as ever; only the walk over their tokens is saved.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from fangji.normalization_rules.compositions.doses import EQUAL_PARTS, WrittenDose, read_dose
from fangji.normalization_rules.compositions.ingredients import Composition, Ingredient
from fangji.normalization_rules.compositions.names import Herb
from fangji.normalization_rules.compositions.tokens import Lexer

_NAME = r"(?:[^\W\d各半等少a-zA-Z]++|半(?=夏)|\ue840)++"
_BRACKET = r"(?:（[^（）()<>\[\]《》〔〕【】]*+）)?"
_ITEM = re.compile(
    rf"(({_NAME})({_BRACKET})(各?)((?:[\d半等少][^（）\s，、。；]*+)?)({_BRACKET}))(?:[，、； ]|。?\Z)|.+", re.DOTALL
)

# The fields of an ingredient before its dose (name, herb, role, processing), then its rule and notes.
_Drug = tuple[tuple[str, str, str, str | None], str, tuple[str, ...]]
_NO_DOSE_FIELDS = (None, None, None, None)


class PlainLists:
    def __init__(self, lexer: Lexer, herbs: Mapping[str, Herb]) -> None:
        self._lexer = lexer
        self._herbs = herbs
        self._drug = lru_cache(1 << 17)(self._read_drug)
        self._dose = lru_cache(1 << 14)(self._read_dose)

    def parse(self, text: str) -> Composition | None:
        """None if the text needs the full parser."""
        found: list[Ingredient] = []
        read_drug, read_dose, build = self._drug, self._dose, tuple.__new__
        for place, (raw, name, before, each, wording, after) in enumerate(_ITEM.findall(text)):
            drug = read_drug(name, before, after) if raw else None
            dose = read_dose(wording) if wording or each else _NO_DOSE_FIELDS
            if drug is None or dose is None:
                return None
            shared = each == "各" or wording in EQUAL_PARTS
            earlier = place - 1
            while shared and earlier >= 0 and (item := found[earlier]).dose is None:
                found[earlier] = build(Ingredient, (*item[:6], *dose, None, item.rule, True, item.notes))
                earlier -= 1
            head, rule, notes = drug
            found.append(build(Ingredient, (place, raw, *head, *dose, None, rule, shared, notes)))
        return Composition(tuple(found))

    def _read_dose(self, wording: str) -> WrittenDose | None:
        return read_dose(self._lexer.script.align(wording))

    def _read_drug(self, name: str, before: str, after: str) -> _Drug | None:
        tokens = self._lexer.read(name)
        resolution = tokens[0].resolution if len(tokens) == 1 else None
        if resolution is None or len(resolution.parts) != 1:
            return None
        processing: tuple[str, ...] = ()
        notes: tuple[str, ...] = ()
        for bracket in filter(None, (before, after)):
            tokens = self._lexer.read(bracket)
            note = tokens[0].note if len(tokens) == 1 else None
            if note is None or note.dose or note.identity:
                return None
            if not note.processing and self._lexer.read(name + bracket)[0].raw != name:
                return None  # the bracket is part of the name
            processing, notes = processing + note.processing, (*notes, note.text)
        ((herb, done),), rule = self._lexer.names.process(resolution, processing)
        return (name, herb, self._herbs[herb].role, done or None), rule, notes
