"""A reader: a network of one hidden layer, from a text's terms to a probability for each herb."""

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
    def __init__(self, embedding: nn.EmbeddingBag, herbs: int, options: FlagshipOptions) -> None:
        super().__init__()
        self.embedding = embedding
        self.bias = nn.Parameter(torch.zeros(options.reader_width))
        self.output = nn.Linear(options.reader_width, herbs)

    def forward(self, texts: csr_array) -> Tensor:
        """rows × terms → rows × herbs, as logits."""
        bags = unit_rows(texts[:, : self.embedding.num_embeddings])
        parts = (bags.indices, bags.indptr[:-1], bags.data)
        hidden = self.embedding(*(torch.from_numpy(part).to(self.bias.device) for part in parts)) + self.bias
        logits: Tensor = self.output(functional.dropout(hidden.relu(), HIDDEN_DROPOUT, self.training))
        return logits

    @torch.no_grad()
    def probabilities(self, texts: csr_array) -> Floats:
        return self.forward(texts).sigmoid().cpu().numpy()


def train_reader(
    rows: Rows, chosen: Indices, dev: Rows, options: FlagshipOptions, context: FitContext, name: str
) -> tuple[Reader, FitSummary]:
    """A reader that has seen only the `chosen` rows."""
    with seeded(context.seed):
        embedding = nn.EmbeddingBag(min(rows.texts.shape[1], options.max_terms), options.reader_width, mode="sum")
        nn.init.normal_(embedding.weight, std=0.01)
        reader = Reader(embedding, rows.labels.shape[1], options)
    reader.output.bias.data = _base_rates(rows.labels[chosen])
    texts = rows.texts[:, : options.max_terms]

    def loss(batch: Indices) -> Tensor:
        partial = texts[batch]
        partial.data *= torch.rand(partial.nnz).numpy() > options.term_dropout
        partial.eliminate_zeros()
        logits = reader(partial)
        wanted = torch.from_numpy(rows.labels[batch].toarray()).to(logits.device)
        return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum") / len(batch)

    epochs = options.reader_epochs
    summary = train(
        reader,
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
