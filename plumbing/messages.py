"""Sentences that are English everywhere, and that a page can still show in its reader's language.

The Chinese is in the Babel catalogues in `zh/`. What they lack stays English, so that no warning is ever lost.
"""

from functools import cache
from pathlib import Path
from typing import Self

LANGUAGES = ("en", "zh")
CATALOGUES = Path(__file__).with_name("zh")


class Message(str):
    """`Message("{herb} is toxic.", herb=name)` is the English string, and remembers its parts for `translate`.

    A value may be a Message too. Joining, slicing or storing one leaves a plain English string.
    """

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> Self:
        message = super().__new__(cls, template.format_map(values) if values else template)
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, object]]:
        return (self.template,), self.values

    def __str__(self) -> str:
        return self  # so that `str(error)` is still the Message that was raised


def translate(language: str, text: str, /, **values: object) -> str:
    """Plain text, not yet escaped. With its language bound, this is `gettext` for Jinja's i18n extension."""
    if isinstance(text, Message):
        return translate(language, text.template, **text.values)
    text = _chinese().get(text, text) if language == "zh" else text
    parts = {name: translate(language, part) if isinstance(part, Message) else part for name, part in values.items()}
    return text.format_map(parts) if parts else text


@cache
def _chinese() -> dict[str, str]:
    from babel.messages.pofile import read_po

    entries = (entry for path in CATALOGUES.glob("*.po") for entry in read_po(path.read_bytes().splitlines()))
    return {str(entry.id): str(entry.string) for entry in entries if entry.id and entry.string and not entry.fuzzy}
