"""The fields by which the Suggest and Check pages describe a patient, and correct what is read.

The page keeps the corrections in hidden fields, and a button sends one `change` to them. They belong to one text: when
another patient's text comes, they are dropped, so that none can outlive its patient unseen.
"""

from typing import Literal, Self

from pydantic import BaseModel

from fangji.clinic.case import Corrections
from fangji.clinic.reading import CaseReader
from fangji.plumbing.digest import digest
from fangji.plumbing.documents import validated
from fangji.plumbing.messages import Message

LISTS = ("findings", "denied", "without", "conditions", "allergies")
_MOST_DIGITS = 8


class _Age(BaseModel):
    age: float | None


class CaseForm(BaseModel):
    text: str = ""
    pregnant: bool = False
    pregnancy: Literal["", "yes", "no"] = ""
    age: str = ""
    sex: Literal["", "male", "female"] = ""
    findings: list[str] = []
    denied: list[str] = []
    without: list[str] = []
    conditions: list[str] = []
    allergies: list[str] = []
    despite_urgent: bool = False
    about: str = ""  # the `mark` of the text that the corrections were made for
    change: list[str] = []  # each a list and a name, as in denied:口渴; or undo and a name; or confirm
    added: str = ""  # typed: a finding, a condition or an allergy

    @property
    def mark(self) -> str:
        return _mark(self.text)

    def updated(self, reader: CaseReader) -> Self:
        """With the changes and the typed words taken into the lists. Words that mean nothing stay in `added`."""
        form = self.model_copy(deep=True, update={"change": []})
        if self.about and self.about != self.mark:
            form.despite_urgent = False
            length = self.about.partition(":")[0]
            if not length.isdecimal() or _mark(self.text[: int(length[:_MOST_DIGITS])]) != self.about:
                form = form.model_copy(update={name: [] for name in LISTS})  # another text, and not only a longer one
        changes = [change.partition(":")[::2] for change in self.change]
        typed = _meant(self.added, reader)
        for action, name in [*(one for one in changes if one[0] in (*LISTS, "undo")), *typed]:
            for field in LISTS:
                setattr(form, field, [other for other in getattr(form, field) if other != name])
            if action != "undo":
                getattr(form, action).append(name)
            form.despite_urgent &= action in ("denied", "without")  # anything else may bring a new danger
        form.despite_urgent |= "confirm" in self.change
        form.added = "" if typed else self.added.strip()
        return form

    def corrections(self) -> Corrections:
        age = validated(_Age, {"age": self.age.strip() or None}, Message("Age")).age
        pregnant = self.pregnant or {"yes": True, "no": False}.get(self.pregnancy)
        return Corrections(pregnant, age, self.sex or None, **{name: getattr(self, name) for name in LISTS})


def _mark(text: str) -> str:
    return f"{len(text)}:{digest(text)}"


def _meant(typed: str, reader: CaseReader) -> list[tuple[str, str]]:
    """The corrections that a few typed words stand for: 口渴, 不怕冷, 华法林, 黄芪过敏."""
    case = reader.read(typed[:200])
    meant = [("denied" if one.denied else "findings", one.finding) for one in case.findings]
    meant += [("conditions", name) for name in case.named]
    meant += [("allergies", herb) for herb, _ in case.risks.allergens]
    return meant
