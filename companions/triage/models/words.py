"""From a text to its words."""

import re
import unicodedata
from functools import lru_cache

import simplemma
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_HAN}]+|[^\W_{_HAN}]+")
_ANY_NOTE = "patient left right year old male female man woman today morning day week month new"
_ANY_CHINESE_NOTE = frozenset(
    "一二两三四五六七八九十半几数多余个天日周月年岁小时今昨前后来近最我他她的了有是很不在想要好气"
)
_EMPTY = ENGLISH_STOP_WORDS.union(_ANY_NOTE.split()) - {"back"}


@lru_cache(1 << 16)
def lemma(word: str) -> str:
    return simplemma.lemmatize(word, lang="en").lower() if word.isascii() and word.isalpha() else word


def is_chinese(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def tokens(text: str) -> list[str]:
    """Lower-case words. Chinese has no spaces, so each two neighbouring characters stand for one."""
    found = []
    for run in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold()):
        found += [run[at : at + 2] for at in range(len(run) - 1)] if is_chinese(run) and run[1:] else [run]
    return found


def is_content(word: str) -> bool:
    """Whether a word can be shown as a reason, or be the ground for an answer."""
    if is_chinese(word):
        return not _ANY_CHINESE_NOTE.issuperset(word)
    return word not in _EMPTY and lemma(word) not in _EMPTY and len(word) > 1 and not word.isdigit()


def report_words(text: str) -> list[str]:
    """The report's steps, in its order: hyphens to spaces, no punctuation, lower case, no stop words, lemmas."""
    plain = re.sub(r"[^\w\s，。、；]|_", "", text.replace("-", " "))
    return [lemma(word) for word in tokens(plain) if word not in ENGLISH_STOP_WORDS]
