"""The version that every stored format carries."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from fangji.plumbing.atomic import replacing
from fangji.plumbing.errors import DamagedFileError, UserError

Stored = TypeVar("Stored", bound=BaseModel)


def check_format(found: int, supported: int, where: Path | str) -> None:
    if found > supported:
        raise UserError(f"{where} has format {found}, but this release reads up to format {supported}: upgrade fangji.")


def read_stored(path: Path, model: type[Stored], supported: int) -> Stored:
    """A JSON record with a `format` key, which is checked before any other."""
    try:
        stored = json.loads(path.read_bytes())
        check_format(stored["format"], supported, path)
        return model.model_validate(stored)
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        raise DamagedFileError.of(path) from None


def read_all_stored(paths: Iterable[Path], model: type[Stored], supported: int) -> dict[Path, Stored]:
    """Those that can be read: one damaged record must not hide the others. `fangji verify` names it."""
    found = {}
    for path in paths:
        with suppress(DamagedFileError):
            found[path] = read_stored(path, model, supported)
    return found


def write_stored(path: Path, record: BaseModel) -> None:
    with replacing(path) as partial:
        partial.write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")
