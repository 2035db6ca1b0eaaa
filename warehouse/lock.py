"""One writer at a time in a workspace. The system frees the lock when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from fangji.plumbing.errors import UserError
from fangji.warehouse.workspace import Workspace


@contextmanager
def exclusive(workspace: Workspace, wait: bool = False) -> Iterator[None]:
    """Hold the workspace. A thread that already holds it may ask again."""
    lock = FileLock(workspace.root / ".lock", is_singleton=True)
    try:
        lock.acquire(blocking=wait, poll_interval=1)
    except Timeout:
        raise UserError(f"Another run is at work in {workspace.root}: try again when it has ended.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def first_in_line(workspace: Workspace, part: str) -> Iterator[bool]:
    """Whether no other run of this part is at work or waiting."""
    lock = FileLock(workspace.root / f".{part}.lock")
    with suppress(Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()
