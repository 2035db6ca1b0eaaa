"""The method of Xu and Ding: fifteen weighted keywords for each class, and the nearest classes by them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer

from fangji.companions.triage.models.base import LabelledText, Matrix
from fangji.companions.triage.models.words import report_words
from fangji.models.storage import SavedModel, save_record

RATE = 0.03
ITERATIONS = 500
KEYWORDS = 15

# How steeply each loss falls at a margin m: max(0, -m), and log(1 + exp(-m)).
SLOPES: dict[str, Callable[[Matrix], Matrix]] = {
    "perceptron": lambda margins: (margins <= 0).astype(np.float64),
    "softmax": lambda margins: np.asarray(expit(-margins)),
}


class Keywords(SavedModel):
    keywords: dict[str, dict[str, float]]  # by label, heaviest first; each label's weights sum to 1

    @property
    def labels(self) -> list[str]:
        return list(self.keywords)

    def scores(self, texts: Sequence[str]) -> Matrix:
        return np.array(
            [[-distance(words, own) for own in self.keywords.values()] for words in map(report_words, texts)]
        )

    def words_for(self, text: str, label: str) -> list[str]:
        words = set(report_words(text))
        return [word for word in self.keywords[label] if word in words]

    def knows(self, text: str, labels: Sequence[str]) -> bool:
        return any(self.words_for(text, label) for label in labels)

    def save(self, folder: Path) -> None:
        save_record(folder, self)


def distance(words: Sequence[str], keywords: Mapping[str, float]) -> float:
    """It falls by the weight of each keyword, and is averaged over the text's words."""
    return -sum(keywords.get(word, 0) for word in words) / max(len(words), 1)


def fit_keywords(examples: Sequence[LabelledText], loss: str = "perceptron", seed: int = 0) -> Keywords:
    counter = CountVectorizer(analyzer=lambda text: ["", *report_words(text)], dtype=np.float64)  # "" is the bias
    counts, vocabulary = counter.fit_transform([text for text, _ in examples]), counter.get_feature_names_out()
    labels, draw = np.array([label for _, label in examples]), np.random.default_rng(seed)
    names = sorted(set(labels.tolist()))
    blocks, columns = [], []
    for name in names:
        own = np.flatnonzero(labels == name)
        others = draw.permutation(np.flatnonzero(labels != name))[: len(own)]
        signed = sparse.vstack([counts[own], -counts[others]], format="csr")
        columns.append(np.unique(signed.indices))
        blocks.append(signed[:, columns[-1]])
    keywords = {}
    for name, used, weights in zip(names, columns, _descend(blocks, SLOPES[loss]), strict=True):
        heaviest = [at for at in np.argsort(-weights, kind="stable") if weights[at] > 0 and vocabulary[used[at]]]
        total = weights[heaviest[:KEYWORDS]].sum()
        keywords[name] = {str(vocabulary[used[at]]): float(weights[at] / total) for at in heaviest[:KEYWORDS]}
    return Keywords(keywords=keywords)


def _descend(blocks: Sequence[sparse.csr_matrix], slope: Callable[[Matrix], Matrix]) -> list[Matrix]:
    """Gradient descent on each class's mean loss. The classes share nothing, so one product steps them all."""
    signed = sparse.block_diag(blocks, format="csr")
    backward = signed.T.tocsr()
    shares = np.concatenate([np.full(block.shape[0], 1 / block.shape[0]) for block in blocks])
    weights = np.zeros(signed.shape[1])
    for _ in range(ITERATIONS):
        weights += RATE * (backward @ (slope(signed @ weights) * shares))
    return np.split(weights, np.cumsum([block.shape[1] for block in blocks])[:-1])
