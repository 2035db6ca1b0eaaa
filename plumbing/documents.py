"""Text files, and TOML documents checked against a pydantic model."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

Document = TypeVar("Document", bound=BaseModel)

_ANY_MESS = 100.0
# A spreadsheet that saves such a line adds separators to it.
_CONFLICT_MARK = re.compile(r"^(?:(?:<{7}|>{7}|\|{7}) [^\s|]|(?:<{7}|>{7}|={7})[,;\t ]*\r?$)", re.MULTILINE)


class Decoded(NamedTuple):
    text: str
    encoding: str


def read_text(path: Path, encoding: str | None = "utf-8") -> str:
    return decode_file(path, encoding).text


def decode_file(path: Path, encoding: str | None) -> Decoded:
    """With no `encoding`, in whichever of those that Chinese Excel writes."""
    try:
        data = path.read_bytes()
        encoding = encoding or _likeliest_encoding(path, data)
        return Decoded(data.decode(encoding).removeprefix("\ufeff"), encoding)
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror}): check the path.") from None
    except LookupError:
        raise UserError(f"{path}: there is no encoding called {encoding!r}; try utf-8, gb18030 or big5.") from None
    except UnicodeDecodeError as error:
        raise UserError(
            Message(
                "{file}, line {line}, is not {encoding} text: save it as UTF-8 (in Excel: Save As, “CSV UTF-8”).",
                file=path,
                line=error.object.count(b"\n", 0, error.start) + 1,
                encoding=encoding,
            )
        ) from None


def _likeliest_encoding(path: Path, data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library takes many symbols for a sign of a wrong encoding, but a table of marks has them rightly.
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030", "cp950"], threshold=_ANY_MESS)
    if (best := next((match for match in matches if match.encoding == "utf_8"), matches.best())) is None:
        raise UserError(
            Message(
                "{file} is not text in UTF-8, UTF-16, GBK or Big5: save it as “CSV UTF-8”, "
                "or name its `encoding` (--encoding).",
                file=path,
            )
        )
    return best.encoding.replace("_", "-")


def require_merged(path: Path, text: str) -> None:
    """Refuse a text that still has one of Git's conflict marks."""
    if mark := _CONFLICT_MARK.search(text):
        line = text.count("\n", 0, mark.start()) + 1
        raise UserError(
            f"{path}, line {line}, is a conflict mark ({mark[0][:7]}): keep the right lines, and delete the marks."
        )


def read_toml(path: Path, model: type[Document]) -> Document:
    text = read_text(path)
    require_merged(path, text)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}.") from None
    return validated(model, data, path)


def validated(model: type[Document], data: object, where: Path | str) -> Document:
    """`data` as a `model`, or one sentence on its first fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and is the better clue.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
        if fault["type"] == "extra_forbidden":
            raise UserError(f"{where}: unknown key {key}; check its spelling or remove it.") from None
        problem = fault["msg"].removeprefix("Value error, ").rstrip(".")
        raise UserError(f"{where}: {f'{key}: ' if key else ''}{problem}.") from None
