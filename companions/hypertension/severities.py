"""Severities and amounts, as people write them."""

import re
import unicodedata

from fangji.plumbing.messages import Message

LEVELS = {"no": 0.0, "slightly": 0.25, "moderately": 0.5, "relatively": 0.75, "clearly": 1.0}
MAX_GRAMS = 200

_SYNONYMS = {
    0.0: "n none false absent - – — 无 無 否 没有 沒有",
    0.25: "slight mild 轻 輕 轻度 輕度 轻微 輕微",
    0.5: "moderate 中 中度 中等",
    0.75: "较重 較重 较明显 較明顯",
    1.0: "yes y true present clear severe √ ✓ 有 是 重 重度 明显 明顯 严重 嚴重",
}
_WORDS = LEVELS | {word: value for value, words in _SYNONYMS.items() for word in words.split()}
# 0,75 is a decimal; 1,000 could be either, and is refused.
_NUMBER = re.compile(r"\d+\.?\d*(?:e[+-]?\d{1,2})?|\.\d+|\d+,\d\d?|0,\d+", re.ASCII)


def read_severity(value: str | float, graded: bool = True) -> float:
    """From 0 to 1; a blank means absent. A `ValueError` says what to write instead."""
    text = _plain(value)
    severity = _WORDS[text] if text in _WORDS else read_share(text or "0")
    if severity is None or not (graded or severity in (0, 1)):
        raise ValueError(f"write a number from 0 to 1, or one of {', '.join(LEVELS)}" if graded else "write yes or no")
    return severity


def read_share(value: str | float) -> float | None:
    """0.3, 0,3 or 30%."""
    text = _plain(value)
    number = _number(text.removesuffix("%"))
    if number is not None and text.endswith("%"):
        number /= 100
    return number if number is not None and number <= 1 else None


def read_grams(value: str | float) -> float:
    text = _plain(value)
    grams = 0.0 if text in ("-", "–", "—") else _number(re.sub(r"(?:grams?|g|克)$", "", text))
    if grams is None or grams > MAX_GRAMS:
        raise ValueError(Message("write grams as one number from 0 to {most}, such as 7.5", most=MAX_GRAMS))
    return grams


def is_measure(value: str) -> bool:
    """Whether a cell could be meant as a severity or an amount."""
    text = _plain(value)
    return text in _WORDS or bool(re.fullmatch(r"[\d.,+% ]+(?:grams?|g|克|钱)?", text))


def _plain(value: str | float) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().casefold()


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text.strip()) else None
