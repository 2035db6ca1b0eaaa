"""From a page's bytes to its links and prescriptions, in one parse."""

import codecs
import string
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector

from fangji.tasks.sources.labels import Entry, Labels
from fangji.tasks.sources.layouts import entries_in, selected
from fangji.tasks.sources.options import text_encoding
from fangji.tasks.sources.profile import Profile
from fangji.tasks.sources.records import Record, Reject


@dataclass(frozen=True)
class PageReading:
    entries: list[Entry]
    links: list[str]  # as written
    base: str = ""  # the page's <base href>
    garbled: bool = False  # some bytes are not of the profile's encoding

    def is_sound(self, entry: Entry) -> bool:
        """A stray byte in an advert costs nothing; one in a prescription costs that prescription."""
        return not self.garbled or not any("\ufffd" in text for text in entry.values())

    @property
    def has_prescription(self) -> bool:
        return any(map(self.is_sound, self.entries))


def read_page(body: bytes, profile: Profile, labels: Labels) -> PageReading:
    encoding = _encoding(body, profile)
    text = body.decode(encoding, errors="replace")
    garbled = "\ufffd" in text and len(body.decode(encoding, errors="ignore")) != len(text)
    page = BeautifulSoup(text.removeprefix("\ufeff"), "lxml")
    for element in page.select(profile.ignore) if profile.ignore else ():
        element.extract()
    entries = [
        entry
        for layout in profile.records
        for block in page.select(layout.block)
        for entry in entries_in(block, layout, labels)
        if entry
    ]
    lacking = {field: css for field, css in profile.page_fields.items() if any(field not in entry for entry in entries)}
    shared = selected(page, lacking)
    links = [str(link["href"]).strip() for link in page.select(profile.links.selector) if link.has_attr("href")]
    links += [place.get_text().strip() for place in page.select("urlset loc, sitemapindex loc")]
    links = [_with_query_encoded(link, encoding) for link in links]
    base = page.head.find("base", href=True) if page.head else None
    return PageReading(
        [shared | entry for entry in entries], list(dict.fromkeys(links)), str(base["href"]) if base else "", garbled
    )


def _encoding(body: bytes, profile: Profile) -> str:
    """The profile's, unless the bytes are not of that and the page declares another."""
    with suppress(UnicodeDecodeError):
        body.decode(profile.encoding)
        return profile.encoding
    with suppress(ValueError):
        body.decode(declared := text_encoding(EncodingDetector.find_declared_encoding(body, is_html=True) or "?"))
        return declared if codecs.lookup(declared).name not in ("iso8859-1", "cp1252") else profile.encoding
    return profile.encoding


def _with_query_encoded(link: str, encoding: str) -> str:
    """A browser sends a query in the page's encoding, and a path in UTF-8."""
    path, mark, query = link.partition("?")
    return path + mark + quote(query, safe=string.punctuation, encoding=encoding, errors="xmlcharrefreplace")


def outcomes_of(reading: PageReading, url: str, path: str) -> Iterator[Record | Reject]:
    """At least one for every page."""
    for position, entry in enumerate(reading.entries):
        if reading.is_sound(entry):
            yield Record(url, path, position, entry)
        else:
            yield Reject(url, "wrong_encoding", "\n".join([path, *entry.values()]))
    if not reading.entries:
        yield Reject(url, "wrong_encoding" if reading.garbled else "no_prescription", path)
