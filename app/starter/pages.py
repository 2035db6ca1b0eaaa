"""The starter formulas as pages, in the markup that the `zysj` profile reads."""

from collections import defaultdict
from collections.abc import Iterable
from html import escape
from pathlib import Path

from fangji.plumbing.digest import digest
from fangji.plumbing.tables import Row, read_table

FORMULAS = Path(__file__).with_name("formulas.tsv")
ROOT = "/zhongyaofang"
START = f"{ROOT}/index.html"
PRIVATE = f"{ROOT}/private/index.html"
LIST_SIZE = 100
NOTICE = (
    "A language model wrote this site. Scores on it show only that the pipeline works, and it is not medical advice. "
    "本站由语言模型编写，仅用于演示流程，不可据此用药。"
)

# column of formulas.tsv, class of its div, label
_FIELDS = (
    ("composition", "prescription", "处方"),
    ("indication", "functional_indications", "功能主治"),
    ("usage", "usage", "用法用量"),
    ("contraindications", "care", "注意"),
    ("origin", "excerpt", "摘录"),
)
_ADVERT = '<div id="sidebar"><div class="advert"><p>广告：人参、枸杞、阿胶礼盒，买二送一。</p></div></div>'


def render_pages() -> dict[str, str]:
    """Every page of the site, by path. Formulas of one name share a page."""
    variants: dict[str, list[Row]] = defaultdict(list)
    for row in read_table(FORMULAS).rows:
        variants[row.cells["name"]].append(row)
    # A row's id comes from its path, which must not move when the file gains a formula.
    paths = {name: f"{ROOT}/fang{digest(name)[:8]}/index.html" for name in variants}
    pages = {paths[name]: _formula_page(name, paths[name], rows) for name, rows in variants.items()}

    about = f"{ROOT}/about/index.html"
    pages[about] = _entry_page("关于本站", about, _section([_item("description", "简介", "本站收录常用古方。")]))
    pages[PRIVATE] = _entry_page("站务", PRIVATE, _section([_item("description", "说明", "此页不供抓取。")]))

    entries = [(path, name) for name, path in paths.items()]
    lists = {
        f"{ROOT}/index_{number}.html": entries[start : start + LIST_SIZE]
        for number, start in enumerate(range(0, len(entries), LIST_SIZE), 1)
    }
    pager = _links((path, str(number)) for number, path in enumerate(lists, 1))
    lists[START] = [*entries[:10], (about, "关于本站"), (PRIVATE, "站务")]
    return pages | {path: _list_page(pager, _links(listed)) for path, listed in lists.items()}


def _formula_page(name: str, path: str, variants: list[Row]) -> str:
    sections = (
        _section(_item(css, label, row.cells[column]) for column, css, label in _FIELDS if row.cells[column])
        for row in variants
    )
    return _entry_page(name, path, "".join(sections))


def _entry_page(title: str, path: str, content: str) -> str:
    main = f'<div id="main" class="zhongyaofang name"><h1>{escape(title)}</h1><div id="content">{content}</div></div>'
    return _page(title, f'{main}<div id="tools"><a href="{path}?print=1">打印</a></div>')


def _list_page(pager: str, entries: str) -> str:
    lists = f'<div id="filter">{pager}</div><div id="list-content">{entries}</div>'
    return _page("中药方剂", f'<div id="main" class="zhongyaofang">{lists}</div>')


def _page(title: str, body: str) -> str:
    head = f'<head><meta charset="utf-8"><title>{escape(title)}</title></head>'
    return f'<!DOCTYPE html><html lang="zh">{head}<body>{body}{_ADVERT}<div id="footer">{NOTICE}</div></body></html>'


def _section(items: Iterable[str]) -> str:
    return f'<div class="section">{"".join(items)}</div>'


def _item(css: str, label: str, text: str) -> str:
    content = f'<div class="item-content"><p>{escape(text)}</p></div>'
    return f'<div class="item {css}"><div class="item-name">{label}</div>{content}</div>'


def _links(targets: Iterable[tuple[str, str]]) -> str:
    return "<ul>" + "".join(f'<li><a href="{path}">{escape(text)}</a></li>' for path, text in targets) + "</ul>"
