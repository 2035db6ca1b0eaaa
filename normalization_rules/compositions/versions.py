"""Several versions of a prescription in one text."""

import re

_NUMBER = r"\d{1,2}|[一二三四五六七八九十]"
_MARKER = re.compile(
    rf"(?:^|(?<=[\s。；;]))(?:(?:[(（](?:{_NUMBER})[)）]|(?:{_NUMBER})[、.．)）](?!\d)|[①-⑩])\s*(?P<numbered>《[^《》]+》\s*[：:]?)?"
    rf"|[处處]?方(?:{_NUMBER})\s*[：:、]|第?(?:{_NUMBER})号?方\s*[：:]|(?P<further>[又另]一?方)\s*[：:]"
    r"|(?P<cited>《[^《》]+》)[^\s，,。：:]{0,8}[：:])\s*"
)
_ITEM = re.compile(r"[\u3400-\u9fff]{2,}")
_BRACKET = re.compile(r"[（(][^（）()]*[）)]")


def split_versions(text: str, of_herbs: bool = True) -> list[tuple[str, str]]:
    """Each with the book that it names, if any. Numbers before single herbs mark no versions."""
    markers = [found for found in _MARKER.finditer(text) if not _in_bracket(text, found.start())]
    if not markers or (len(markers) == 1 and not (markers[0]["further"] and markers[0].start())):
        return [("", text)]
    ends = [*(marker.start() for marker in markers[1:]), len(text)]
    parts = [
        ((marker["numbered"] or marker["cited"] or "").rstrip("：: "), text[marker.end() : end].strip())
        for marker, end in zip(markers, ends, strict=True)
    ]
    if _is_list(before := text[: markers[0].start()].strip()):
        parts.insert(0, ("", before))
    elif re.search(r"\d|[两钱]", before) or len(parts) < 2:
        return [("", text)]
    is_named = all(book for book, _ in parts)
    return parts if not of_herbs or is_named or all(_is_list(part) for _, part in parts) else [("", text)]


def _is_list(text: str) -> bool:
    names = [
        word
        for word in _ITEM.findall(_BRACKET.sub("", text))
        if not re.fullmatch("[各一二三四五六七八九十半两钱分克]+|.?[煎下冲服包]", word)
    ]
    return len(names) > 1


def _in_bracket(text: str, at: int) -> bool:
    return text.count("（", 0, at) > text.count("）", 0, at)
