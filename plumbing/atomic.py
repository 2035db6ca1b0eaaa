"""Writes that a reader sees whole or not at all, whenever the writer is killed."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_PREFIX = ".partial-"
COPY_OF = ".copy-of"  # in a folder that stands in for a link


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}-{path.name}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:  # Windows syncs no descriptor that is only read
        os.fsync(file.fileno())


def _flush_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network drives cannot, and order their renames themselves
        descriptor = os.open(folder, os.O_RDONLY)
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
        _flush_folder(path.parent)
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
            (_flush_folder if path.is_dir() else _flush)(path)
        try:
            partial.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
        _flush_folder(folder.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def discard(path: Path) -> None:
    """A folder is renamed first, so that a kill leaves no half of it under its own name."""
    if path.is_symlink() or path.is_file():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path.rename(_beside(path)))


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def switch_link(link: Path, target: Path) -> None:
    """Point `link` at `target`, relatively, so that the workspace can be moved. Where links are refused, copy."""
    relative = Path(os.path.relpath(target, link.parent))
    if link.is_symlink() and link.resolve() == target.resolve():
        return
    stamp = f"{relative.as_posix()} {max(path.stat().st_mtime_ns for path in (target, *target.iterdir()))}"
    if (link / COPY_OF).is_file() and (link / COPY_OF).read_bytes() == stamp.encode():
        return
    partial = _beside(link)
    try:
        partial.symlink_to(relative, target_is_directory=True)
    except OSError:
        shutil.copytree(target, partial)
        (partial / COPY_OF).write_bytes(stamp.encode())
    try:
        partial.replace(link)
    except OSError:  # a folder is in the way, as a copy or a zip leaves it
        discard(link)
        partial.rename(link)
