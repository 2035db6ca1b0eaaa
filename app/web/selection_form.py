"""A selection as the Corpus and Study pages send it, and what their shared form needs.

Typed symptoms travel only in a request's body, since an address ends up in histories and proxies' logs. An address has
the other conditions, and `partial` if any is missing. The tab that asked keeps the whole question, and asks it again.
"""

from typing import Self

from pydantic import ConfigDict, Field

from fangji.tools.browse.search import MAX_QUERY
from fangji.tools.select.collection import Collection
from fangji.tools.select.selection import MAX_LIST, MAX_TEXT, Selection, split_words
from fangji.tools.study.glosses import glossed

PRIVATE = ("symptom", "pattern", "where", "synonym", "not_synonym")


class Query(Selection):
    model_config = ConfigDict(frozen=True, extra="ignore")

    name: str = Field("", max_length=MAX_TEXT)  # as `formula`
    fate: str = Field("", max_length=MAX_TEXT)  # as `outcome`, in earlier addresses
    page: int = Field(1, ge=1)
    partial: bool = False  # some conditions are not here, so nothing may be answered

    def selection(self) -> Selection:
        fields = {name: getattr(self, name) for name in Selection.model_fields}
        fields |= {"formula": (*self.formula, self.name), "outcome": (*self.outcome, self.fate)}
        return Selection.model_validate(fields)

    def as_address(self) -> Self:
        """Without the private conditions that someone has written into an address."""
        given = self.model_dump(exclude_defaults=True)
        private = {name: type(self).model_fields[name].default for name in given if is_private(name)}
        return self.model_copy(update={**private, "partial": self.partial or bool(private)})


def is_private(field: str) -> bool:
    return field.endswith(PRIVATE)


def selection_form(query: Query, collection: Collection, language: str) -> dict[str, object]:
    return {
        "query": query,
        "chosen": query.selection(),
        "collection": collection,
        "public": [name for name in type(query).model_fields if not is_private(name)],
        "ruled_out": [f"-{herb}" for herb in split_words(query.without)],
        "limit": MAX_QUERY,
        "longest": MAX_TEXT,
        "longest_list": MAX_LIST,
        "dynasties": {name: glossed(name, language) for name in collection.dynasties},
    }
