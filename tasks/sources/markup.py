"""Text and grids from HTML elements, as a reader sees them."""

from collections.abc import Iterable, Iterator

from bs4.element import NavigableString, PageElement, Tag

MAX_COLUMNS = 200
_BREAKS = frozenset(
    {"address", "article", "blockquote", "br", "caption", "div", "hr", "p", "pre", "section"}
    | {"dd", "dl", "dt", "li", "ol", "ul", "table", "td", "th", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}
)
_UNSEEN = frozenset(("script", "style", "noscript", "template", "rt", "rp"))


def text_of(*nodes: PageElement) -> str:
    """One line for each paragraph. Spaces inside a line stay as they are."""
    return joined(str(piece) for piece in pieces(nodes))


def joined(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, map(str.strip, "".join(texts).splitlines())))


def pieces(nodes: Iterable[PageElement], stops: Iterable[Tag] = ()) -> Iterator[str | Tag]:
    """Visible text and line breaks in order, with each of `stops` in the place of its own text."""
    stop_ids = set(map(id, stops))
    waiting: list[PageElement | str] = [*reversed(list(nodes))]
    while waiting:
        node = waiting.pop()
        if type(node) in (str, NavigableString):  # comments and the like are subclasses
            yield str(node)
        elif not isinstance(node, Tag) or node.name in _UNSEEN or node.has_attr("hidden"):
            continue
        elif id(node) in stop_ids:
            yield node
        elif node.name in _BREAKS:
            waiting += ["\n", *reversed(node.contents), "\n"]
        else:
            waiting += reversed(node.contents)


def grid_of(table: Tag) -> list[list[str]]:
    """A cell that spans rows is repeated in each; one that spans columns stands in the first."""
    grid: list[list[str]] = []
    spanning: dict[int, tuple[str, int]] = {}  # column: text, last row
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    for number, row in enumerate(rows):
        cells = {column: text for column, (text, last) in spanning.items() if last >= number}
        column = 0
        for cell in row.find_all(("td", "th"), recursive=False):
            while column in cells:
                column += 1
            for covered in range(column, min(column + _span(cell, "colspan"), MAX_COLUMNS)):
                cells[covered] = text_of(cell) if covered == column else ""
                spanning[covered] = (cells[covered], number + _span(cell, "rowspan") - 1)
        grid.append([cells.get(column, "") for column in range(max(cells, default=-1) + 1)])
    return grid


def _span(cell: Tag, attribute: str) -> int:
    text = str(cell.get(attribute, "")).strip()[:6]
    return max(int(text), 1) if text.isdecimal() else 1
