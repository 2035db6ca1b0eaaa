"""Four weighted views of a text's words, side by side."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from scipy import sparse

from fangji.companions.triage.models.base import Matrix
from fangji.companions.triage.models.words import is_chinese, lemma

MAX_TERMS = 60_000  # in one view
OPENING_WORDS = 6

Words = Sequence[str]


@lru_cache(1 << 16)
def _pieces(word: str) -> list[str]:
    if is_chinese(word):
        return [word, *word]
    padded = f" {word} "
    return [padded[at : at + size] for size in (3, 4, 5) for at in range(len(padded) - size + 1)]


@dataclass(frozen=True)
class View:
    share: float  # of the similarity between two texts
    terms: Callable[[Words], list[str]]
    by_rarity: bool = True  # else a term is there or not: common words tell a report's kind


VIEWS = (
    View(0.2, lambda words: [lemma(word) for word in words], by_rarity=False),
    View(0.1, lambda words: [" ".join(pair) for pair in pairwise(["^", *map(lemma, words)])]),
    View(0.6, lambda words: [piece for word in words for piece in _pieces(word)]),
    View(0.1, lambda words: [lemma(word) for word in words[:OPENING_WORDS]]),
)


@dataclass(frozen=True)
class Features:
    vocabularies: list[list[str]]  # one for each view
    rarities: list[Matrix]  # each term's inverse document frequency

    @classmethod
    def fit(cls, texts: Sequence[Words]) -> "Features":
        vocabularies, rarities = [], []
        for view in VIEWS:
            counts = Counter(term for words in texts for term in dict.fromkeys(view.terms(words)))
            common = counts.most_common(MAX_TERMS)
            vocabularies.append([term for term, _ in common])
            rarities.append(np.log((1 + len(texts)) / (1 + np.array([count for _, count in common]))) + 1)
        return cls(vocabularies, rarities)

    @cached_property
    def columns(self) -> list[dict[str, int]]:
        return [{term: column for column, term in enumerate(terms)} for terms in self.vocabularies]

    def matrix(self, texts: Sequence[Words]) -> sparse.csr_matrix:
        """An unknown term has no column, but counts towards the text's length as the rarest term would."""
        blocks = []
        for view, columns, rarity in zip(VIEWS, self.columns, self.rarities, strict=True):
            counts, unknown = [Counter(view.terms(words)) for words in texts], len(columns)
            places = np.array([columns.get(term, unknown) for own in counts for term in own], np.int32)
            values = np.ones(len(places))
            if view.by_rarity:
                values += np.log([count for own in counts for count in own.values()])
                values *= np.append(rarity, rarity.max())[places]
            rows = np.repeat(np.arange(len(texts)), [len(own) for own in counts])
            values *= np.sqrt(view.share / np.bincount(rows, values**2)[rows])
            blocks.append(sparse.csr_matrix((values, (rows, places)), (len(texts), unknown + 1))[:, :unknown])
        return sparse.hstack(blocks, format="csr", dtype=np.float32)
