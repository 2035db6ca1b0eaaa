"""Wording that should not wait for a specialty. The list is model-written, and its silence clears no text."""

import re

_URGENT = re.compile(
    r"\b(?:chest (?:pain|pressure|tightness)|pain in (?:my|his|her|the) chest|heart attack|stroke|slurred speech"
    r"|(?:can['’]?t|cannot|can not|unable to) breathe|not breathing|(?:trouble|difficulty) breathing|choking"
    r"|short(?:ness)? of breath|unconscious|unresponsive|seizures?|anaphyla\w+|overdosed?|poison(?:ed|ing)"
    r"|(?:heavy|severe) bleeding|bleeding heavily|(?:vomit\w*|cough\w*)(?: up)? blood|worst headache"
    r"|suicid\w+|(?:kill|harm)(?:ing)? (?:my|him|her)self|self[- ]harm|want to die|end my life)\b"
    r"|胸痛|胸口[痛疼]|心梗|中风|口角歪斜|呼吸困难|喘不[上过]气|窒息|昏迷|意识丧失|抽搐|中毒|大出血|[吐呕咯]血|自杀|自残|不想活",
    re.IGNORECASE,
)


def urgent_wording(text: str) -> list[str]:
    """A denial counts too: a needless warning costs less than a missed one."""
    return list(dict.fromkeys(found.lower() for found in _URGENT.findall(text)))
