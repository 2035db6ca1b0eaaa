"""What the sources' terms mean for someone who wants to pass their rows on. A reading of words, and no legal advice."""

import re
from collections.abc import Mapping

NONE_STATED = "no terms stated"
_FORBIDS = re.compile(
    r"research[ -](?:use[ -])?only|all rights reserved|confidential|proprietary|private|internal|forbid|prohibit"
    r"|\b(?:not?|never)\b[\w ]{0,16}(?:shar|redistribut|distribut|publi)|禁止|不得|严禁|仅供|仅限|版权所有|内部|保密",
    re.IGNORECASE,
)
_SILENT = re.compile(r"no terms|none stated|no licen[cs]e|unknown|未声明|未注明", re.IGNORECASE)
_LIMITED = re.compile(r"non-?commercial|\bN[CD]\b|非商业", re.IGNORECASE)
_OPEN = re.compile(r"\b(?:MIT|Apache|BSD|CC0|CC[ -]BY|ODbL|public domain)\b|公有领域", re.IGNORECASE)
_WARNINGS = {
    "forbids": "These sources forbid sharing",
    "silent": "These sources state no terms, so you have no stated right to share them",
    "limited": "These sources limit what their rows may be used for",
    "other": "These sources have terms of their own: read them before you share",
}


def judge(terms: str) -> str:
    if not terms.strip():
        return "silent"
    signs = {"forbids": _FORBIDS, "silent": _SILENT, "limited": _LIMITED, "open": _OPEN}
    return next((verdict for verdict, sign in signs.items() if sign.search(terms)), "other")


def sharing_warnings(terms: Mapping[str, str]) -> list[str]:
    """From each source's terms, the gravest first."""
    named = {verdict: [name for name in terms if judge(terms[name]) == verdict] for verdict in _WARNINGS}
    return [f"{_WARNINGS[verdict]}: {', '.join(names)}." for verdict, names in named.items() if names]
