"""Chinese for the pages' English, and for the English sentences that the tasks write.

`zh/pages.tsv` is looked up by the whole text. `zh/sentences.tsv` is matched, with `{name}` standing for any part.
What neither holds stays in English, so that no warning is ever lost.
"""

import re
from functools import cache
from pathlib import Path

from fangji.plumbing.tables import read_table

LANGUAGES = {"en": "English", "zh": "中文"}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def preferred(accept_language: str) -> str:
    asked = (tag.strip()[:2].lower() for tag in accept_language.split(","))
    return next((code for code in asked if code in LANGUAGES), "en")


def label(language: str, text: str, /, **values: object) -> str:
    text = catalogue("pages").get(text, text) if language == "zh" else text
    return text.format(**values) if values else text


def sentence(language: str, text: str) -> str:
    for pattern, chinese in _patterns() if language == "zh" else ():
        if found := pattern.fullmatch(text):
            return chinese.format_map({name: sentence(language, part) for name, part in found.groupdict().items()})
    return text


@cache
def catalogue(name: str) -> dict[str, str]:
    rows = read_table(Path(__file__).with_name("zh") / f"{name}.tsv").rows
    return {row.cells["english"]: row.cells["chinese"] for row in rows}


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """In the file's order, which puts a sentence before those that it may quote."""

    def pattern(english: str) -> re.Pattern[str]:
        parts = enumerate(_PLACEHOLDER.split(english))
        return re.compile("".join(f"(?P<{part}>.+?)" if number % 2 else re.escape(part) for number, part in parts))

    return [(pattern(english), chinese) for english, chinese in catalogue("sentences").items()]
