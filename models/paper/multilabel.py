"""The paper's baseline: p = σ(W·h_T), trained with a max-margin loss."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from fangji.models.base import MAX_HERBS, Ranking, Tokens
from fangji.models.paper.batches import EncodedPair, Ids, Texts, pad
from fangji.models.paper.encoder import Encoder, states_at
from fangji.models.paper.model import PaperModel
from fangji.models.paper.options import PaperOptions

THRESHOLD = 0.5


class MultiLabelOptions(PaperOptions):
    learning_rate: float = Field(default=1e-3, gt=0, allow_inf_nan=False)  # a higher one saturates the sigmoid
    # As in the authors' code. Logits do not saturate and so rank better, but they leave the threshold unanchored.
    margin_on: Literal["probabilities", "logits"] = "probabilities"


class MultiLabelNetwork(nn.Module):
    def __init__(self, tokens: int, herbs: int, embedding: int, hidden: int) -> None:
        super().__init__()
        self.encoder = Encoder(tokens, embedding, hidden)
        self.output = nn.Linear(2 * hidden, herbs, bias=False)

    def forward(self, rows: Sequence[Ids]) -> Tensor:
        """[B, V] W·h_T, where h_T joins the last state of each direction."""
        texts = Texts.of(rows, self.output.weight.device)
        logits: Tensor = self.output(states_at(self.encoder(texts), texts.last_places))
        return logits


class MultiLabel(PaperModel[MultiLabelNetwork]):
    Options = MultiLabelOptions
    options: MultiLabelOptions

    def build_network(self) -> MultiLabelNetwork:
        sizes = len(self.tokens), len(self.herbs), self.options.embedding_size, self.options.hidden_size
        return MultiLabelNetwork(*sizes)

    def loss(self, pairs: Sequence[EncodedPair]) -> Tensor:
        logits = self.network([pair.tokens for pair in pairs]).float()  # in bfloat16, scores would tie
        herbs = torch.as_tensor(pad([pair.herbs for pair in pairs], -1, len(self.herbs)), device=logits.device)
        scores = logits if self.options.margin_on == "logits" else logits.sigmoid()
        return nn.functional.multilabel_margin_loss(scores, herbs)

    def predict(self, inputs: Sequence[Tokens]) -> list[list[str]]:
        return [[herb for herb, p in ranking if p > THRESHOLD] for ranking in self.rank(inputs, MAX_HERBS)]

    def rank(self, inputs: Sequence[Tokens], k: int) -> list[Ranking]:
        def likeliest(texts: list[Ids]) -> list[Ranking]:
            # Sorted before the sigmoid, which rounds many scores to exactly 1.
            logits, herbs = self.network(texts).float().topk(min(k, len(self.herbs)))
            rows = zip(herbs.tolist(), logits.sigmoid().tolist(), strict=True)
            return [list(zip(self.herbs.decode(ids), scores, strict=True)) for ids, scores in rows]

        return self.in_batches(inputs, likeliest)
