"""What a visitor is told of a failure, and what the log gets of it."""

import logging
import traceback

from fangji.plumbing.errors import mendable
from fangji.plumbing.messages import Message


def sentence_for(error: Exception) -> str:
    if message := mendable(error):
        return message
    # An exception's own message may quote what the user typed, so only its kind and place are logged.
    logging.getLogger("fangji.web").error(
        "%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return Message("Something went wrong in fangji. Try again; if it stays, report the server's log.")
