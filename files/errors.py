"""The one exception that reaches a user without a traceback."""


class UserError(Exception):
    """A mistake that the user can mend: one sentence that names the file, the row and the cure."""
