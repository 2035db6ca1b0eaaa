"""Where torch computes, and with which random numbers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from typing import Any

import numpy as np
import torch

from fangji.plumbing.errors import UserError

Forward = Callable[..., torch.Tensor]


def pick_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError(
            'device is "cuda", but torch finds no CUDA device: install a CUDA build of torch, or use "auto".'
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device, on_cpu: bool = False) -> AbstractContextManager[object]:
    """bfloat16, which needs no loss scaling, where the hardware has it. On a CPU it helps only large products."""
    if device.type == "cuda":
        helps = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        helps = on_cpu and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, dtype=torch.bfloat16, enabled=helps)


@contextmanager
def seeded(*seeds: int) -> Iterator[np.random.Generator]:
    """Inside, torch's random numbers and those of the generator follow from `seeds` alone."""
    generator = np.random.default_rng([seed % 2**64 for seed in seeds])
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(int(generator.integers(2**63)))
        yield generator


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """The fading gradients of rare tokens become denormal numbers, on which a CPU is slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def without_autocast(on_cpu: torch.dtype) -> Callable[[Forward], Forward]:
    """For a step-by-step function with its own gradient. Under autocast it gets its tensors in one type: `on_cpu`,
    or float32 on a GPU, whose time goes into starting products and not into doing them."""

    def decorate(forward: Forward) -> Forward:
        @wraps(forward)
        def cast(ctx: Any, *arguments: Any) -> torch.Tensor:
            device = next(value.device.type for value in arguments if isinstance(value, torch.Tensor))
            ctx.is_autocast_on_cpu = device == "cpu" and torch.is_autocast_enabled(device)
            if not torch.is_autocast_enabled(device):
                return forward(ctx, *arguments)
            kind = on_cpu if device == "cpu" else torch.float32
            with torch.autocast(device, enabled=False):
                return forward(
                    ctx, *(v.to(kind) if torch.is_tensor(v) and v.is_floating_point() else v for v in arguments)
                )

        return cast

    return decorate
