"""The part of the decoder that must go step by step: attention and the GRU, with a hand-written gradient.

    e_j = v·tanh(K·h_j + Q·s)        c = Σ softmax(e)_j·h_j        s' = GRU(s, [c, what is known beforehand])

v·tanh(x) is 2v·σ(2x) less a constant that the softmax ignores, and σ is much the quicker on a CPU. So K, Q and v
arrive here doubled.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from fangji.models.devices import without_autocast
from fangji.models.paper.encoder import states_before
from fangji.models.paper.gru import gru_step, gru_step_gradient


class Memory(NamedTuple):
    """What the decoder attends to."""

    values: Tensor  # [B, T, 2H] the encoder's states h
    keys: Tensor  # [B, T, H] 2K·h
    blocked: Tensor  # [B, T] −∞ on padding, else 0

    def rows(self, rows: slice | Tensor) -> "Memory":
        return Memory(self.values[rows], self.keys[rows], self.blocked[rows])


class StepWeights(NamedTuple):
    state: Tensor  # [4H, H] the GRU's weights for s, above 2Q
    state_bias: Tensor  # [4H]
    context: Tensor  # [3H, 2H] the GRU's weights for c
    score: Tensor  # [H] 2v


class DecoderStep(NamedTuple):
    state: Tensor  # [B, H]
    gates: Tensor  # [B, 3H]
    from_state: Tensor  # [B, 3H]
    match: Tensor  # [B, T, H] σ(2K·h + 2Q·s)
    attention: Tensor  # [B, T]
    context: Tensor  # [B, 2H]


def _product(rows: Tensor, weight: Tensor) -> Tensor:
    """In the weight's precision. Only these products gain from bfloat16: attention's thin ones are slower in it."""
    return (rows.to(weight.dtype) @ weight).to(rows.dtype)


def decoder_step(known: Tensor, previous: Tensor, memory: Memory, weights: StepWeights) -> DecoderStep:
    """`known` [B, 3H] is what the previous herb and the coverage vector add to the gates."""
    size = previous.shape[1]
    from_state, query = (
        _product(previous, weights.state.T).add_(weights.state_bias).split_with_sizes([3 * size, size], 1)
    )
    match = (memory.keys + query[:, None]).sigmoid_()
    attention = (match @ weights.score).add_(memory.blocked).softmax(1)
    context = torch.bmm(attention[:, None], memory.values)[:, 0]
    gates = _product(context, weights.context.T).add_(known)
    return DecoderStep(gru_step(gates, from_state, previous), gates, from_state, match, attention, context)


class TeacherForced(torch.autograd.Function):
    """All packed decoder states. Finished rows leave, and each weight's gradient is one product for all steps."""

    @staticmethod
    @without_autocast(torch.float32)
    def forward(ctx: Any, steps: list[slice], known: Tensor, first: Tensor, *tensors: Tensor) -> Tensor:
        memory, weights = Memory(*tensors[:3]), StepWeights(*tensors[3:])
        if ctx.is_autocast_on_cpu:
            weights = weights._replace(state=weights.state.bfloat16(), context=weights.context.bfloat16())
        trace: list[DecoderStep] = []
        state = first
        for step in steps:
            rows = slice(step.stop - step.start)
            trace.append(decoder_step(known[step], state[rows], memory.rows(rows), weights))
            state = trace[-1].state
        states = torch.cat([taken.state for taken in trace])
        ctx.save_for_backward(states, first, *memory, *weights)
        ctx.steps, ctx.trace = steps, trace
        return states

    @staticmethod
    def backward(ctx: Any, d_states: Tensor) -> tuple[Tensor | None, ...]:
        states, first, *tensors = ctx.saved_tensors
        memory, weights = Memory(*tensors[:3]), StepWeights(*tensors[3:])
        steps, size = ctx.steps, states.shape[1]
        batch, length = memory.blocked.shape
        contexts = torch.cat([taken.context for taken in ctx.trace])
        d_known, d_projected = states.new_empty(len(states), 3 * size), states.new_empty(len(states), 4 * size)
        d_keys, d_score = torch.zeros_like(memory.keys), torch.zeros_like(weights.score)
        attentions, d_contexts = (
            states.new_zeros(batch, len(steps), length),
            states.new_zeros(batch, len(steps), 2 * size),
        )
        carried = states[:0]
        for number, step in reversed(list(enumerate(steps))):
            taken: DecoderStep = ctx.trace.pop()
            rows = slice(step.stop - step.start)
            d_state = d_states[step].clone()
            d_state[: len(carried)].add_(carried)
            gru_step_gradient(d_state, taken.state, taken.gates, taken.from_state, d_projected[step, : 3 * size])
            d_known[step] = taken.gates
            d_context = _product(taken.gates, weights.context)
            attentions[rows, number], d_contexts[rows, number] = taken.attention, d_context

            weighted = torch.bmm(d_context[:, None], memory.values[rows].mT)[:, 0].mul_(taken.attention)
            d_energy = torch.addcmul(weighted, taken.attention, weighted.sum(1, keepdim=True), value=-1)
            d_score.addmv_(taken.match.flatten(0, 1).T, d_energy.flatten())
            # The factor v is the same for every row and step, so it is applied to the sums.
            d_match = torch.ops.aten.sigmoid_backward(d_energy[:, :, None], taken.match, grad_input=taken.match)
            d_keys[rows].add_(d_match)
            torch.mul(d_match.sum(1), weights.score, out=d_projected[step, 3 * size :])
            carried = d_state.add_(_product(d_projected[step], weights.state))

        d_memory = (attentions.mT @ d_contexts, d_keys.mul_(weights.score), None)
        before = torch.cat([first, states_before(states, steps)])
        d_state_weight = _product(d_projected.T, before.to(weights.state.dtype))
        d_context_weight = _product(d_known.T, contexts.to(weights.context.dtype))
        d_weights = StepWeights(d_state_weight, d_projected.sum(0), d_context_weight, d_score)
        return None, d_known, carried, *d_memory, *d_weights
