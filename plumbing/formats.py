"""The version that every stored format carries."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from fangji.plumbing.atomic import replacing
from fangji.plumbing.errors import UserError

Stored = TypeVar("Stored", bound=BaseModel)


def check_format(found: int, supported: int, where: Path | str) -> None:
    if found > supported:
        raise UserError(f"{where} has format {found}, but this release reads up to format {supported}: upgrade fangji.")


def read_stored(path: Path, model: type[Stored], supported: int) -> Stored:
    """A JSON record with a `format` key, which is checked before any other."""
    stored = json.loads(path.read_bytes())
    check_format(stored["format"], supported, path)
    return model.model_validate(stored)


def write_stored(path: Path, record: BaseModel) -> None:
    with replacing(path) as partial:
        partial.write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")
