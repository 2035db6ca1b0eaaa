"""The default model: ridge regression from words and their pieces to every label of a description at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save
from scipy import linalg, sparse

from fangji.companions.triage.models.base import LabelledText, Matrix, description_key
from fangji.companions.triage.models.features import Features
from fangji.companions.triage.models.label_sets import LabelSets, fit_label_sets
from fangji.companions.triage.models.words import is_chinese, is_content, lemma, tokens
from fangji.models.storage import WEIGHTS, SavedModel, load_record, save_record

PENALTY = 0.6
PART = 3000  # descriptions solved at once; more are solved in parts, which are averaged
MIN_GROUND = 0.13  # a few real descriptions in a hundred have less


class SavedRidge(SavedModel):
    labels: list[str]
    vocabularies: list[list[str]]


@dataclass(frozen=True)
class Ridge:
    labels: list[str]
    features: Features
    weights: Matrix  # [terms, labels]
    base_rates: Matrix  # [labels]
    label_sets: LabelSets

    def scores(self, texts: Sequence[str]) -> Matrix:
        return self.label_sets.probabilities(self._evidence([tokens(text) for text in texts]) + self.base_rates)

    def words_for(self, text: str, label: str) -> list[str]:
        """By how far the label's score falls without the word."""
        words = tokens(text)
        distinct = [word for word in dict.fromkeys(words) if is_content(word)]
        without = [[other for other in words if other != word] for word in distinct]
        whole, *rest = self._evidence([words, *without])[:, self.labels.index(label)]
        falls = {word: whole - score for word, score in zip(distinct, rest, strict=True)}
        least = max(0.01, max(falls.values(), default=0) / 10)
        return sorted((word for word in distinct if falls[word] >= least), key=lambda word: -falls[word])

    def knows(self, text: str, labels: Sequence[str]) -> bool:
        return self.ground(text, labels) >= MIN_GROUND

    def ground(self, text: str, labels: Sequence[str]) -> float:
        """What the content words say for the best label. Likeness of spelling alone is no ground."""
        words = [word for word in tokens(text) if is_content(word)]
        if not any(lemma(word) in self.features.columns[0] or is_chinese(word) for word in words):
            return 0.0
        return float(self._evidence([words])[0, [self.labels.index(label) for label in labels]].max())

    def save(self, folder: Path) -> None:
        save_record(folder, SavedRidge(labels=self.labels, vocabularies=self.features.vocabularies))
        arrays = {"weights": self.weights, "base_rates": self.base_rates, **vars(self.label_sets)}
        arrays |= {f"rarities.{view}": rarity for view, rarity in enumerate(self.features.rarities)}
        (folder / WEIGHTS).write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

    @classmethod
    def load(cls, folder: Path) -> "Ridge":
        record, arrays = load_record(folder, SavedRidge), load((folder / WEIGHTS).read_bytes())
        features = Features(record.vocabularies, [arrays[f"rarities.{v}"] for v in range(len(record.vocabularies))])
        label_sets = LabelSets(arrays["sets"], arrays["counts"], arrays["parameters"])
        return cls(record.labels, features, arrays["weights"], arrays["base_rates"], label_sets)

    def _evidence(self, texts: Sequence[Sequence[str]]) -> Matrix:
        return np.asarray(self.features.matrix(texts) @ self.weights, np.float64)


def fit_ridge(examples: Sequence[LabelledText]) -> Ridge:
    copies = defaultdict(list)
    for example in sorted(examples):
        copies[description_key(example.text)].append(example)
    groups = list(copies.values())
    groups = [groups[at] for at in np.random.default_rng(0).permutation(len(groups))]
    labels = sorted({label for _, label in examples})
    targets = np.array([np.isin(labels, [label for _, label in group]) for group in groups], np.float64)
    texts = [tokens(group[0].text) for group in groups]
    features, base_rates = Features.fit(texts), targets.mean(0)
    matrix = features.matrix(texts)

    first, *others = np.array_split(np.arange(len(texts)), -(-len(texts) // PART))
    weights, unseen = solve_ridge(matrix[first], targets[first] - base_rates)
    for part in others:
        more, _ = solve_ridge(matrix[part], targets[part] - base_rates)
        weights, unseen = weights + more, unseen + matrix[first] @ more
    parts = 1 + len(others)
    label_sets = fit_label_sets(unseen / parts + base_rates, targets[first])
    return Ridge(labels, features, weights / parts, base_rates, label_sets)


def solve_ridge(matrix: sparse.csr_matrix, targets: Matrix) -> tuple[Matrix, Matrix]:
    """The weights, and each row's prediction when it is left out, which the dual form gives exactly."""
    inverse = linalg.inv((matrix @ matrix.T).toarray() + PENALTY * np.eye(len(targets), dtype=np.float32))
    dual = inverse @ targets
    return matrix.T @ dual.astype(np.float32), targets - dual / np.diag(inverse)[:, None]
