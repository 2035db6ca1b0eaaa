"""The training prescriptions, and the evidence that they give on a query's candidate herbs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from fangji.models.flagship.matching import MATCH_FEATURES, Matcher
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.matrices import Floats, Indices
from fangji.models.ngrams import TfIdf

MEANING_SIZE = 64
MEANING_WEIGHT = 0.3  # beside the cosine of the words, when neighbours are chosen
NEIGHBOUR_FEATURES = MATCH_FEATURES + 13
HERB_FEATURES = 8
SCANS = 3


class RerankerInput(NamedTuple):
    """For B queries, K neighbours and C candidate herbs."""

    candidates: Tensor  # B × C, herb numbers
    read: Tensor  # B × C, the readers' probabilities
    herb_features: Tensor  # B × C × HERB_FEATURES
    neighbour_features: Tensor  # B × K × NEIGHBOUR_FEATURES, in half precision to save memory
    allowed: Tensor  # B × K, false where a tiny corpus has no more rows outside the query's group
    sizes: Tensor  # B × K, herbs in each neighbour
    holds: Tensor  # B × K × C, whether a neighbour holds a candidate

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(torch.cat, zip(*parts, strict=True)))

    def take(self, rows: Indices | slice, device: torch.device) -> Self:
        return type(self)(*(tensor[rows].to(device) for tensor in self))


class Hidden(NamedTuple):
    """What training rows may not retrieve: those of their own group whose text is at least so close to theirs."""

    groups: Tensor  # B
    from_cosine: float


class Meanings(NamedTuple):
    """Two texts mean the same when a reader expects the same herbs of them, whatever their words."""

    centre: Tensor  # herbs
    axes: Tensor  # herbs × MEANING_SIZE

    @classmethod
    def fit(cls, probabilities: Floats) -> Self:
        roots = torch.from_numpy(probabilities).sqrt()
        centred = roots - roots.mean(0)
        return cls(roots.mean(0), torch.linalg.eigh((centred.T @ centred).double())[1][:, -MEANING_SIZE:].float())

    def of(self, probabilities: Floats) -> Tensor:
        return torch.nn.functional.normalize((torch.from_numpy(probabilities).sqrt() - self.centre) @ self.axes)


class Mentions:
    """Which herbs each neighbour of each query holds: a sparse B × K × herbs array."""

    def __init__(self, labels: csr_array, rows: Tensor) -> None:
        found = labels[rows.ravel().numpy()].tocoo()
        self._queries, self._neighbours, self._herbs = len(rows), rows.shape[1], labels.shape[1]
        self._slots = torch.from_numpy(found.row).long()  # places in B × K
        self._cells = self._slots // self._neighbours * self._herbs + torch.from_numpy(found.col)  # places in B × herbs

    def sum_by_herb(self, of_neighbours: Tensor) -> Tensor:
        return torch.zeros(self._queries, self._herbs).put_(self._cells, of_neighbours.take(self._slots), True)

    def sum_by_neighbour(self, of_herbs: Tensor) -> Tensor:
        return torch.zeros(self._queries, self._neighbours).put_(self._slots, of_herbs.take(self._cells), True)

    def among(self, candidates: Tensor) -> Tensor:
        """B × K × C. Herbs that are no candidates fall into a spare column."""
        count = candidates.shape[1]
        columns = torch.full((self._queries, self._herbs), count)
        columns.scatter_(1, candidates, torch.arange(count).expand_as(candidates))
        holds = torch.zeros(self._queries * self._neighbours, count + 1, dtype=torch.bool)
        holds[self._slots, columns.take(self._cells)] = True
        return holds.view(self._queries, self._neighbours, -1)[..., :count]


@dataclass
class Library:
    tfidf: TfIdf
    texts: csr_array  # rows × terms
    labels: csr_array  # rows × herbs
    groups: Tensor  # a number for each row
    space: Meanings
    meanings: Tensor  # rows × MEANING_SIZE
    options: FlagshipOptions

    def __post_init__(self) -> None:
        self._asked = 0
        self._matcher = Matcher(self.tfidf, self.texts)
        self._sizes = torch.from_numpy(np.diff(self.labels.indptr)).float().clamp(min=1)
        self._prior = torch.from_numpy(self.labels.sum(axis=0) + 0.5) / (len(self.groups) + 1)
        lengths = torch.from_numpy(np.diff(self.texts.indptr))
        self._traits = torch.stack([self._sizes, lengths, self.groups.bincount()[self.groups]], dim=1).log1p()

    def evidence(self, queries: csr_array, probabilities: Floats, hidden: Hidden | None = None) -> RerankerInput:
        """What the rows say on each query, given the readers' probabilities for it."""
        read = torch.from_numpy(probabilities).clamp(1e-6, 1 - 1e-6)
        meanings = self.space.of(probabilities) * self.options.meaning
        closeness = torch.from_numpy(self._cosines(queries))
        if hidden is not None:
            is_kin = hidden.groups[:, None] == self.groups
            closeness.masked_fill_(is_kin & (closeness >= hidden.from_cosine), -torch.inf)
        closeness.addmm_(meanings, self.meanings.T, alpha=MEANING_WEIGHT)
        closeness, rows = closeness.topk(min(self.options.neighbours, len(self.groups)))
        allowed = closeness.isfinite()

        matches = self._matcher.features(queries, rows.numpy()) * allowed[..., None]
        cosine = matches[..., 0]
        mentions = Mentions(self.labels, rows)
        weights = cosine**3
        votes = mentions.sum_by_herb(weights) / weights.sum(1, keepdim=True).clamp(min=1e-9)
        candidates = (2 * read + votes).topk(min(self.options.candidates, read.shape[1])).indices

        sizes, expected_size = self._sizes[rows], read.sum(1, keepdim=True)
        lift = (read / self._prior).log()
        expected, log_read, lifted = map(mentions.sum_by_neighbour, (read, read.log(), lift))
        closest = cosine.amax(1, keepdim=True)
        lengths = torch.from_numpy(np.diff(queries.indptr)).log1p()[:, None]
        of_all = [lengths, expected_size.log(), closest, weights.sum(1, keepdim=True).add(1e-4).log()]
        neighbour_features = [
            *matches.unbind(2),
            cosine / closest.clamp(min=1e-3),
            (self.meanings[rows] @ meanings[..., None])[..., 0],
            *self._traits[rows].unbind(2),
            (self.groups[rows][:, None] == self.groups[rows][..., None]).sum(2).log(),
            2 * expected / (sizes + expected_size),
            log_read / sizes,
            lifted / sizes,
        ]
        herb_features = [part.gather(1, candidates) for part in (read.logit(), lift, votes, (votes + 0.01).log())]
        return RerankerInput(
            candidates,
            read.gather(1, candidates),
            torch.stack([part.expand_as(candidates) for part in herb_features + of_all], dim=2),
            torch.stack([part.expand_as(rows) for part in neighbour_features + of_all], dim=2).half(),
            allowed,
            sizes,
            mentions.among(candidates),
        )

    def _cosines(self, queries: csr_array) -> Floats:
        """An index by term takes as long to make as several scans, so the first few texts do without."""
        self._asked += queries.shape[0]
        scanning = self._asked <= SCANS
        cosines: Floats = (self.texts @ queries.toarray().T).T if scanning else (queries @ self._postings).toarray()
        return cosines

    @cached_property
    def _postings(self) -> csr_array:
        return self.texts.T.tocsr()
