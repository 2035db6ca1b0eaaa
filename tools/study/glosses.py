"""English for the Chinese terms that a study's tables and figures show."""

from fangji.plumbing.messages import Message
from fangji.tools.select.selection import DYNASTIES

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
