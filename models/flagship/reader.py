"""A reader: a network of one hidden layer, from a text's terms to a probability for each herb."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from fangji.models.base import MAX_HERBS, FitContext, FitSummary
from fangji.models.devices import seeded
from fangji.models.flagship.corpus import Rows
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.matrices import Floats, Indices, best_columns, shuffled_batches, unit_rows
from fangji.models.trainer import Schedule, train

HIDDEN_DROPOUT = 0.3


class Reader(nn.Module):
    def __init__(self, terms: int, herbs: int, options: FlagshipOptions) -> None:
        super().__init__()
        self.embedding = nn.EmbeddingBag(min(terms, options.max_terms), options.reader_width, mode="sum")
        nn.init.normal_(self.embedding.weight, std=0.01)
        self.bias = nn.Parameter(torch.zeros(options.reader_width))
        self.output = nn.Linear(options.reader_width, herbs)

    def forward(self, texts: csr_array) -> Tensor:
        """rows × terms → rows × width."""
        bags = unit_rows(texts[:, : self.embedding.num_embeddings])
        parts = (bags.indices, bags.indptr[:-1], bags.data)
        hidden = self.embedding(*(torch.from_numpy(part).to(self.bias.device) for part in parts)) + self.bias
        return functional.dropout(hidden.relu(), HIDDEN_DROPOUT, self.training)

    @torch.no_grad()
    def probabilities(self, texts: csr_array) -> Floats:
        logits: Tensor = self.output(self.forward(texts))
        return logits.sigmoid().cpu().numpy()


def train_reader(
    rows: Rows, effects: csr_array, chosen: Indices, dev: Rows, options: FlagshipOptions, context: FitContext, name: str
) -> tuple[Reader, FitSummary]:
    """A reader that has seen only the `chosen` rows. Where a row has an effect, it learns to guess that too."""
    with seeded(context.seed):
        reader = Reader(rows.texts.shape[1], rows.labels.shape[1], options)
        effect_output = nn.Linear(options.reader_width, effects.shape[1])
    has_effect = np.diff(effects.indptr) > 0
    reader.output.bias.data = _base_rates(rows.labels[chosen])
    effect_output.bias.data = _base_rates(effects[chosen[has_effect[chosen]]])
    texts = rows.texts[:, : options.max_terms]

    def loss(batch: Indices) -> Tensor:
        partial = texts[batch]
        partial.data *= torch.rand(partial.nnz).numpy() > options.term_dropout
        partial.eliminate_zeros()
        hidden, known = reader(partial), has_effect[batch]
        on_herbs = _cross_entropy(reader.output(hidden), rows.labels[batch])
        return (on_herbs + _cross_entropy(effect_output(hidden[known]), effects[batch[known]])) / len(batch)

    epochs = options.reader_epochs
    summary = train(
        nn.ModuleList([reader, effect_output]),
        batches=lambda generator: shuffled_batches(chosen, 512, generator),
        loss=loss,
        dev_f1=lambda: dev.best_cutoff(*best_columns(reader.probabilities(dev.texts), MAX_HERBS)).f1,
        schedule=Schedule(0.01, decay=0.7, weight_decay=0.5, max_epochs=epochs, patience=epochs),
        context=context,
        name=name,
    )
    return reader.cpu(), summary


def _base_rates(targets: csr_array) -> Tensor:
    return torch.from_numpy((targets.sum(axis=0) + 0.5) / (targets.shape[0] + 1)).logit()


def _cross_entropy(logits: Tensor, targets: csr_array) -> Tensor:
    wanted = torch.from_numpy(targets.toarray()).to(logits.device)
    return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
