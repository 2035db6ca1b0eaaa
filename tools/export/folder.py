"""An export's folder. A new export replaces an earlier one whole, so that no row stays behind by accident."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fangji.plumbing.atomic import PARTIAL_PREFIX, replacing
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import LANGUAGES
from fangji.tools.export.dataset import write_dataset
from fangji.tools.export.rows import Export, choose_rows
from fangji.tools.export.workbook import write_rows_workbook
from fangji.tools.select.selection import Selection
from fangji.tools.study.workspaces import as_workspace
from fangji.warehouse.versions import open_version
from fangji.warehouse.workspace import Workspace

FORMS = ("huggingface", "workbook")
CONTENTS = ".fangji-export.json"  # the files that an export wrote


def export_corpus(
    workspace: Workspace | Path | str,
    folder: Path | str,
    selection: Selection | None = None,
    *,
    form: str = "huggingface",
    clinics: Sequence[str] = (),
    version: str = "current",
    language: str = "en",
) -> Export:
    if form not in FORMS:
        raise UserError(f"There is no export as {form}: choose {' or '.join(FORMS)}.")
    if language not in LANGUAGES:
        raise UserError(f"An export cannot be written in {language}: choose {' or '.join(LANGUAGES)}.")
    if form != "workbook" and language != "en":
        raise UserError("A Hugging Face data set is always in English: give --language with --format workbook.")
    place, folder = as_workspace(workspace), Path(folder)
    earlier = _earlier_files(folder)
    export = choose_rows(place, open_version(place, version), selection or Selection(), clinics)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder) as scratch:
        if form == "workbook":
            write_rows_workbook(export, Path(scratch), language)
        else:
            write_dataset(export, Path(scratch))
        names = _files(Path(scratch))
        _list_contents(folder, names | earlier)  # first, so that the next export knows them all if this one is killed
        for name in earlier:
            (folder / name).unlink()
        for name in sorted(names, reverse=True):  # the card last
            (folder / name).parent.mkdir(exist_ok=True)
            Path(scratch, name).replace(folder / name)
    _list_contents(folder, names)
    return export


def _files(folder: Path) -> set[str]:
    """Without hidden ones, such as those of a data set's Git repository."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in found if not any(part.startswith(".") for part in path.parts)}


def _earlier_files(folder: Path) -> set[str]:
    listed = []
    with suppress(OSError, ValueError):
        listed = json.loads((folder / CONTENTS).read_bytes())
    if others := sorted((found := _files(folder)).difference(listed)):
        raise UserError(f"{folder} holds {others[0]}, which is no part of an export: name a new or an empty folder.")
    return found


def _list_contents(folder: Path, names: set[str]) -> None:
    with replacing(folder / CONTENTS) as partial:
        partial.write_text(json.dumps(sorted(names)), encoding="utf-8")
