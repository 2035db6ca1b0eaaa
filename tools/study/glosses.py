"""A study's Chinese terms, as its language shows them: in English, each keeps its characters and gains a gloss."""

import re
from collections.abc import Iterable

from fangji.normalization_rules.compositions.rules import Rules
from fangji.plumbing.messages import Message, translate
from fangji.tools.select.selection import DYNASTIES, Selection, describe

# fmt: off
_PROPERTIES = {
    "大寒": "very cold", "寒": "cold", "微寒": "slightly cold", "凉": "cool", "平": "neutral", "微温": "slightly warm",
    "温": "warm", "热": "hot", "大热": "very hot",
    "酸": "sour", "苦": "bitter", "甘": "sweet", "辛": "pungent", "咸": "salty", "淡": "bland", "涩": "astringent",
    "肺": "lung", "大肠": "large intestine", "胃": "stomach", "脾": "spleen", "心": "heart", "小肠": "small intestine",
    "膀胱": "bladder", "肾": "kidney", "心包": "pericardium", "三焦": "triple burner", "胆": "gallbladder",
    "肝": "liver",
    "解表药": "release the exterior", "清热药": "clear heat", "泻下药": "purge", "祛风湿药": "dispel wind-damp",
    "化湿药": "transform damp", "利水渗湿药": "drain damp", "温里药": "warm the interior", "理气药": "regulate qi",
    "消食药": "promote digestion", "驱虫药": "expel parasites", "止血药": "stop bleeding",
    "活血化瘀药": "move blood", "化痰止咳平喘药": "resolve phlegm and cough", "安神药": "calm the spirit",
    "平肝息风药": "calm the liver and wind", "开窍药": "open the orifices", "补虚药": "tonify", "收涩药": "astringe",
    "涌吐药": "induce vomiting", "攻毒杀虫止痒药": "attack toxin and itch", "拔毒化腐生肌药": "draw out toxin",
}
# fmt: on


def glossed(term: str, language: str, between: str = " ") -> str:
    """寒 cold. Chinese pages need no gloss, and an empty term is one that is not known."""
    gloss = (DYNASTIES.get(term) or _PROPERTIES.get(term)) if language == "en" else None
    return f"{term}{between}{gloss}" if gloss else term or Message("not known")


def locator_in(language: str, locator: str) -> str:
    """A record's place in its book is stored with English words, as 普濟方，卷三，page 3-68a，line 1215."""
    parts = locator.split("，")
    for at, part in enumerate(parts):
        match part.split(" "):
            case ["page", page]:
                parts[at] = translate(language, Message("page {page}", page=page))
            case ["line", line]:
                parts[at] = translate(language, Message("line {line}", line=line))
    return "，".join(parts)


class Glossary:
    def __init__(self, names: Rules, language: str) -> None:
        self._names, self.language = names, language

    def term(self, term: str, between: str = " ") -> str:
        """A dynasty or a property."""
        said = glossed(term, self.language, between)
        return translate(self.language, said) if isinstance(said, Message) else said

    def pinyin(self, herb: str) -> str:
        """Gancao, or Cang'erzi. Chinese needs none."""
        known = self._names.herbs.get(herb)
        if self.language != "en" or not known:
            return ""
        return re.sub(" (?=[aeo])", "'", known.pinyin).replace(" ", "").capitalize()

    def herb(self, herb: str) -> str:
        return f"{herb} {self.pinyin(herb)}".strip()

    def herbs(self, herbs: Iterable[str]) -> str:
        return self.listed(map(self.herb, herbs))

    def book(self, title: str) -> str:
        """普济方 Pu Ji Fang."""
        if not title:
            return translate(self.language, Message("not known"))
        if self.language != "en":
            return title
        from pypinyin import lazy_pinyin  # slow to load, and a Chinese study has no need of it

        syllables = lazy_pinyin(title, errors="ignore", v_to_u=True)
        return " ".join([title, *map(str.capitalize, syllables)])

    def listed(self, items: Iterable[str]) -> str:
        return (", " if self.language == "en" else "、").join(items)

    def conditions(self, selection: Selection) -> str:
        """Empty for a selection of everything."""
        said = (translate(self.language, describe(condition)) for condition in selection.conditions())
        return ("; " if self.language == "en" else "；").join(said)
