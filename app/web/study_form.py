"""What the Study page sends beside its selection: thresholds, a second selection, and the number that was clicked."""

from typing import Any

from pydantic import Field, ValidationError

from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tools.select.selection import MAX_TEXT, Selection, Words, split_words
from fangji.tools.study.options import StudyOptions
from fangji.web.selection_form import Query

AGAINST = "against_"
OTHERS = "-"  # in a list of the second selection: all but what the first has chosen there
_THRESHOLD_FAULTS = {
    "support": Message("The support must be above 0 and at most 1, such as 0.05."),
    "confidence": Message("The confidence must be from 0 to 1, such as 0.5."),
}


class StudyQuery(Query):
    support: str = Field("", max_length=40)  # these two as typed, so that a refused one can be shown again
    confidence: str = Field("", max_length=40)
    against_symptom: Words = ()  # the second selection is the first, but for those of these that are filled
    against_herb: Words = ()
    against_formula: Words = ()
    against_pattern: Words = ()
    against_book: Words = ()
    against_dynasty: Words = ()
    against_source: Words = ()
    against_where: str = Field("", max_length=MAX_TEXT)
    version: str = ""  # that a page was made from, so that its numbers outlast a rebuild
    upload: str = Field("", max_length=40)  # the key of an uploaded table, which is studied in place of the corpus
    cell: str = Field("steps.0.1", pattern=r"^[a-z]+\.[0-9]{1,7}\.[0-9]{1,3}$")

    def settings(self) -> dict[str, Any]:
        """The fields that `options` is made from, where they are filled."""
        given = self.model_dump(exclude_defaults=True)
        return {name: value for name, value in given.items() if name in _THRESHOLD_FAULTS or name.startswith(AGAINST)}

    def changes(self) -> dict[str, Any]:
        """The fields in which the second selection differs from the first."""
        return {name.removeprefix(AGAINST): value for name, value in self.settings().items() if AGAINST in name}

    def options(self) -> StudyOptions:
        thresholds = {name: value for name, value in self.settings().items() if name in _THRESHOLD_FAULTS}
        try:
            return StudyOptions.model_validate(thresholds | {"against": self._against()})
        except ValidationError as error:
            raise UserError(_THRESHOLD_FAULTS[str(error.errors()[0]["loc"][0])]) from None

    def _against(self) -> Selection | None:
        first, changes = self.selection(), self.changes()
        if not changes:
            return None
        for name, value in changes.items():
            if value == (OTHERS,):
                changes[name] = tuple(f"-{word}" for word in split_words(getattr(first, name)))
        if "herb" in changes:
            changes["without"] = ()
        # The study gives it the first one's wordings, for the symptoms that both have.
        return first.model_copy(update={**changes, "synonym": (), "not_synonym": ()})
