"""Jinja, with the filters that the templates share. Everything is escaped."""

import json
import re
from functools import cache, partial
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pypinyin import lazy_pinyin

from fangji.plumbing.messages import translate
from fangji.warehouse.schemas import SPLITS

TEMPLATES = Path(__file__).with_name("templates")


def link(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


@cache
def environment(language: str) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    gettext = partial(translate, language)
    templates.globals |= {"gettext": gettext, "language": language, "link": link, "SPLITS": SPLITS}
    templates.filters |= {
        "sentence": lambda text: _with_code(gettext(text)),
        "term": lambda word: gettext(re.sub("[_-]", " ", word)),
        "alphabetical": lambda rows, field: sorted(rows, key=lambda row: lazy_pinyin(getattr(row, field).lower())),
        "code": _with_code,
        "json": partial(json.dumps, ensure_ascii=False),
        "marked": _marked,
        "number": "{:,}".format,
        "short": "{:g}".format,
        "percent": "{:.0%}".format,
        "when": "{:%Y-%m-%d %H:%M}".format,
    }
    templates.tests["web_address"] = lambda url: url.lower().startswith(("http://", "https://"))
    return templates


def _with_code(text: str) -> Markup:
    return _wrapped(re.split("`([^`]+)`", text), Markup("<code>{}</code>"))


def _marked(text: str, *searches: str) -> Markup:
    words = sorted({word for search in searches for word in re.findall(r"[^\s,，、;；。]+", search)}, key=len)[::-1]
    parts = re.split(f"({'|'.join(map(re.escape, words))})", text) if words else [text]
    return _wrapped(parts, Markup("<mark>{}</mark>"))


def _wrapped(parts: list[str], tag: Markup) -> Markup:
    """Every second part goes into the tag."""
    return Markup().join(tag.format(part) if number % 2 else part for number, part in enumerate(parts))
