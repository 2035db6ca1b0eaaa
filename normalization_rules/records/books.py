"""Citations become the full title of the book in which a prescription first stood."""

import re
from collections.abc import Callable

from fangji.normalization_rules.registry import BOOKS
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.errors import UserError

_TITLE = re.compile(r"《([^《》]+)》")
_QUOTED = re.compile(r"引自?\s*《([^《》]+)》")
# What follows these says where the name, a copy or a namesake stands, not where the prescription comes from.
_LATER_BOOK = re.compile(r"名见|录自|[（(]见|。\s*[即为]")
_DYNASTY = re.compile(r"^(?:东?汉|晋|隋|唐|[南北]?宋|金|元|明|清)[·•・.]")


class Books:
    def __init__(self, rulebook: Rulebook, simplify: Callable[[str], str]) -> None:
        by_short = {simplify(row["abbreviation"]).strip("《》"): row for row in rulebook.in_force(BOOKS, simplify)}
        self._titles = {short: simplify(row["title"]).strip("《》") for short, row in by_short.items()}
        dated = (
            row for row in sorted(by_short.values(), key=lambda row: not row.builtin) if row["year"] or row["dynasty"]
        )
        self._dates = {
            simplify(row["title"]).strip("《》"): (row["dynasty"], int(row["year"]) if row["year"] else None)
            for row in dated
        }
        for short, title in self._titles.items():
            if (full := self._titles.get(title, title)) != title:
                raise UserError(f"{by_short[short].where}: {title} is itself short for {full}; write {full}.")

    def title(self, cited: str) -> str:
        """圣惠 → 太平圣惠方. A dynasty before the title and a part after it (准绳·类方) come off."""
        book = re.split("[·•・]", _DYNASTY.sub("", cited.strip("《》 ")))[0]
        return self._titles.get(book) or self._titles.get(book.lower().removesuffix("方"), book)

    def date(self, title: str) -> tuple[str, int | None]:
        """The dynasty and the year, where the catalogue has them."""
        return self._dates.get(title, ("", None))

    def origin(self, citation: str) -> str:
        """The earliest book of a citation chain. One that names no book (齐强方) stays as it is."""
        first = _LATER_BOOK.split(citation)[0]
        if titles := _QUOTED.findall(first)[-1:] or _TITLE.findall(first) or _TITLE.findall(citation):
            return self.title(titles[0])
        return self.title(re.sub(r"(?<=.)卷.*", "", citation).strip("。. "))
