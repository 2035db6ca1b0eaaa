"""The flagship: readers propose herbs, similar prescriptions give evidence, and a re-ranker weighs both.

The re-ranker must learn from mistakes like those made on new texts. So each training row is read by the reader that
never saw its fold, and never retrieves its own group.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array
from torch import nn

from fangji.models.base import MAX_HERBS, Example, FitContext, FitSummary, Model, Ranking, Setting, Tokens
from fangji.models.cutoff import above_cutoff, rankings
from fangji.models.flagship.calibration import PlattScaling
from fangji.models.flagship.corpus import Rows, Vectorizer
from fangji.models.flagship.library import Hidden, Library, Meanings, RerankerInput
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.flagship.reader import Reader, train_reader
from fangji.models.flagship.reranker import Reranker, train_reranker
from fangji.models.flagship.sizing import cutoff_scores
from fangji.models.flagship.terms import MODERN, NOTE, VISIT
from fangji.models.matrices import Floats, Indices, best_columns, blocks, pack, unpack
from fangji.models.ngrams import TfIdf
from fangji.models.storage import WEIGHTS, SavedModel, load_record, save_record
from fangji.models.vocabulary import Vocabulary
from fangji.plumbing.errors import UserError

LEAST_MODERN_DEV = 50  # rows
READERS_SHARE = 0.6  # of a time budget


class SavedFlagship(SavedModel):
    options: FlagshipOptions
    terms: list[str]
    herbs: list[str]
    calibration: PlattScaling
    cutoff: float
    modern_cutoff: float | None = None
    is_annotated: bool = False  # format 1 learned from the text alone


class Flagship(Model):
    Options = FlagshipOptions
    options: FlagshipOptions

    def __init__(self, options: FlagshipOptions) -> None:
        super().__init__(options)
        self._is_annotated = True
        self._modern_cutoff: float | None = None
        self._latest: dict[tuple[str, ...], Floats] = {}  # callers ask for sets, then for rankings, of the same texts

    def annotated(self, text: str, findings: Callable[[], Iterable[str]], setting: Setting) -> Tokens:
        if not self._is_annotated:
            return text
        notes = [NOTE + finding for finding in findings()] if self.options.findings else []
        return (*text, *notes, *[VISIT] * setting.visit, *[MODERN] * (setting.modern and self.options.period))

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
        self._reranker = None
        if self.options.rerank:
            order, evidence = self._held_out_evidence(folds, rows.modern, context)
            rows = replace(rows, texts=rows.texts[order], labels=rows.labels[order])
            dev_evidence = RerankerInput.joined(
                [self._evidence(dev_rows.texts[block]) for block in blocks(len(dev_rows))]
            )
            if context.budget_seconds is not None:
                context = replace(context, budget_seconds=max(0, context.budget_seconds - (time.monotonic() - began)))
            self._reranker, summary = train_reranker(evidence, rows, dev_evidence, dev_rows, self.options, context)
            summaries.append(summary)

        scores = np.concatenate([self._scores(dev_rows.texts[block]) for block in blocks(len(dev_rows))])
        columns, best = best_columns(scores, MAX_HERBS)
        self._calibration = PlattScaling.fit(best, np.take_along_axis(dev_rows.labels.toarray(), columns, axis=1))
        self._cutoff = dev_rows.best_cutoff(*cutoff_scores(self._calibration.apply(scores))).score
        if dev_rows.modern.sum() >= LEAST_MODERN_DEV:
            today = self._encoder.rows(
                [example for example, modern in zip(dev or train, dev_rows.modern, strict=True) if modern]
            )
            self._modern_cutoff = today.best_cutoff(
                *cutoff_scores(self._calibration.apply(scores[dev_rows.modern]))
            ).score
        return _one_summary(summaries)

    def predict(self, inputs: Sequence[Tokens]) -> list[list[str]]:
        ranked = (rankings(self._encoder.herbs.entries, *cutoff_scores(row))[0] for row in self._probabilities(inputs))
        cutoffs = ((tuple(tokens[-1:]) == (MODERN,) and self._modern_cutoff) or self._cutoff for tokens in inputs)
        return list(map(above_cutoff, ranked, cutoffs))

    def rank(self, inputs: Sequence[Tokens], k: int) -> list[Ranking]:
        return [rankings(self._encoder.herbs.entries, *best_columns(row, k))[0] for row in self._probabilities(inputs)]

    def _probabilities(self, inputs: Sequence[Tokens]) -> list[Floats]:
        """1 × herbs for each input."""
        # One text at a time: a batch's size changes the rounding, and with it the choice among equal neighbours.
        latest, texts = self._latest, list(map(tuple, inputs))
        self._latest = found = {
            text: latest[text] if text in latest else self._calibration.apply(self._scores(self._encoder.texts([text])))
            for text in set(texts)
        }
        return [found[text] for text in texts]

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

    def _held_out_evidence(
        self, folds: Indices, modern: NDArray[np.bool_], context: FitContext
    ) -> tuple[Indices, RerankerInput]:
        """The training rows, fold by fold, and for each the evidence that it would get as a new text."""
        parts, done = [], 0
        draws = np.random.default_rng(abs(context.seed)).permutation(len(folds))
        folds = np.where(modern | (draws < self.options.reranker_rows), folds, len(self._readers))
        sampled = int((folds < len(self._readers)).sum())
        for fold, reader in enumerate(self._readers):
            read = reader.probabilities(self._library.texts)
            library = replace(self._library, meanings=self._library.space.of(read))
            held_out = np.flatnonzero(folds == fold)
            for block in blocks(len(held_out)):
                rows = held_out[block]
                parts.append(
                    library.evidence(
                        library.texts[rows], read[rows], Hidden(library.groups[rows], torch.zeros(len(rows)))
                    )
                )
                done += len(rows)
                context.on_progress("retrieving", done, sampled)
        return np.argsort(folds, kind="stable")[:sampled], RerankerInput.joined(parts)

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
        options, herbs = stored.options, Vocabulary(stored.herbs)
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
        return model


def _one_summary(summaries: Sequence[FitSummary]) -> FitSummary:
    """The networks' learning curves, end to end."""
    curve = list(summaries[0].curve)
    for summary in summaries[1:]:
        last = curve[-1]
        curve += [replace(e, number=last.number + e.number, seconds=last.seconds + e.seconds) for e in summary.curve]
    out_of_time = any(summary.stopped == "time budget" for summary in summaries)
    return FitSummary("time budget" if out_of_time else "complete", tuple(curve))
