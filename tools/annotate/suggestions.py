"""What a name or a phrase looks or sounds like. That is no evidence: a person decides."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache

from rapidfuzz import fuzz, process

from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.symptoms.findings import Findings

SUGGESTIONS = 3


def suggest_herbs(name: str, rules: Rules, frequencies: Counter[str] | None = None) -> list[str]:
    """The commoner herb wins a near tie."""
    name, frequencies = rules.fold(name)[:20], frequencies or Counter()
    herbs, spellings, by_sound = _herb_spellings(rules)
    alike = process.extract(name, spellings, scorer=fuzz.ratio, limit=60, score_cutoff=30)

    def score(spelling: str) -> float:
        looks = fuzz.ratio(name, spelling) + fuzz.ratio(_sound(name), _sound(spelling)) + 20 * (spelling in name)
        return looks + 2 * frequencies[herbs[spelling]].bit_length()

    return _best([*(spelling for spelling, _, _ in alike), *by_sound.get(_sound(name), ())], herbs, score)


def suggest_findings(phrase: str, findings: Findings) -> list[str]:
    meanings, wordings = _wordings(findings)
    alike = process.extract(phrase[:20], wordings, scorer=fuzz.ratio, limit=60, score_cutoff=40)
    scores = {wording: score for wording, score, _ in alike}
    return _best(list(scores), meanings, lambda wording: scores[wording] + fuzz.ratio(phrase, meanings[wording]) / 4)


def _best(spellings: list[str], meanings: Mapping[str, str], score: Callable[[str], float]) -> list[str]:
    ranked = sorted(spellings, key=lambda spelling: (-score(spelling), meanings[spelling]))
    return list(dict.fromkeys(meanings[spelling] for spelling in ranked))[:SUGGESTIONS]


@lru_cache(maxsize=1)
def _herb_spellings(rules: Rules) -> tuple[dict[str, str], list[str], dict[tuple[str, ...], list[str]]]:
    herbs = {spelling: herb for spelling, herb in rules.spellings().items() if len(spelling) > 1}
    by_sound: dict[tuple[str, ...], list[str]] = {}
    for spelling in herbs:
        by_sound.setdefault(_sound(spelling), []).append(spelling)
    return herbs, list(herbs), by_sound


@lru_cache(maxsize=1)
def _wordings(findings: Findings) -> tuple[dict[str, str], list[str]]:
    meanings = {word: finding for finding, words in findings.words.items() for word in words}
    return meanings, list(meanings)


@lru_cache(maxsize=1 << 15)
def _sound(text: str) -> tuple[str, ...]:
    from pypinyin import lazy_pinyin  # slow to import

    return tuple(lazy_pinyin(text))
