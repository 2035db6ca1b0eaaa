"""The encoder and decoder of the four sequence models: their loss, and greedy decoding in batches."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from fangji.models.paper.batches import EncodedPair, Ids, Targets, Texts
from fangji.models.paper.encoder import Encoder, states_at
from fangji.models.paper.recurrence import Memory, StepWeights, TeacherForced, decoder_step

Written = list[tuple[int, float]]  # herb ids, each with its probability at the step that wrote it


class Seq2SeqNetwork(nn.Module):
    """Herb id V is the end token. As the herb before the first, it is also the start token."""

    def __init__(self, tokens: int, herbs: int, embedding: int, hidden: int, *, coverage: bool, soft: bool) -> None:
        super().__init__()
        self.end, self.soft = herbs, soft
        self.encoder = Encoder(tokens, embedding, hidden)
        self.bridge = nn.Linear(2 * hidden, hidden)
        self.key = nn.Linear(2 * hidden, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden)
        self.score = nn.Linear(hidden, 1, bias=False)
        self.embedding = nn.Embedding(herbs + 1, embedding)
        self.coverage = Coverage(herbs, hidden) if coverage else None
        self.cell = nn.GRUCell(2 * hidden + embedding + (hidden if coverage else 0), hidden)  # reads [c, E·y, a]
        self.output = nn.Linear(hidden, herbs + 1)

    def loss(self, pairs: Sequence[EncodedPair]) -> Tensor:
        """Cross entropy under teacher forcing: summed over steps, and averaged over prescriptions."""
        pairs = sorted(pairs, key=lambda pair: -len(pair.herbs))
        targets = Targets.of([pair.herbs for pair in pairs], self.end, self.output.weight.device)
        first, memory = self._read([pair.tokens for pair in pairs])
        weights, known_weight = self._step_weights()
        inputs = self.embedding(targets.herbs.roll(1, 1)[targets.row, targets.step].where(targets.step > 0, self.end))
        if self.coverage is not None:
            inputs = torch.cat([inputs, self.coverage.of_targets(targets)], 1)
        known = linear(inputs, known_weight, self.cell.bias_ih)
        states = TeacherForced.apply(targets.steps, known, first, *memory, *weights)  # type: ignore[no-untyped-call]
        herbs, shares = target_shares(targets, soft=self.soft)
        log_probabilities: Tensor = self.output(states).log_softmax(1, dtype=self.output.weight.dtype)
        return -(log_probabilities.gather(1, herbs) * shares).sum() / len(pairs)

    @torch.no_grad()
    def decode(self, texts: Sequence[Ids], limit: int, *, masked: bool = True, may_end: bool = True) -> list[Written]:
        """Greedily write up to `limit` herbs for each text. With `masked`, none can be written twice."""
        state, memory = self._read(texts)
        weights, known_weight = self._step_weights()
        written: list[Written] = [[] for _ in texts]
        rows = torch.arange(len(texts), device=state.device)
        herb = torch.full_like(rows, self.end)
        produced = state.new_zeros(len(texts), self.end + 1, dtype=torch.bool)  # D
        produced[:, self.end] = not may_end
        covered = torch.zeros_like(state)  # W·D
        for _ in range(min(limit, self.end) if masked else limit):
            inputs = self.embedding(herb)
            if self.coverage is not None:
                inputs = torch.cat([inputs, self.coverage(covered)], 1)
            state = decoder_step(linear(inputs, known_weight, self.cell.bias_ih), state, memory, weights).state
            logits = self.output(state)
            herb = (logits.masked_fill(produced, -torch.inf) if masked else logits).argmax(1)
            probability = logits.softmax(1).gather(1, herb[:, None])[:, 0]
            going = herb != self.end
            if not going.all():
                rows, herb, probability = rows[going], herb[going], probability[going]
                state, memory, produced, covered = state[going], memory.rows(going), produced[going], covered[going]
            if not len(rows):
                break
            for row, number, chance in zip(rows.tolist(), herb.tolist(), probability.tolist(), strict=True):
                written[row].append((number, chance))
            if self.coverage is not None:
                covered += self.coverage.weight[herb] * ~produced.gather(1, herb[:, None])
            produced.scatter_(1, herb[:, None], True)
        return written

    def _read(self, rows: Sequence[Ids]) -> tuple[Tensor, Memory]:
        """The decoder's first state, and what it attends to."""
        texts = Texts.of(rows, self.output.weight.device)
        states = self.encoder(texts)
        values = states_at(states, texts.places)
        blocked = values.new_zeros(texts.padding.shape).masked_fill_(texts.padding, -torch.inf)
        first = self.bridge(states_at(states, texts.last_places)).tanh()
        return first, Memory(values, linear(values, 2 * self.key.weight), blocked)

    def _step_weights(self) -> tuple[StepWeights, Tensor]:
        """The weights of the recurrence, and the GRU's weights for the inputs that are known before a step."""
        context_size = self.key.in_features
        context, known = self.cell.weight_ih.split_with_sizes([context_size, self.cell.input_size - context_size], 1)
        state = torch.cat([self.cell.weight_hh, 2 * self.query.weight])
        state_bias = torch.cat([self.cell.bias_hh, 2 * self.query.bias])
        return StepWeights(state, state_bias, context, 2 * self.score.weight[0]), known


class Coverage(nn.Module):
    """a = tanh(W·D + b), where D marks the herbs produced so far. W·D is kept as a running sum of rows of W."""

    def __init__(self, herbs: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(herbs, size) * 0.1)
        self.bias = nn.Parameter(torch.zeros(size))

    def forward(self, covered: Tensor) -> Tensor:
        return (covered + self.bias).tanh()

    def of_targets(self, targets: Targets) -> Tensor:
        """[R, H]: the coverage vector of each packed step."""
        batch, width = targets.herbs.shape
        # The padding, clamped to some herb, comes after every step that is read.
        added = nn.functional.embedding(targets.herbs.clamp(max=len(self.weight) - 1), self.weight)
        earlier = added.new_ones(width, width).tril(-1)
        covered = torch.bmm(earlier.expand(batch, -1, -1), added).flatten(0, 1)
        return self.forward(covered.index_select(0, targets.row * width + targets.step))


def target_shares(targets: Targets, *, soft: bool) -> tuple[Tensor, Tensor]:
    """Each packed step's target as ids and their shares: y, or with `soft` (q/M + y)/2. The end token is not in q."""
    herbs, step = targets.herbs[targets.row], targets.step[:, None]
    if not soft:
        return herbs.gather(1, step), torch.ones_like(step)
    positions, counts = torch.arange(herbs.shape[1], device=herbs.device), targets.counts[targets.row, None]
    return herbs, ((positions < counts) / counts + (positions == step)) / 2
