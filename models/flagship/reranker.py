"""The re-ranker: learns which neighbours to trust, and weighs their votes against the readers."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fangji.models.base import FitContext, FitSummary
from fangji.models.devices import seeded
from fangji.models.flagship.corpus import Rows
from fangji.models.flagship.library import HERB_FEATURES, NEIGHBOUR_FEATURES, RerankerInput
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.matrices import Floats, Indices, best_columns, blocks, shuffled_batches
from fangji.models.trainer import Schedule, train

BALLOTS = 4
HERB_SIZE = 16
TRUST_WIDTH = 32
SAMPLED_ROWS = 2000


class Standardize(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def fit(self, features: Tensor) -> None:
        sample = features[:: len(features) // SAMPLED_ROWS + 1].float()
        self.mean, self.spread = sample.mean((0, 1)), sample.std((0, 1), correction=0).clamp(min=0.02)

    def forward(self, features: Tensor) -> Tensor:
        return (features.float() - self.mean) / self.spread


class Reranker(nn.Module):
    """Several ballots among the neighbours, each with its own idea of trust, then a new logit for each herb."""

    def __init__(self, herbs: int) -> None:
        super().__init__()
        self.neighbours, self.herbs = Standardize(NEIGHBOUR_FEATURES), Standardize(HERB_FEATURES)
        self.vectors = nn.Embedding(herbs, HERB_SIZE)
        nn.init.normal_(self.vectors.weight, std=0.1)
        self.trust = nn.Sequential(
            nn.Linear(NEIGHBOUR_FEATURES + 2, TRUST_WIDTH), nn.ReLU(), nn.Linear(TRUST_WIDTH, BALLOTS)
        )
        last = nn.Linear(64, 1)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.correct = nn.Sequential(nn.Linear(HERB_FEATURES + 2 * BALLOTS + 2 * HERB_SIZE + 1, 64), nn.ReLU(), last)

    def forward(self, evidence: RerankerInput) -> Tensor:
        """B × C logits."""
        neighbours, herbs = self.neighbours(evidence.neighbour_features), self.herbs(evidence.herb_features)
        vectors, holds = self.vectors(evidence.candidates), evidence.holds.view(torch.uint8).float()
        belief = evidence.read[..., None]  # B × C × 1
        shared, sizes = holds @ belief, evidence.sizes[..., None]  # B × K × 1
        agreement = [shared / sizes, shared / belief.sum(1, keepdim=True)]
        trust = self.trust(torch.cat([neighbours, *(4 * part for part in agreement)], dim=2))  # B × K × BALLOTS
        weights = (trust - 3).clamp(max=10).exp() * evidence.allowed[..., None]
        # The readers cast one vote, so that weak neighbours change little.
        total = weights.sum(1, keepdim=True) + 1
        votes = ((holds.mT @ weights + belief) / total).float().logit(1e-4)  # B × C × BALLOTS
        company = (belief * vectors).sum(1, keepdim=True) / belief.sum(1, keepdim=True)
        features = [herbs, vectors, company * vectors, votes / 2, total.log().expand_as(votes), belief.logit() / 2]
        corrected: Tensor = votes.mean(2) + self.correct(torch.cat(features, dim=2))[..., 0]
        return corrected

    @torch.no_grad()
    def probabilities(self, evidence: RerankerInput) -> Floats:
        device = self.vectors.weight.device
        logits = [self.forward(evidence.take(block, device)) for block in blocks(len(evidence.read))]
        return torch.cat(logits).sigmoid().cpu().numpy()


def train_reranker(
    evidence: RerankerInput,
    rows: Rows,
    dev_evidence: RerankerInput,
    dev: Rows,
    options: FlagshipOptions,
    context: FitContext,
) -> tuple[Reranker, FitSummary]:
    with seeded(context.seed):
        reranker = Reranker(rows.labels.shape[1])
    reranker.neighbours.fit(evidence.neighbour_features)
    reranker.herbs.fit(evidence.herb_features)
    targets = torch.from_numpy(rows.labels.astype(np.bool_).toarray()).gather(1, evidence.candidates).float()

    def loss(batch: Indices) -> Tensor:
        logits = reranker(evidence.take(batch, reranker.vectors.weight.device))
        wanted = targets[batch].to(logits.device)
        return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum") / len(batch)

    def dev_f1() -> float:
        places, scores = best_columns(reranker.probabilities(dev_evidence), options.candidates)
        return dev.best_cutoff(np.take_along_axis(dev_evidence.candidates.numpy(), places, axis=1), scores).f1

    epochs = options.reranker_epochs
    summary = train(
        reranker,
        batches=lambda generator: shuffled_batches(np.arange(len(rows)), 64, generator),
        loss=loss,
        dev_f1=dev_f1,
        schedule=Schedule(0.004, decay=0.7, weight_decay=0.01, average_epochs=0.5, max_epochs=epochs, patience=epochs),
        context=context,
        name="reranker",
    )
    return reranker.cpu(), summary
