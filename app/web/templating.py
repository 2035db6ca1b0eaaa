"""Jinja, with the filters that the templates share. Everything is escaped."""

import json
import re
import shlex
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pypinyin import lazy_pinyin

from fangji.companions.hypertension.severities import LEVELS
from fangji.plumbing.messages import translate
from fangji.tools.study.glosses import glossed
from fangji.warehouse.schemas import SPLITS
from fangji.web.explanations import GATES, why_rejected

TEMPLATES = Path(__file__).with_name("templates")
_COMMAND = re.compile(r"`(fangji (?!init|normalize|extract)(?:(?! -w )[^`])+)`")


def link(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path


def for_workspace(text: str, root: Path) -> str:
    """A command that a reader pastes must reach the workspace that is served, wherever they run it."""
    return _COMMAND.sub(lambda command: f"`{command[1]} -w {shlex.quote(str(root))}`", text)


@lru_cache(maxsize=8)
def environment(language: str, root: Path) -> Environment:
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
    templates.globals |= {"GATES": GATES, "why_rejected": why_rejected, "glossed": glossed, "LEVELS": LEVELS}
    templates.filters |= {
        "sentence": lambda text: _with_code(for_workspace(gettext(text), root)),
        "command": lambda command: for_workspace(f"`{command}`", root).strip("`"),
        "term": lambda word: gettext(re.sub("[_-]", " ", word)),
        "alphabetical": lambda rows, field: sorted(rows, key=lambda row: lazy_pinyin(getattr(row, field).lower())),
        "code": lambda text: _with_code(for_workspace(_plain(text), root)),
        "json": partial(json.dumps, ensure_ascii=False),
        "in_address": partial(urlencode, doseq=True),
        "marked": _marked,
        "number": "{:,}".format,
        "short": "{:g}".format,
        "percent": "{:.0%}".format,
        "when": "{:%Y-%m-%d %H:%M}".format,
    }
    templates.tests["web_address"] = lambda url: url.lower().startswith(("http://", "https://"))
    return templates


def _plain(text: str) -> str:
    return text.unescape() if isinstance(text, Markup) else text


def _with_code(text: str) -> Markup:
    return _wrapped(re.split("`([^`]+)`", text), Markup("<code>{}</code>"))


def _marked(text: str, *searches: str) -> Markup:
    words = sorted({word for search in searches for word in re.findall(r"[^\s,，、;；。]+", search)}, key=len)[::-1]
    parts = re.split(f"({'|'.join(map(re.escape, words))})", text) if words else [text]
    return _wrapped(parts, Markup("<mark>{}</mark>"))


def _wrapped(parts: list[str], tag: Markup) -> Markup:
    """Every second part goes into the tag."""
    return Markup().join(tag.format(part) if number % 2 else part for number, part in enumerate(parts))
