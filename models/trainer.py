"""The one training loop of every torch model: seeded, stopped early on dev F1, and resumable."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from fangji.models.base import Epoch, FitContext, FitSummary, StopReason
from fangji.models.checkpoint import TrainingHistory, TrainingState, copy_weights
from fangji.models.devices import denormals_flushed, mixed_precision, pick_device, seeded
from fangji.plumbing.errors import UserError

Batch = TypeVar("Batch")
AVERAGE_UPDATES = 32  # per epoch: more would cost time and change nothing


@dataclass(frozen=True)
class Schedule:
    learning_rate: float = 1e-3
    decay: float = 1.0  # the rate is multiplied by this after each epoch
    weight_decay: float = 0.0  # decoupled, as in AdamW
    clip_norm: float | None = None
    average_epochs: float = 0.0  # judge and keep a moving average of the weights over about this many epochs
    max_epochs: int = 50
    patience: int = 2  # stop after this many epochs without a gain ...
    patience_steps: int = 0  # ... that hold at least this many updates: a tiny corpus has tiny epochs
    bfloat16_on_cpu: bool = False
    min_gain: float = 0.0  # a smaller rise of dev F1 is kept, but does not renew the patience


def train(
    network: nn.Module,
    *,
    batches: Callable[[np.random.Generator], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    dev_f1: Callable[[], float],
    schedule: Schedule,
    context: FitContext,
    name: str = "network",
) -> FitSummary:
    """Train `network` on the context's device, and leave it in eval mode with the weights of its best epoch.

    `batches` plans one epoch. Each epoch's random numbers follow from the seed and its number alone, so a run that
    goes on from its checkpoint equals an unbroken one. `name` tells the networks of one model apart.
    """
    device = pick_device(context.device)
    network.to(device)
    state = TrainingState(network, make_optimizer(network, schedule))
    checkpoint = context.checkpoints / f"{name}.safetensors"
    if checkpoint.exists():
        state.restore(checkpoint, device)
    elif schedule.average_epochs:
        state.average = copy_weights(network)
    history = state.history
    began = time.monotonic() - (history.curve[-1].seconds if history.curve else 0.0)
    budget = math.inf if context.budget_seconds is None else context.budget_seconds

    while not (stopped := _stop_reason(history, schedule, budget)):
        number = len(history.curve) + 1
        steps_before = history.steps[-1] if history.steps else 0
        network.train()
        with seeded(context.seed, number) as generator, denormals_flushed():
            planned = batches(generator)
            if not len(planned):
                raise UserError("There is nothing to train on: the training split is empty.")
            for group in state.optimizer.param_groups:
                group["lr"] = schedule.learning_rate * schedule.decay ** (steps_before / len(planned))
            stride = math.ceil(len(planned) / AVERAGE_UPDATES)
            losses = []
            for done, batch in enumerate(planned, 1):
                with mixed_precision(device, schedule.bfloat16_on_cpu):
                    batch_loss = loss(batch)
                losses.append(take_step(state.optimizer, batch_loss, schedule.clip_norm))
                out_of_time = time.monotonic() - began >= budget
                if state.average and (done % stride == 0 or out_of_time):
                    # At first the window is a part of the run so far, lest the random start weigh in.
                    window = min(schedule.average_epochs * len(planned), (steps_before + done) / 4)
                    _update_average(state, min(1.0, stride / window))
                context.on_progress(f"epoch {number}", done, len(planned))
                if out_of_time:
                    break
            mean_loss = float(torch.stack(losses).mean())
            if not math.isfinite(mean_loss):
                raise UserError(f"Training diverged in epoch {number}: lower the model's learning_rate.")
            score = _judge(state, dev_f1)
        history.curve.append(Epoch(number, time.monotonic() - began, mean_loss, score))
        history.steps.append(steps_before + len(losses))
        state.save(checkpoint)

    network.load_state_dict(state.best)
    network.eval()
    return FitSummary(stopped, tuple(history.curve))


def make_optimizer(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    return torch.optim.AdamW(
        network.parameters(), lr=schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )


def take_step(optimizer: torch.optim.Optimizer, loss: Tensor, clip_norm: float | None = None) -> Tensor:
    torch.autograd.backward(loss)
    if clip_norm is not None:
        nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], clip_norm, foreach=True)
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


def _update_average(state: TrainingState, share: float) -> None:
    for name, tensor in state.network.state_dict().items():
        if tensor.is_floating_point():
            state.average[name].lerp_(tensor, share)
        else:
            state.average[name].copy_(tensor)


@torch.no_grad()
def _judge(state: TrainingState, dev_f1: Callable[[], float]) -> float:
    """The dev F1 of the weights that this epoch offers, which are kept if none were better."""
    live = copy_weights(state.network)
    state.network.load_state_dict(state.average or live)
    state.network.eval()
    score = dev_f1()
    if all(score >= epoch.dev_f1 for epoch in state.history.curve):
        state.best = copy_weights(state.network)
    state.network.load_state_dict(live)
    return score


def _stop_reason(history: TrainingHistory, schedule: Schedule, budget: float) -> StopReason | None:
    curve = history.curve
    if not curve:
        return None
    if curve[-1].seconds >= budget:
        return "time budget"
    last_gain = 0
    for index, epoch in enumerate(curve):
        if epoch.dev_f1 > curve[last_gain].dev_f1 + schedule.min_gain:
            last_gain = index
    idle_epochs, idle_steps = len(curve) - 1 - last_gain, history.steps[-1] - history.steps[last_gain]
    if idle_epochs >= schedule.patience and idle_steps >= schedule.patience_steps:
        return "early stop"
    return "max epochs" if len(curve) >= schedule.max_epochs else None
