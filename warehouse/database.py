"""SQLite files, for stores of many small things that are written a few at a time."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fangji.files.errors import UserError


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """With the rollback journal, not WAL, which fails on the network drives that clusters share."""
    try:
        with closing(sqlite3.connect(path, timeout=120)) as database:
            yield database
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, "No space left on device", str(path)) from None
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise UserError(f"{path} cannot be written ({error}): check the disk's space and permissions.") from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise UserError(f"{path} is damaged ({error}): restore it, or remove its folder and run again.") from None
        raise
