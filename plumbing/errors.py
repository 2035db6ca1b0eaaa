"""The failures that reach a user as a sentence, and not as a traceback."""

import errno
import sqlite3


class UserError(Exception):
    """A mistake that the user can mend: one sentence that names the file, the row and the cure."""


def mendable(error: BaseException) -> str | None:
    """What to tell the user, if the failure is theirs to mend and no fault of the program."""
    if isinstance(error, UserError):
        return str(error)
    if (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)) or (
        isinstance(error, sqlite3.Error) and getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    ):
        return "The disk is full. Nothing stored was lost: free some space (`fangji prune` helps) and run again."
    if isinstance(error, PermissionError | NotADirectoryError | IsADirectoryError | FileExistsError):
        return f"{error.filename} cannot be used ({error.strerror}): check the path and its permissions."
    return None


def describe(error: BaseException) -> str:
    return mendable(error) or f"{type(error).__name__}: {error}."
