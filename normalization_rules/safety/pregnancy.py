"""Whether a symptom text speaks of a pregnancy. In doubt it does: a wrong yes only withholds a few herbs."""

import re

_MENTION = re.compile(
    r"""
    [怀有受]?了?身?[孕妊娠姙]+|pregnan[a-z]*|gestation
    |hcg[^，。,.]{0,3}(?:阳性|\+|升高)|(?:停经|经停)[\d一二两三四五六七八九十]+[余多个]*[天日周月]
    |怀(?:[了着上有胎]|宝宝|孩子|小孩|[一二两三头双]胎)
    |(?:有喜|有身|(?<![沉头])重身)(?=[了者，。,.\s]|[\d一二两三四五六七八九十]个?月|$)
    |准妈妈|待产|临[产月盆]|预产期|产前|[难横逆]产|恶阻|害喜|转胞|先兆流产|羊水|激经
    |(?<![舌轮白黄黑])胎(?![毒黄记疸癣疮白腻薄厚])
    |(?<![身鼻脖肚嗓孩儿女男妻眸瞳肾卵])子[痫肿嗽烦悬淋晕喑满]
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Only a denial that touches the word counts: in 无汗怀孕三月 the 无 belongs to the sweat.
_DENIED = re.compile(r"(?:[不未非无避没]|没有|不是|未曾|否认|排除|不能|无法|难以|不易|not |non-?)$", re.IGNORECASE)
_DOUBTED = re.compile(r"是不是|有没有|有无|孕[没不]|是否|不知|不确定|不清楚|[不未没难无].{0,2}排除|[不未没无].?避")
_CLAUSE_END = re.compile(r"[，。；！？,.;!?\n]")


def pregnancy_mention(text: str) -> str | None:
    """The first word of a Simplified text that says or suggests pregnancy and is not denied."""
    for mention in _MENTION.finditer(text):
        before = _CLAUSE_END.split(text[: mention.start()])[-1]
        if not _DENIED.search(before) or _DOUBTED.search(before + mention.group()):
            return mention.group()
    return None
