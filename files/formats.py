"""The version that every stored format carries."""

from pathlib import Path

from fangji.files.errors import UserError


def check_format(found: int, supported: int, where: Path | str) -> None:
    if found > supported:
        raise UserError(f"{where} has format {found}, but this release reads up to format {supported}: upgrade fangji.")
