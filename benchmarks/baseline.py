"""The paper's sequence model written plainly: the yardstick for the speed and the results of `fangji.models.paper`.

Shuffled and padded batches of 20, a packed encoder, one output layer per step, torch's own gradients and Adam, and
decoding one text at a time. Its weights have the tuned network's names, so either can load the other's.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from fangji.models.paper.batches import EncodedPair, Ids

BATCH_SIZE = 20


class PlainEncoder(nn.Module):
    def __init__(self, tokens: int, embedding: int, hidden: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens + 1, embedding)
        self.gru = nn.GRU(embedding, hidden, bidirectional=True, batch_first=True)

    def forward(self, texts: Sequence[Ids]) -> tuple[Tensor, Tensor, Tensor]:
        """The states [B, T, 2H], the last state of both directions [B, 2H], and the padding [B, T]."""
        lengths = torch.tensor([len(text) for text in texts])
        embedded = self.embedding(pad_sequence([torch.tensor(text) for text in texts], batch_first=True))
        packed, last = self.gru(pack_padded_sequence(embedded, lengths, batch_first=True, enforce_sorted=False))
        states, _ = pad_packed_sequence(packed, batch_first=True)
        return states, torch.cat([last[0], last[1]], 1), torch.arange(states.shape[1]) >= lengths[:, None]


class PlainCoverage(nn.Module):
    def __init__(self, herbs: int, hidden: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(herbs, hidden) * 0.1)
        self.bias = nn.Parameter(torch.zeros(hidden))

    def forward(self, produced: Tensor) -> Tensor:
        return torch.tanh(produced[:, :-1] @ self.weight + self.bias)


class PlainSeq2Seq(nn.Module):
    def __init__(self, tokens: int, herbs: int, embedding: int, hidden: int, *, coverage: bool, soft: bool) -> None:
        super().__init__()
        self.end, self.soft = herbs, soft
        self.encoder = PlainEncoder(tokens, embedding, hidden)
        self.bridge = nn.Linear(2 * hidden, hidden)
        self.key = nn.Linear(2 * hidden, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden)
        self.score = nn.Linear(hidden, 1, bias=False)
        self.embedding = nn.Embedding(herbs + 1, embedding)
        self.coverage = PlainCoverage(herbs, hidden) if coverage else None
        self.cell = nn.GRUCell(2 * hidden + embedding + (hidden if coverage else 0), hidden)
        self.output = nn.Linear(hidden, herbs + 1)

    def step(
        self, state: Tensor, herb: Tensor, produced: Tensor, states: Tensor, keys: Tensor, padding: Tensor
    ) -> Tensor:
        energy = self.score(torch.tanh(keys + self.query(state)[:, None]))[:, :, 0]
        attention = energy.masked_fill(padding, -torch.inf).softmax(1)
        inputs = [torch.bmm(attention[:, None], states)[:, 0], self.embedding(herb)]
        if self.coverage is not None:
            inputs.append(self.coverage(produced))
        following: Tensor = self.cell(torch.cat(inputs, 1), state)
        return following

    def loss(self, pairs: Sequence[EncodedPair]) -> Tensor:
        states, last, padding = self.encoder([pair.tokens for pair in pairs])
        state, keys = torch.tanh(self.bridge(last)), self.key(states)
        targets = pad_sequence([torch.tensor([*pair.herbs, self.end]) for pair in pairs], True, self.end)
        counts = torch.tensor([len(pair.herbs) for pair in pairs])
        reference = state.new_zeros(len(pairs), self.end + 1).scatter(1, targets, 1.0)
        reference[:, self.end] = 0
        produced, herb = torch.zeros_like(reference), torch.full_like(counts, self.end)
        total = state.new_zeros(())
        for step in range(targets.shape[1]):
            state = self.step(state, herb, produced, states, keys, padding)
            herb = targets[:, step]
            wanted = one_hot(herb, self.end + 1).to(state.dtype)
            produced = torch.maximum(produced, wanted)
            if self.soft:
                wanted = (reference / counts[:, None] + wanted) / 2
            losses = -(wanted * self.output(state).log_softmax(1)).sum(1)
            total = total + (losses * (step <= counts)).sum()
        return total / len(pairs)

    @torch.no_grad()
    def decode(self, text: Ids, limit: int, *, masked: bool = True) -> list[int]:
        states, last, padding = self.encoder([text])
        state, keys = torch.tanh(self.bridge(last)), self.key(states)
        produced, herb = state.new_zeros(1, self.end + 1), torch.tensor([self.end])
        written: list[int] = []
        while len(written) < limit:
            state = self.step(state, herb, produced, states, keys, padding)
            logits = self.output(state)
            herb = (logits.masked_fill(produced > 0, -torch.inf) if masked else logits).argmax(1)
            if herb == self.end:
                break
            written.append(int(herb))
            produced[0, herb] = 1
        return written
