"""The bidirectional GRU that reads a symptom text."""

from typing import Any

import torch
from torch import Tensor, nn

from fangji.models.devices import without_autocast
from fangji.models.paper.batches import Texts
from fangji.models.paper.gru import gru_step, gru_step_gradient


class Encoder(nn.Module):
    def __init__(self, tokens: int, embedding_size: int, hidden_size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens + 1, embedding_size)  # the last row is the unknown token
        self.gru = nn.GRU(embedding_size, hidden_size, bidirectional=True)  # holds the weights; `BothWays` runs them

    def forward(self, texts: Texts) -> Tensor:
        """The packed states of both directions, [2N, H]. `states_at` reads them."""
        # A batch repeats its characters many times, so each goes through the input layer once.
        weight, bias = self._both("weight_ih").flatten(0, 1), self._both("bias_ih").flatten()
        table = nn.functional.linear(self.embedding(texts.distinct), weight, bias).view(2 * len(texts.distinct), -1)
        lookups = (2 * texts.packed + torch.arange(2, device=table.device)).T
        states: Tensor = BothWays.apply(table, self._both("weight_hh"), self._both("bias_hh"), lookups, texts.steps)  # type: ignore[no-untyped-call]
        return states.flatten(0, 1)

    def _both(self, name: str) -> Tensor:
        return torch.stack([self.gru.get_parameter(f"{name}_l0"), self.gru.get_parameter(f"{name}_l0_reverse")])


def states_at(states: Tensor, places: Tensor) -> Tensor:
    """[..., 2] places → [..., 2H]: the two directions side by side."""
    return states.index_select(0, places.flatten()).view(*places.shape[:-1], -1)


class BothWays(torch.autograd.Function):
    """Both directions in one batched product per step, and the weights' gradient in one product for all steps."""

    @staticmethod
    @without_autocast(torch.bfloat16)
    def forward(ctx: Any, table: Tensor, weight: Tensor, bias: Tensor, lookups: Tensor, steps: list[slice]) -> Tensor:
        size = weight.shape[-1]
        states = table.new_empty(2, lookups.shape[1], size)
        previous = table.new_zeros(2, steps[0].stop, size)
        ctx.trace = []
        for step in steps:
            looked_up = lookups[:, step].flatten()
            gates = table.index_select(0, looked_up).view(2, -1, 3 * size)
            previous = previous[:, : gates.shape[1]]
            from_state = torch.baddbmm(bias[:, None], previous, weight.mT) if step.start else bias[:, None]
            previous = gru_step(gates, from_state, previous, out=states[:, step])
            ctx.trace.append((looked_up, gates, from_state))
        ctx.save_for_backward(table, weight, states)
        ctx.steps = steps
        return states

    @staticmethod
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        table, weight, states = ctx.saved_tensors
        steps, size = ctx.steps, weight.shape[-1]
        d_table = torch.zeros_like(table)
        d_from_state = states.new_empty(2, states.shape[1], 3 * size)
        carried = states.new_zeros(2, 0, size)
        for step in reversed(steps):
            looked_up, gates, from_state = ctx.trace.pop()
            d_state = d_states[:, step].clone(memory_format=torch.contiguous_format)
            d_state[:, : carried.shape[1]].add_(carried)
            gru_step_gradient(d_state, states[:, step], gates, from_state, d_from_state[:, step])
            d_table.index_add_(0, looked_up, gates.flatten(0, 1))
            if step.start:
                carried = d_state.baddbmm_(d_from_state[:, step], weight)
        d_weight = d_from_state[:, steps[0].stop :].mT @ states_before(states, steps)
        return d_table, d_weight, d_from_state.sum(1), None, None


def states_before(states: Tensor, steps: list[slice]) -> Tensor:
    """For each packed step but the first, the state that it began with."""
    starts = (step.start for step in steps)
    before = [
        states[..., start : start + step.stop - step.start, :] for start, step in zip(starts, steps[1:], strict=False)
    ]
    return torch.cat([states[..., :0, :], *before], dim=-2)
