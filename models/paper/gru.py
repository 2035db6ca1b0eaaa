"""One step of a GRU and its gradient, in place. The gates are in torch's order: reset r, update z, candidate n.

    r, z = σ(x_rz + h_rz)        n = tanh(x_n + r·h_n)        h' = (1 − z)·n + z·h

`from_input` is x and `from_state` is h_rzn: the input and the state after their linear layers.
"""

import torch
from torch import Tensor


def gru_step(from_input: Tensor, from_state: Tensor, previous: Tensor, out: Tensor | None = None) -> Tensor:
    """The next state. `from_input` is overwritten with r, z and n, which the gradient needs."""
    size = previous.shape[-1]
    from_input[..., : 2 * size].add_(from_state[..., : 2 * size]).sigmoid_()
    reset, update, candidate = from_input.chunk(3, -1)
    candidate.addcmul_(reset, from_state[..., 2 * size :])
    candidate.mul_(2).sigmoid_().mul_(2).sub_(1)  # tanh, which on a CPU takes longer than these four
    return torch.lerp(candidate, previous, update, out=out)


def gru_step_gradient(d_state: Tensor, state: Tensor, gates: Tensor, from_state: Tensor, d_from_state: Tensor) -> None:
    """Undo `gru_step`, which gave `state` and left `gates` in its `from_input`.

    Fills `d_from_state`, overwrites `gates` with the gradient of `from_input`, and overwrites `d_state` with the
    part of the previous state's gradient that does not pass through `from_state`.
    """
    size = state.shape[-1]
    reset, update, candidate = gates.chunk(3, -1)
    d_reset, d_update, d_recalled = d_from_state.chunk(3, -1)
    d_candidate = torch.addcmul(d_state, d_state, update, value=-1)
    d_state.mul_(update)
    torch.sub(state, candidate, out=d_update).mul_(d_candidate)  # as z·(h − n) = h' − n
    torch.ops.aten.tanh_backward(d_candidate, candidate, grad_input=candidate)
    torch.mul(candidate, reset, out=d_recalled)
    torch.addcmul(d_recalled, d_recalled, reset, value=-1, out=d_reset).mul_(from_state[..., 2 * size :])
    gates[..., : 2 * size] = d_from_state[..., : 2 * size]
