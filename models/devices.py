"""Where torch computes, and with which random numbers."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import torch

from fangji.plumbing.errors import UserError


def pick_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise UserError(
            'device is "cuda", but torch finds no CUDA device: install a CUDA build of torch, or use "auto".'
        )
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16, which needs no loss scaling, on GPUs that have it."""
    helps = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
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
