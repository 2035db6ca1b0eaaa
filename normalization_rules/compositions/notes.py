"""What a bracket, or a clause after a name, says about the drug before it."""

import re
from typing import NamedTuple

from fangji.normalization_rules.compositions import phrases
from fangji.normalization_rules.compositions.doses import WrittenDose, read_dose

_CLAUSE = re.compile(r"(?:\d\.\d|[^,、;。.: ()])+")
_IDENTITY = re.compile("(?:即是?|[一又俗]名|今称|今用|系)(.+?)[也]?")


class Note(NamedTuple):
    text: str
    processing: tuple[str, ...] = ()
    dose: WrittenDose | None = None
    shared: bool = False  # the dose has 各
    identity: str = ""  # the name after 即


def read_note(text: str) -> Note:
    processing: list[str] = []
    dose, shared, identity = None, False, ""
    for place, found in enumerate(_CLAUSE.finditer(text)):
        clause = found[0]
        if named := _IDENTITY.fullmatch(clause):
            identity = identity or named[1]
        elif phrases.VARIANT.match(clause) and not (processing and clause[0] == "或"):
            break
        elif given := read_dose(clause.removeprefix("各")):
            # Later in a note, a dose may be that of the wine or ginger that the drug is prepared with.
            if dose is None and not clause.isdecimal() and (place == 0 or found.end() == len(text)):
                dose, shared = given, clause[0] == "各"
        elif processing and text[found.start() - 1] in "、." and "去" in processing[-1] and len(clause) <= 2:
            processing[-1] += clause if not phrases.PREPARATION.fullmatch(clause) else f"、{clause}"
        elif phrases.PROCESSING.search(clause):
            processing.append(clause)
    return Note(text, tuple(processing), dose, shared, identity)
