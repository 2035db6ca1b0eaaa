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
from fangji.plumbing.errors import UserError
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
    change: str = ""  # a list and a name, as in denied:口渴; or undo and a name; or confirm
    added: str = ""  # typed: a finding, a condition or an allergy

    @property
    def mark(self) -> str:
        return _mark(self.text)

    def updated(self, reader: CaseReader) -> Self:
        """With the change and the typed words taken into the lists."""
        form = self.model_copy(deep=True, update={"change": "", "added": ""})
        if self.about and self.about != self.mark:
            form.despite_urgent = False
            length = self.about.partition(":")[0]
            if not length.isdecimal() or _mark(self.text[: int(length[:_MOST_DIGITS])]) != self.about:
                form = form.model_copy(update={name: [] for name in LISTS})  # another text, and not only a longer one
        action, _, name = self.change.partition(":")
        changes = [(action, name)] if action in (*LISTS, "undo") else []
        for action, name in [*changes, *_meant(self.added, reader)]:
            for field in LISTS:
                setattr(form, field, [other for other in getattr(form, field) if other != name])
            if action != "undo":
                getattr(form, action).append(name)
            form.despite_urgent &= action in ("denied", "without")  # anything else may bring a new danger
        form.despite_urgent |= self.change == "confirm"
        return form

    def corrections(self) -> Corrections:
        age = validated(_Age, {"age": self.age.strip() or None}, Message("Age")).age
        pregnant = self.pregnant or {"yes": True, "no": False}.get(self.pregnancy)
        return Corrections(pregnant, age, self.sex or None, **{name: getattr(self, name) for name in LISTS})


def _mark(text: str) -> str:
    return f"{len(text)}:{digest(text)}"


def _meant(typed: str, reader: CaseReader) -> list[tuple[str, str]]:
    """The corrections that a few typed words stand for: 口渴, 不怕冷, 华法林, 黄芪过敏."""
    if not typed.strip():
        return []
    case = reader.read(typed[:200])
    meant = [("denied" if one.denied else "findings", one.finding) for one in case.findings]
    meant += [("conditions", name) for name in case.named]
    meant += [("allergies", herb) for herb, _ in case.risks.allergens]
    if not meant:
        raise UserError(
            Message("{term} is no known finding, condition or allergy: use clinical words.", term=typed[:50])
        )
    return meant
