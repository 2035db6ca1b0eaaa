"""Writes that a reader sees whole or not at all, whenever the writer is killed."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL_PREFIX = ".partial-"


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}-{path.name}")


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` when the block ends without an error."""
    partial = _beside(path)
    try:
        yield partial
        _flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def creating_folder(folder: Path) -> Iterator[Path]:
    """A temporary folder that becomes `folder`. If another writer got there first, theirs stays."""
    partial = _beside(folder)
    partial.mkdir()
    try:
        yield partial
        for path in partial.rglob("*"):
            _flush(path)
        try:
            partial.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def switch_link(link: Path, target: Path) -> None:
    """Point `link` at `target`, relatively, so that the workspace can be moved."""
    if link.is_symlink() and link.resolve() == target.resolve():
        return
    partial = _beside(link)
    partial.symlink_to(os.path.relpath(target, link.parent), target_is_directory=True)
    partial.replace(link)
