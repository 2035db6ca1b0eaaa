"""The four ways in which a page sets out prescriptions."""

import json
import warnings
from collections.abc import Iterator, Mapping
from typing import cast

import jmespath
from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from jmespath.exceptions import JMESPathError

from fangji.tasks.sources.labels import Entry, Labels
from fangji.tasks.sources.markup import grid_of, joined, pieces, text_of
from fangji.tasks.sources.options import FieldName
from fangji.tasks.sources.profile import Blocks, Json, Layout, Paragraphs, Tables
from fangji.warehouse.schemas import TEXT_FIELDS

# A body that looks like a URL or like XML is the site's business, and simply gives no record.
warnings.filterwarnings("ignore", category=UnusualUsageWarning, module=r"fangji\.")


def entries_in(block: Tag, layout: Layout, labels: Labels) -> Iterator[Entry]:
    match layout:
        case Blocks():
            yield _block(block, layout, labels)
        case Paragraphs():
            yield from _paragraphs(block, layout, labels)
        case Tables():
            yield from _table(block, labels)
        case Json():
            yield from _json(block, layout)


def selected(scope: Tag, selectors: Mapping[FieldName, str]) -> Entry:
    found = {field: text_of(*_lines(scope.select(selector))) for field, selector in selectors.items()}
    return {field: text for field, text in found.items() if text}


def _lines(elements: list[Tag]) -> Iterator[Tag]:
    for element in elements:
        yield element
        yield Tag(name="br")


def _block(block: Tag, layout: Blocks, labels: Labels) -> Entry:
    found = block.select(layout.label) if layout.label else []
    labelled = []
    for label in found:
        texts = []
        for piece in pieces(label.next_siblings, found):
            if isinstance(piece, Tag):
                break
            texts.append(piece)
        labelled.append((text_of(label), joined(texts).lstrip("：: ")))
    return labels.entry(labelled) | selected(block, layout.fields)


def _paragraphs(block: Tag, layout: Paragraphs, labels: Labels) -> Iterator[Entry]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    for piece in pieces([block], block.select(layout.heading)):
        if isinstance(piece, Tag):
            sections.append((text_of(piece), []))
        else:
            sections[-1][1].append(piece)
    for heading, texts in sections:
        items: list[tuple[str, list[str]]] = []
        for line in joined(texts).split("\n"):
            if label := layout.label_pattern.match(line):
                items.append((label[0], [line[label.end() :].lstrip("：: ")]))
            elif items:
                items[-1][1].append(line)
        if entry := labels.entry((label, "\n".join(lines).strip()) for label, lines in items):
            named = match.groupdict() if (match := layout.heading_pattern.search(heading)) else {}
            yield cast(Entry, {field: named[field].strip() for field in TEXT_FIELDS if named.get(field)}) | entry


def _table(table: Tag, labels: Labels) -> Iterator[Entry]:
    header: list[str] = []
    for cells in grid_of(table):
        fields = set(map(labels.field_of, cells)) - {None}
        if "composition" in fields and len(fields) > 1:
            header = cells
        elif header:
            yield labels.entry(zip(header, cells, strict=False))


def _json(block: Tag, layout: Json) -> Iterator[Entry]:
    try:
        found = jmespath.search(layout.each, json.loads(block.string or ""))
        items = found if isinstance(found, list) else [found]
        values = [{field: jmespath.search(query, item) for field, query in layout.fields.items()} for item in items]
    except (ValueError, TypeError, RecursionError, JMESPathError):
        return  # not the data that the profile describes, so the page is rejected for having no prescription
    for item in values:
        yield {field: text for field, value in item.items() if (text := _json_text(value))}


def _json_text(value: object) -> str:
    if isinstance(value, list):
        return "，".join(dict.fromkeys(filter(None, map(_json_text, value))))
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    text = str(value).encode(errors="replace").decode()
    return text_of(BeautifulSoup(text, "lxml")) if "<" in text or "&" in text else text.strip()
