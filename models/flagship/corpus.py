"""Examples as the matrices that the flagship's parts learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from fangji.models.base import Example, Tokens
from fangji.models.cutoff import Cutoff, best_cutoff
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.flagship.terms import setting_of, terms
from fangji.models.matrices import Floats, Indices, count_matrix
from fangji.models.ngrams import TfIdf
from fangji.models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Rows:
    texts: csr_array  # rows × terms
    labels: csr_array  # rows × herbs
    reference_herbs: int  # those outside the vocabulary included
    modern: NDArray[np.bool_]
    visit: NDArray[np.bool_]

    def __len__(self) -> int:
        return int(self.texts.shape[0])

    def best_cutoff(self, columns: Indices, scores: Floats) -> Cutoff:
        hits = np.take_along_axis(self.labels.toarray(), columns, axis=1) > 0
        return best_cutoff(scores, hits, self.reference_herbs)


@dataclass(frozen=True)
class Vectorizer:
    tfidf: TfIdf
    herbs: Vocabulary
    options: FlagshipOptions

    @classmethod
    def fit(cls, train: Sequence[Example], options: FlagshipOptions) -> Self:
        herbs = Vocabulary.counted(example.herbs for example in train).entries[: options.max_herbs]
        return cls(TfIdf.fit([terms(example.tokens, options) for example in train]), Vocabulary(herbs), options)

    def texts(self, inputs: Sequence[Tokens]) -> csr_array:
        """TF-IDF vectors. Unknown terms count toward the length, as a training row's own rare terms do."""
        rows = [terms(tokens, self.options) for tokens in inputs]
        weights = self.tfidf.weights(rows)
        known = np.diff(weights.indptr)
        unknown = np.array([len(set(row)) for row in rows]) - known
        lengths = np.sqrt(weights.power(2).sum(axis=1) + unknown * self.tfidf.idf.max(initial=1) ** 2)
        weights.data /= np.repeat(lengths, known)
        return weights

    def rows(self, examples: Sequence[Example]) -> Rows:
        labels = count_matrix((example.herbs for example in examples), self.herbs)
        reference_herbs = sum(len(example.herbs) for example in examples)
        modern, visit = np.array([setting_of(example.tokens) for example in examples], bool).reshape(-1, 2).T
        return Rows(self.texts([example.tokens for example in examples]), labels, reference_herbs, modern, visit)
