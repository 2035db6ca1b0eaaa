"""Doses in folded text. A historical unit stays as written: a 两 is not one weight across dynasties."""

import re
from functools import lru_cache
from typing import NamedTuple

_METRIC = {
    **dict.fromkeys(("克", "公克", "g", "gm"), "g"),
    **dict.fromkeys(("千克", "公斤", "kg"), "kg"),
    **dict.fromkeys(("毫克", "mg"), "mg"),
    **dict.fromkeys(("毫升", "ml", "cc"), "ml"),
    **dict.fromkeys(("公升", "l"), "l"),
    **dict.fromkeys(("厘米", "公分", "cm"), "cm"),
}
_MEASURES = "斤两钱分厘毫铢字石斗升合勺丈尺寸"
_COUNTS = (
    "枚个粒片条只对茎具张块根把颗挺梃枝支团朵株滴尾头帖贴锭包束段节页双付副瓣叶丸角荚截握撮捻匙匕"
    "碗盏杯钟盅瓢瓶桶罐文份料剂棵窠穗箔管卷饼圆铤掬抄捧捆扎杓秤匹匣筒封架盘"
)
_UNIT = (
    f"(?:{'|'.join(sorted(_METRIC, key=len, reverse=True))}|方寸匕?|捻子|灯盏|钱匕|刀圭|虎口|脚子|单位|万单位"
    f"|[大中小薄]?(?:[茶酒饭汤](?=[碗盏杯钟盅匙]))?市?[{_MEASURES}{_COUNTS}])"
)
_DIGITS = dict(zip("〇零一二三四五六七八九壹贰叁肆伍陆柒捌玖", [0, *range(10), *range(1, 10)], strict=True)) | {"两": 2}
_POWERS = {"十": 10, "拾": 10, "百": 100, "千": 1000}
_DIGIT = "[一二三四五六七八九壹贰叁肆伍陆柒捌玖]"
_CHINESE = (
    f"(?:(?=[{''.join(_POWERS)}廿卅]|{_DIGIT})"
    f"(?:{_DIGIT}?千(?!克))?(?:{_DIGIT}?百)?零?(?:{_DIGIT}?[十拾]|[廿卅])?{_DIGIT}{{0,2}}(?<=[十拾百千廿卅]|{_DIGIT})"
    "|两(?=[枚个粒片条只对张块根钱碗盏杯匙茎把具颗朵挺握斤升合寸]))"
)
# O, Q, l and I are how scanned books misread 0 and 1.
_ARABIC = r"(?:(?:\d|[oli](?=[.\do])|l(?=克))[\doq]{0,8}(?:l(?=克))?(?:[.,。、][\dol]{1,4}|/[1-9]\d?)?)"
_NUMBER = f"(?:{_ARABIC}|{_CHINESE})"
# 半 that begins a name belongs to the name: 3分半夏.
_HALF = "半(?!夏|枝莲|支莲|边莲|天河)"
_QUANTITY = (
    f"(?:(?:{_NUMBER}余?|半|数) ?{_UNIT}(?:零?{_NUMBER}[两钱分厘毫铢字升合寸](?<!百合)){{0,4}}"
    f"(?:{_HALF}[钱分]?|(?<=[两钱]){_DIGIT}$)?"
    f"|[钱两分斤寸]{_HALF}|钱\\d分)"
)
_SPAN = f"(?:(?:{_QUANTITY}|{_NUMBER}) ?(?:-+|至|到|或) ?)?{_QUANTITY}"
_VAGUE = (
    "[等同][分份量]|少许|少量|适量|酌[量用加]|若干|[不无][拘以限计论问定]多[少寡]|不拘(?:[分斤]两|个?数|几个|$)|多少不拘|量[用加]$"
    f"|随(?:[宜用便量]|多少|意加?入?)|[?□]+{_UNIT}|(?<=各)半$|减?{_NUMBER}分之{_NUMBER}|倍用之"
    r"|(?:\d{1,9}|[半一二三两如])(?:[^\d各两钱分克]{1,4}?(?:许大?|大(?![黄枣蒜戟腹青])小?许?))(?=$|[者])"
    "|减半(?!夏)|加倍|倍之|倍用$|[钱两寸分]许|一半|些少|些许|一些|小许|适宜|不定$|足量"
    f"|{_NUMBER}倍(?!子)量?|如[^\\d各]{{1,5}}?(?:许大?|大许?)|(?:鸡子黄?|鸡卵|弹子|弹丸|皂子|皂角子|枣核?|杏核|[绿黑小]?豆|拇?指头?|拳|栗子?|手掌?|钱)大许?(?![黄枣蒜戟腹])"
)
DOSE = re.compile(
    f"(?:加至|共计?|约|[称秤由]|净?重|每[味样]|[大小](?=[\\d半]+[{_MEASURES}盏碗杯挺个枚])|[长方](?=\\d+[尺寸]))?"
    f"(?:(?P<span>{_SPAN})"
    f"(?:(?:或(?:加至|用至|用)?|加?至)(?P<other>{_SPAN}|倍之)){{0,3}}"
    "(?:许|左右|余(?![粮甘])|(?:以上)?[重长]?者|以上$|重(?!楼)|长$|了$)?"
    f"|(?P<vague>{_VAGUE})"
    f"|(?<![\\d.])(?P<bare>\\d{{1,6}}(?:\\.\\d{{1,4}})?(?:-\\d{{1,6}}(?:\\.\\d{{1,4}})?)?)(?P<odd>[^\\W\\d_次日宿遍味方岁年月天夜沸度制蒸])?$)"
)
_TERM = re.compile(f"零?({_NUMBER}|半|数)?余? ?({_UNIT})?")
_NEIGHBOURS = re.compile(r"(\d)、(\d)[两钱分]")
_RANGE = re.compile(" ?(?:-+|至|到|或) ?")
# How many of the second make one of the first. 两 and 分 are absent: 4 分 made a 两 in some ages, and 100 in others.
_STEPS = {
    ("斤", "两"): 16,
    ("两", "钱"): 10,
    ("两", "铢"): 24,
    ("钱", "分"): 10,
    ("钱", "字"): 4,
    ("钱", "厘"): 100,
    ("分", "厘"): 10,
    ("厘", "毫"): 10,
    ("石", "斗"): 10,
    ("斗", "升"): 10,
    ("升", "合"): 10,
    ("尺", "寸"): 10,
    ("kg", "g"): 1000,
}


class WrittenDose(NamedTuple):
    wording: str
    amount: float | None = None
    amount_max: float | None = None
    unit: str | None = None

    @property
    def metric(self) -> bool:
        return self.unit in ("g", "kg", "mg", "ml", "l")


NO_DOSE = WrittenDose("")
EQUAL_PARTS = ("等分", "等份", "等量")


@lru_cache(1 << 14)
def read_dose(text: str) -> WrittenDose | None:
    """The dose that is the whole of `text`, or None."""
    found = DOSE.fullmatch(text)
    if found is None:
        return None
    low, high, unit = _span(found["span"] or found["bare"] or "")
    if low is None:
        return WrittenDose(text)
    unit = unit or found["odd"]
    if found["other"]:
        other_low, other_high, other_unit = _span(found["other"])
        if other_low is not None and (scale := _scale(other_unit, unit)):
            low, high = min(low, other_low * scale), max(high or low, (other_high or other_low) * scale)
    return WrittenDose(text, round(low, 6), round(high, 6) if high and high > low else None, unit)


def _span(text: str) -> tuple[float | None, float | None, str | None]:
    if (pair := _NEIGHBOURS.match(text)) and int(pair[1]) + 1 == int(pair[2]):
        return int(pair[1]), int(pair[2]), _quantity(text[2:])[1]
    first, *rest = _RANGE.split(text)
    low, unit = _quantity(first)
    if rest:
        high, high_unit = _quantity(rest[0])
        unit = unit or high_unit
        scale = _scale(high_unit, unit)
        if low is None or high is None or scale is None:
            return low, None, unit
        # 二七 and 三七 are twice and thrice seven; typists made ranges of them.
        if first in ("2", "3") and high == 7 and "-" in text and unit in ("枚", "粒", "个", "茎", "寸", "颗", "根"):
            return low * 7, None, unit
        return min(low, high * scale), max(low, high * scale), unit
    if len(text) > 2 and text[0] in _DIGITS and text[1] in _DIGITS and text[1] != "两" and unit:
        low, high = _DIGITS[text[0]], _DIGITS[text[1]]
        return (low * 7, None, unit) if high == 7 and low <= 4 else (low, high, unit)
    return low, None, unit


def _scale(unit: str | None, into: str | None) -> float | None:
    if unit == into:
        return 1
    step = _STEPS.get((into or "", unit or ""))
    return 1 / step if step else _STEPS.get((unit or "", into or ""))


def _quantity(text: str) -> tuple[float | None, str | None]:
    """The amount in the first unit: 2两5钱 is 2.5 两, and 钱半 is 1.5 钱."""
    total, size = 0.0, 1.0
    first = last = None
    for number, written in _TERM.findall(text):
        if number == "数":
            return None, None
        if not number and not written:
            continue
        # 1钱五 leaves out its last unit.
        unit = _METRIC.get(written, written) or (
            last if number == "半" else {"两": "钱", "钱": "分"}.get(last or "", last)
        )
        if first is None:
            first = unit
        elif unit != last:
            if (last, unit) not in _STEPS:
                return None, None
            size /= _STEPS[last or "", unit or ""]
        total += (_number(number) if number else 1) * size
        last = unit
    return total or None, first


def _number(text: str) -> float:
    if text == "半":
        return 0.5
    if text[0].isdecimal() or text[0].isascii():
        whole, _, divisor = text.translate(str.maketrans("oqli,。、", "0011...")).partition("/")
        return float(whole) / float(divisor or 1)
    total = digit = 0
    for character in text.replace("廿", "二十").replace("卅", "三十"):
        if character in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[character], 0
        else:
            digit = _DIGITS[character]
    # 一百二 is 120.
    return total + digit * (10 if text[-2:-1] == "百" and digit else 1)
