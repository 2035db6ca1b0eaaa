"""SQLite files, for stores of many small things that are written a few at a time."""

import errno
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fangji.plumbing.errors import UserError


class Database:
    """Changes count from `commit` on. It keeps the rollback journal, since WAL fails on network drives."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explained():
            self._connection = sqlite3.connect(path, timeout=120)

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    def run_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._explained():
            self._connection.executemany(statement, rows)

    def run_script(self, script: str) -> None:
        with self._explained():
            self._connection.executescript(script)

    def is_sound(self) -> bool:
        return self.run("PRAGMA quick_check") == [("ok",)]

    def commit(self) -> None:
        with self._explained():
            self._connection.commit()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_FULL:
                raise OSError(errno.ENOSPC, "No space left on device", str(self.path)) from None
            if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
                cure = "check the disk's free space and permissions"
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                cure = "it is damaged, so restore it, or move its folder away and run again"
            elif code == sqlite3.SQLITE_BUSY:
                cure = "close the other program that has it open"
            else:
                raise
            raise UserError(f"{self.path} cannot be used ({error}): {cure}.") from None
