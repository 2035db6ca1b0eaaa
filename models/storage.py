"""A saved model: `model.json` and `weights.safetensors`. Reading them runs no code."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel

from fangji.plumbing.atomic import replacing
from fangji.plumbing.formats import read_stored

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 3
RECORD = "model.json"
WEIGHTS = "weights.safetensors"


class SavedModel(BaseModel):
    """Subclasses add a model's options, vocabularies and choices."""

    format: int = FORMAT


Record = TypeVar("Record", bound=SavedModel)


def save_record(folder: Path, record: SavedModel) -> None:
    with replacing(folder / RECORD) as partial:
        partial.write_text(record.model_dump_json(), encoding="utf-8")


def load_record(folder: Path, kind: type[Record]) -> Record:
    return read_stored(folder / RECORD, kind, FORMAT)


def save_tensors(path: Path, tensors: Mapping[str, "Tensor"], metadata: dict[str, str] | None = None) -> None:
    from safetensors.torch import save  # models without weights never pay for torch

    with replacing(path) as partial:
        partial.write_bytes(save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, metadata))


def load_tensors(path: Path) -> dict[str, "Tensor"]:
    from safetensors.torch import load

    return load(path.read_bytes())
