"""Batches of texts of about one length, laid out so that no recurrent step computes on padding.

A *packed* tensor holds step 0 of every row, then step 1 of the rows that have one, and so on. Rows are sorted
longest first, so each step is one slice, and its rows are the first rows of the step before.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Ids = Sequence[int]
MAX_BATCH_TOKENS = 16_384  # bounds the memory that a batch of very long texts takes


class EncodedPair(NamedTuple):
    tokens: Ids
    herbs: Ids


def cut_batches(order: Iterable[int], texts: Sequence[Ids], size: int) -> list[list[int]]:
    """Runs of at most `size` rows out of `order`, which goes from the shortest text to the longest."""
    batches: list[list[int]] = []
    for row in order:
        if not batches or len(batches[-1]) == size or (len(batches[-1]) + 1) * len(texts[row]) > MAX_BATCH_TOKENS:
            batches.append([])
        batches[-1].append(row)
    return batches


def plan_epoch(pairs: Sequence[EncodedPair], size: int, generator: np.random.Generator) -> list[list[EncodedPair]]:
    texts = [pair.tokens for pair in pairs]
    order = sorted(generator.permutation(len(pairs)).tolist(), key=lambda row: len(texts[row]))
    batches = cut_batches(order, texts, size)
    return [[pairs[row] for row in batches[number]] for number in generator.permutation(len(batches))]


def pad(rows: Sequence[Ids], filler: int, width: int) -> NDArray[np.int64]:
    padded = np.full((len(rows), width), filler, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded


def step_slices(sizes: Iterable[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise(np.cumsum([0, *sizes]).tolist())]


@dataclass(frozen=True)
class Texts:
    """B texts with N tokens in all; the longest has T. Direction 1 reads each text from its end."""

    distinct: Tensor  # [U] the token ids that occur
    packed: Tensor  # [N, 2] for each direction, an index into `distinct`
    steps: list[slice]
    places: Tensor  # [B, T, 2] where each token's state lies among the 2N packed states
    last_places: Tensor  # [B, 2] the same for each direction's last state
    padding: Tensor  # [B, T] true past the end of a text

    @classmethod
    def of(cls, texts: Sequence[Ids], device: torch.device) -> Self:
        lengths = np.array([len(text) for text in texts])
        tokens = pad(texts, 0, lengths.max())
        positions = np.arange(lengths.max())
        padding = positions >= lengths[:, None]
        order = np.argsort(-lengths, kind="stable")
        step, rank = np.nonzero(~padding[order].T)
        row = order[rank]
        read = np.stack([step, lengths[row] - 1 - step], axis=1)  # [N, 2] the position that each direction reads
        distinct, packed = np.unique(tokens[row[:, None], read], return_inverse=True)
        places = np.zeros((*tokens.shape, 2), dtype=np.int64)
        places[row[:, None], read, [0, 1]] = np.arange(2 * len(row)).reshape(2, -1).T
        last_places = np.stack([places[np.arange(len(texts)), lengths - 1, 0], places[:, 0, 1]], axis=1)
        return cls(
            distinct=torch.as_tensor(distinct, device=device),
            packed=torch.as_tensor(packed.reshape(-1, 2), device=device),
            steps=step_slices(np.bincount(step)),
            places=torch.as_tensor(places, device=device),
            last_places=torch.as_tensor(last_places, device=device),
            padding=torch.as_tensor(padding, device=device),
        )


@dataclass(frozen=True)
class Targets:
    """B prescriptions, longest first. Each takes a step per herb and one for the end token: R steps in all."""

    herbs: Tensor  # [B, S] padded with the end token
    counts: Tensor  # [B] M, the number of herbs
    row: Tensor  # [R] the prescription of each packed step
    step: Tensor  # [R] its number in that prescription
    steps: list[slice]

    @classmethod
    def of(cls, prescriptions: Sequence[Ids], end: int, device: torch.device) -> Self:
        counts = np.array([len(herbs) for herbs in prescriptions])
        step, row = np.nonzero(np.arange(counts[0] + 1)[:, None] <= counts)
        return cls(
            herbs=torch.as_tensor(pad(prescriptions, end, counts[0] + 1), device=device),
            counts=torch.as_tensor(counts, device=device),
            row=torch.as_tensor(row, device=device),
            step=torch.as_tensor(step, device=device),
            steps=step_slices(np.bincount(step)),
        )
