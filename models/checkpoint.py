"""All that a training run has learned so far, in one file that is replaced atomically."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from pydantic import BaseModel
from safetensors import safe_open
from torch import Tensor, nn

from fangji.models.base import Epoch
from fangji.models.storage import load_tensors, save_tensors
from fangji.plumbing.formats import check_format

FORMAT = 1
Weights = dict[str, Tensor]


class TrainingHistory(BaseModel):
    format: int = FORMAT
    curve: list[Epoch] = []
    steps: list[int] = []  # updates made by the end of each epoch


def copy_weights(network: nn.Module) -> Weights:
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}


@dataclass
class TrainingState:
    network: nn.Module
    optimizer: torch.optim.Optimizer
    best: Weights = field(default_factory=dict)  # of the epoch with the highest dev F1
    average: Weights = field(default_factory=dict)  # empty unless weights are averaged
    history: TrainingHistory = field(default_factory=TrainingHistory)

    def save(self, path: Path) -> None:
        parts = {"network": self.network.state_dict(), "best": self.best, "average": self.average}
        parts |= {f"optimizer{index}": moments for index, moments in self.optimizer.state_dict()["state"].items()}
        tensors = {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}
        save_tensors(path, tensors, {"format": str(FORMAT), "history": self.history.model_dump_json()})

    def restore(self, path: Path, device: torch.device) -> None:
        with safe_open(path, "pt") as stored:
            metadata = stored.metadata()
        check_format(int(metadata["format"]), FORMAT, path)
        self.history = TrainingHistory.model_validate_json(metadata["history"])
        parts: dict[str, Weights] = {}
        for key, tensor in load_tensors(path).items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor.to(device, copy=True)
        self.network.load_state_dict(parts.pop("network"))
        self.best, self.average = parts.pop("best"), parts.pop("average", {})
        moments = {int(part.removeprefix("optimizer")): named for part, named in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
