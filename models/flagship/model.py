"""The flagship: readers propose herbs, similar prescriptions give evidence, and a re-ranker weighs both."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array
from torch import nn

from fangji.models.base import MAX_HERBS, Example, FitContext, FitSummary, Model, Ranking, Setting, Tokens
from fangji.models.cutoff import above_cutoff, rankings
from fangji.models.flagship.calibration import PlattScaling
from fangji.models.flagship.corpus import Rows, Vectorizer
from fangji.models.flagship.habits import MOST_VISITS, Habits
from fangji.models.flagship.library import Library, Meanings, RerankerInput
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.flagship.reader import Reader, train_reader
from fangji.models.flagship.rehearsal import Rehearsal, rehearse
from fangji.models.flagship.reranker import Reranker, train_reranker
from fangji.models.flagship.sizing import cutoff_scores
from fangji.models.flagship.terms import MODERN, NOTE, VISIT, setting_of
from fangji.models.matrices import Floats, Indices, best_columns, blocks, pack, unpack
from fangji.models.ngrams import TfIdf
from fangji.models.storage import WEIGHTS, SavedModel, load_record, save_record
from fangji.models.vocabulary import Vocabulary
from fangji.plumbing.errors import UserError

CLINIC = Setting(modern=True, visit=True)
LEAST_MODERN_DEV = 50  # rows
READERS_SHARE = 0.6  # of a time budget


class SavedFlagship(SavedModel):
    options: FlagshipOptions
    terms: list[str]
    herbs: list[str]
    calibration: PlattScaling
    cutoff: float
    modern_cutoff: float | None = None
    habits: Habits | None = None  # none before format 3
    is_annotated: bool = False  # format 1 learned from the text alone


class Flagship(Model):
    Options = FlagshipOptions
    options: FlagshipOptions

    def __init__(self, options: FlagshipOptions) -> None:
        super().__init__(options)
        self._is_annotated = True
        self._modern_cutoff: float | None = None
        self._habits: Habits | None = None
        self._latest: dict[tuple[str, ...], Floats] = {}  # callers ask for sets, then for rankings, of the same texts

    def annotated(self, text: str, findings: Callable[[], Iterable[str]], setting: Setting) -> Tokens:
        if not self._is_annotated:
            return text
        notes = [NOTE + finding for finding in findings()] if self.options.findings else []
        is_visit, is_modern = setting.visit and self.options.habits, setting.modern and self.options.period
        return (*text, *notes, *[VISIT] * is_visit, *[MODERN] * is_modern)

    def served_setting(self) -> Setting:
        """Where it has learned a clinic's visits, it answers as that clinic would."""
        return Setting(modern=True, visit=bool(self._habits and self._habits.visits))

    def fit(self, train: Sequence[Example], dev: Sequence[Example], context: FitContext) -> FitSummary:
        if not any(len(example.tokens) and example.herbs for example in train):
            raise UserError("There is nothing to train on: the training split is empty.")
        began, self._latest = time.monotonic(), {}
        self._encoder = Vectorizer.fit(train, self.options)
        rows, dev_rows = self._encoder.rows(train), self._encoder.rows(dev or train)
        groups = np.unique([example.group for example in train], return_inverse=True)[1]
        folds = (np.random.default_rng(abs(context.seed)).permutation(groups.max() + 1) % self.options.readers)[groups]

        summaries = self._train_readers(rows, dev_rows, folds, context)
        read = self._read(rows.texts)
        space = Meanings.fit(read)
        self._library = Library(
            self._encoder.tfidf, rows.texts, rows.labels, torch.from_numpy(groups), space, space.of(read), self.options
        )
        self._reranker, rehearsal = None, None
        if self.options.rerank:
            rehearsal = rehearse(self._library, self._readers, rows, folds, context)
            rehearsed = replace(rows, texts=rows.texts[rehearsal.rows], labels=rows.labels[rehearsal.rows])
            dev_evidence = RerankerInput.joined(
                [self._evidence(dev_rows.texts[block]) for block in blocks(len(dev_rows))]
            )
            if context.budget_seconds is not None:
                context = replace(context, budget_seconds=max(0, context.budget_seconds - (time.monotonic() - began)))
            self._reranker, summary = train_reranker(
                rehearsal.evidence, rehearsed, dev_evidence, dev_rows, self.options, context
            )
            summaries.append(summary)

        scores = np.concatenate([self._scores(dev_rows.texts[block]) for block in blocks(len(dev_rows))])
        columns, best = best_columns(scores, MAX_HERBS)
        self._calibration = PlattScaling.fit(best, np.take_along_axis(dev_rows.labels.toarray(), columns, axis=1))
        self._cutoff = dev_rows.best_cutoff(*cutoff_scores(self._calibration.apply(scores))).score
        is_modern = dev_rows.modern & ~dev_rows.visit
        if is_modern.sum() >= LEAST_MODERN_DEV:
            today = self._encoder.rows(list(compress(dev or train, is_modern)))
            self._modern_cutoff = today.best_cutoff(*cutoff_scores(self._calibration.apply(scores[is_modern]))).score
        self._habits = self._fit_habits(rows, folds, rehearsal) if self.options.habits else None
        return _one_summary(summaries)

    def predict(self, inputs: Sequence[Tokens]) -> list[list[str]]:
        return list(map(self._chosen, map(setting_of, inputs), self._probabilities(inputs)))

    def _chosen(self, setting: Setting, probabilities: Floats) -> list[str]:
        ranking = rankings(self._encoder.herbs.entries, *cutoff_scores(probabilities))[0]
        if self._habits and setting == CLINIC:
            count = max(len(above_cutoff(ranking, self._cutoff)), self._habits.least_herbs)
            return [herb for herb, _ in ranking[:count]]
        return above_cutoff(ranking, (setting.modern and self._modern_cutoff) or self._cutoff)

    def rank(self, inputs: Sequence[Tokens], k: int) -> list[Ranking]:
        return [rankings(self._encoder.herbs.entries, *best_columns(row, k))[0] for row in self._probabilities(inputs)]

    def _probabilities(self, inputs: Sequence[Tokens]) -> list[Floats]:
        """1 × herbs for each input."""
        # One text at a time: a batch's size changes the rounding, and with it the choice among equal neighbours.
        latest, texts = self._latest, list(map(tuple, inputs))
        self._latest = found = {text: latest[text] if text in latest else self._calibrated(text) for text in set(texts)}
        return [found[text] for text in texts]

    def _calibrated(self, tokens: Tokens) -> Floats:
        probabilities = self._calibration.apply(self._scores(self._encoder.texts([tokens])))
        return self._habits.apply(probabilities) if self._habits and setting_of(tokens) == CLINIC else probabilities

    def _read(self, texts: csr_array) -> Floats:
        total = self._readers[0].probabilities(texts)
        for reader in self._readers[1:]:
            total += reader.probabilities(texts)
        total /= len(self._readers)
        return total

    def _evidence(self, texts: csr_array) -> RerankerInput:
        return self._library.evidence(texts, self._read(texts))

    def _scores(self, texts: csr_array) -> Floats:
        """rows × herbs. A herb that is no candidate keeps the readers' probability."""
        scores = self._read(texts)
        if self._reranker is not None:
            evidence = self._library.evidence(texts, scores)
            np.put_along_axis(scores, evidence.candidates.numpy(), self._reranker.probabilities(evidence), axis=1)
        return scores

    def _train_readers(self, rows: Rows, dev: Rows, folds: Indices, context: FitContext) -> list[FitSummary]:
        count = self.options.readers
        budget = context.budget_seconds and context.budget_seconds * READERS_SHARE / count
        self._readers, summaries = [], []
        for fold in range(count):
            chosen = np.flatnonzero(folds != fold) if folds.any() else np.arange(len(rows))
            chosen = np.repeat(chosen, np.where(rows.modern[chosen], self.options.modern_weight, 1))
            own = replace(context, seed=context.seed * count + fold, budget_seconds=budget)
            reader, summary = train_reader(rows, chosen, dev, self.options, own, f"reader{fold}")
            self._readers.append(reader)
            summaries.append(summary)
        return summaries

    def _fit_habits(self, rows: Rows, folds: Indices, rehearsal: Rehearsal | None) -> Habits:
        """On what the readers and the re-ranker make of the clinic's visits when these are new to them."""
        order = rehearsal.rows if rehearsal else np.arange(len(rows))
        places = np.flatnonzero((rows.modern & rows.visit)[order])
        places = places[:: len(places) // MOST_VISITS + 1]
        visits = order[places]
        scores = np.zeros((len(visits), rows.labels.shape[1]), np.float32)
        for fold in np.unique(folds[visits]):
            scores[folds[visits] == fold] = self._readers[fold].probabilities(rows.texts[visits[folds[visits] == fold]])
        if rehearsal and self._reranker and len(visits):
            evidence = rehearsal.evidence.take(places, torch.device("cpu"))
            np.put_along_axis(scores, evidence.candidates.numpy(), self._reranker.probabilities(evidence), axis=1)
        lengths, is_alike = np.diff(rows.labels.indptr), rows.modern | rows.visit
        usual_length = float((lengths[is_alike] if is_alike.any() else lengths).mean())
        return Habits.fit(
            self._calibration.apply(scores), rows.labels[visits].toarray(), max(usual_length, 1), self._cutoff
        )

    def _networks(self) -> nn.Module:
        return nn.ModuleList([*self._readers, *([self._reranker] if self._reranker else [])])

    def save(self, folder: Path) -> None:
        encoder, library = self._encoder, self._library
        stored = SavedFlagship(
            options=self.options,
            terms=encoder.tfidf.terms.entries,
            herbs=encoder.herbs.entries,
            calibration=self._calibration,
            cutoff=self._cutoff,
            modern_cutoff=self._modern_cutoff,
            habits=self._habits,
            is_annotated=True,
        )
        save_record(folder, stored)
        tensors = {"groups": library.groups, "meanings": library.meanings, **library.space._asdict()}
        tensors |= self._networks().state_dict()
        arrays = {name: tensor.contiguous().numpy() for name, tensor in tensors.items()}
        arrays |= {"idf": encoder.tfidf.idf, **pack("texts", library.texts), **pack("labels", library.labels)}
        save_file(arrays, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = load_record(folder, SavedFlagship)
        arrays = load_file(folder / WEIGHTS)
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        options, herbs = stored.options.model_copy(update={"habits": bool(stored.habits)}), Vocabulary(stored.herbs)
        model = cls(options)
        model._encoder = Vectorizer(TfIdf(Vocabulary(stored.terms), arrays["idf"]), herbs, options)
        space = Meanings(tensors["centre"], tensors["axes"])
        texts, labels = unpack("texts", arrays), unpack("labels", arrays)
        model._library = Library(
            model._encoder.tfidf, texts, labels, tensors["groups"], space, tensors["meanings"], options
        )
        embeddings = (tensors[f"{number}.embedding.weight"] for number in range(options.readers))
        model._readers = [
            Reader(nn.EmbeddingBag.from_pretrained(weights, mode="sum"), len(herbs), options) for weights in embeddings
        ]
        model._reranker = Reranker(len(herbs)) if options.rerank else None
        networks = model._networks().eval()
        networks.load_state_dict({name: tensors[name] for name in networks.state_dict()}, assign=True)
        model._calibration, model._cutoff = stored.calibration, stored.cutoff
        model._modern_cutoff, model._is_annotated = stored.modern_cutoff, stored.is_annotated
        model._habits = stored.habits
        return model


def _one_summary(summaries: Sequence[FitSummary]) -> FitSummary:
    """The networks' learning curves, end to end."""
    curve = list(summaries[0].curve)
    for summary in summaries[1:]:
        last = curve[-1]
        curve += [replace(e, number=last.number + e.number, seconds=last.seconds + e.seconds) for e in summary.curve]
    out_of_time = any(summary.stopped == "time budget" for summary in summaries)
    return FitSummary("time budget" if out_of_time else "complete", tuple(curve))
