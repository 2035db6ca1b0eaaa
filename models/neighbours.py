"""The yardstick: the training prescriptions with the most similar symptoms vote for their herbs."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeFloat, PositiveInt
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from fangji.models.base import MAX_HERBS, Example, FitContext, FitSummary, Model, ModelOptions, Ranking, Tokens
from fangji.models.cutoff import above_cutoff, best_cutoff, rankings
from fangji.models.matrices import Floats, Indices, best_columns, blocks, count_matrix, pack, unpack
from fangji.models.ngrams import TfIdf, ngrams
from fangji.models.storage import WEIGHTS, SavedModel, load_record, save_record
from fangji.models.vocabulary import Vocabulary


class NeighboursOptions(ModelOptions):
    """The grid that is searched on dev. A neighbour's vote weighs its cosine to the power."""

    counts: tuple[PositiveInt, ...] = Field((5, 10, 20, 30, 40, 60, 80, 120, 160, 320, 640, 1280), min_length=1)
    powers: tuple[NonNegativeFloat, ...] = Field((0, 1, 2, 3, 4, 6), min_length=1)


class Choice(BaseModel):
    count: int
    power: float
    cutoff: float
    dev_f1: float


class SavedNeighbours(SavedModel):
    options: NeighboursOptions
    choice: Choice
    herbs: list[str]
    terms: list[str]


class Neighbours(Model):
    Options = NeighboursOptions
    options: NeighboursOptions
    choice: Choice

    def fit(self, train: Sequence[Example], dev: Sequence[Example], context: FitContext) -> FitSummary:
        grams = [ngrams(example.tokens) for example in train]
        self._tfidf = TfIdf.fit(grams)
        self._postings = self._tfidf.vectors(grams).T.tocsr()  # terms × rows
        self._herbs = Vocabulary.counted(example.herbs for example in train)
        self._labels = count_matrix((example.herbs for example in train), self._herbs)

        dev = dev or train
        rows, cosines = self._nearest([example.tokens for example in dev], max(self.options.counts))
        truth = count_matrix((example.herbs for example in dev), self._herbs).toarray() > 0
        reference_herbs = sum(len(example.herbs) for example in dev)
        grid = list(product(sorted({min(count, len(train)) for count in self.options.counts}), self.options.powers))
        choices = []
        for count, power in grid:
            columns, shares = best_columns(self._vote(rows[:, :count], cosines[:, :count], power), MAX_HERBS)
            best = best_cutoff(shares, np.take_along_axis(truth, columns, axis=1), reference_herbs)
            choices.append(Choice(count=count, power=power, cutoff=best.score, dev_f1=best.f1))
            context.on_progress("tuning", len(choices), len(grid))
        self.choice = max(choices, key=lambda choice: choice.dev_f1)
        return FitSummary()

    def predict(self, inputs: Sequence[Tokens]) -> list[list[str]]:
        return [above_cutoff(ranking, self.choice.cutoff) for ranking in self.rank(inputs, MAX_HERBS)]

    def rank(self, inputs: Sequence[Tokens], k: int) -> list[Ranking]:
        ranked = []
        for block in blocks(len(inputs)):
            shares = self._vote(*self._nearest(inputs[block], self.choice.count), self.choice.power)
            ranked += rankings(self._herbs.entries, *best_columns(shares, k))
        return ranked

    def _nearest(self, inputs: Sequence[Tokens], count: int) -> tuple[Indices, Floats]:
        queries = self._tfidf.vectors(map(ngrams, inputs))
        found = [best_columns((queries[block] @ self._postings).toarray(), count) for block in blocks(len(inputs))]
        return np.concatenate([rows for rows, _ in found]), np.concatenate([cosines for _, cosines in found])

    def _vote(self, rows: Indices, cosines: Floats, power: float) -> Floats:
        """Each herb's share of the votes. A row with no n-gram in common has no vote."""
        weights = np.where(cosines > 0, cosines**power, 0)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
        starts = np.arange(len(rows) + 1) * rows.shape[1]
        voters = csr_array((weights.ravel(), rows.ravel(), starts), shape=(len(rows), self._labels.shape[0]))
        shares: Floats = (voters @ self._labels).toarray().clip(max=1)
        return shares

    def save(self, folder: Path) -> None:
        herbs, terms = self._herbs.entries, self._tfidf.terms.entries
        save_record(folder, SavedNeighbours(options=self.options, choice=self.choice, herbs=herbs, terms=terms))
        arrays = {"idf": self._tfidf.idf, **pack("postings", self._postings), **pack("labels", self._labels)}
        save_file(arrays, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_record(folder, SavedNeighbours)
        arrays = load_file(folder / WEIGHTS)
        model = cls(stored.options)
        model.choice, model._herbs = stored.choice, Vocabulary(stored.herbs)
        model._tfidf = TfIdf(Vocabulary(stored.terms), arrays["idf"])
        model._postings, model._labels = unpack("postings", arrays), unpack("labels", arrays)
        return model
