"""The rows of a JSON, JSON Lines or Parquet file, with nested herbs written out as a list would have them."""

import ast
import json
import re
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fangji.normalization_rules.records.cells import Cells, Kind
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.sources.labels import Labels
from fangji.tasks.sources.tables.doses import weighed
from fangji.tasks.sources.tables.table import HALF_CHARACTER, USUAL, FileRow, as_json

KEY = "(key)"  # the column of the keys by which an object holds its rows
Values = list[tuple[int, object]]  # each row's number, and its value


def parquet_values(file: Path) -> Values:
    try:
        return list(enumerate(pq.read_table(file).to_pylist(), 1))
    except (OSError, pa.ArrowException):
        raise UserError(f"{file} cannot be read as Parquet: check the path, or write it again.") from None


def json_values(file: Path, text: str, labels: Labels) -> dict[str, Values]:
    """Each list of rows by its key, in JSON or JSON Lines alike. A line that is not JSON comes as text."""
    try:
        lists = _lists_in(json.loads(text), labels)
    except json.JSONDecodeError as error:
        if file.suffix.lower() == ".json" and text.strip() and error.msg != "Extra data":
            raise UserError(
                Message(
                    "{file}, line {line}, is not valid JSON: {why}.",
                    file=file,
                    line=error.lineno,
                    why=error.msg.lower(),
                )
            ) from None
        lines = enumerate(re.split("\r\n?|\n", text), 1)
        return {"": [(number, _line_value(line)) for number, line in lines if line.strip()]}
    except (ValueError, RecursionError):
        raise UserError(f"{file} has a value too deep or too long: save it as a list of flat objects.") from None
    return {key: list(enumerate(rows, 1)) for key, rows in lists.items()}


def _line_value(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return line


def _lists_in(document: object, labels: Labels) -> dict[str, list[object]]:
    """The rows of a list, of an object that wraps lists or holds its rows by key, or of a lone object."""
    if not isinstance(document, dict) or "indication" in map(labels.field_of, document):
        return {"": document if isinstance(document, list) else [document]}
    inner = document.get("data") if isinstance(document.get("data"), dict) else None
    lists = {key: rows for key, rows in (inner or document).items() if _holds_rows(rows)}
    if lists:
        return lists
    if all(isinstance(row, dict) for row in document.values()):
        return {"": [{KEY: key, **row} for key, row in document.items()]}
    if not any(map(labels.field_of, document)):  # {"麻黄汤": ["麻黄", "桂枝"]}
        return {"": [{KEY: key, "(value)": value} for key, value in document.items()]}
    return {"": [document]}


def _holds_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict | list)


def json_row(number: int, value: object, labels: Labels, cells: Cells) -> FileRow:
    if not isinstance(value, dict):
        return FileRow(number, fault="not_a_json_object", raw=as_json(value))
    row = FileRow(number)
    for label, cell in value.items():
        field = labels.field_of(label)
        parts = cell if isinstance(cell, list) else [cell]
        if field in ("composition", None):
            parts = [_written(part, cells) for part in parts]
        elif isinstance(cell, dict):
            parts = list(cell.values())
        row.cells[label] = joined(parts)
        if field and any(isinstance(part, dict | list) for part in parts):
            row.fault, row.raw = "nested_value", as_json(cell)
    return row


def joined(parts: list[object]) -> str:
    text = "，".join(str(part).strip() for part in parts if part is not None and part == part)  # NaN is no text
    return HALF_CHARACTER.sub("\ufffd", text)


def unpacked(text: str, cells: Cells) -> str:
    """A list or a dictionary that pandas saved in one cell, as plain text: {'柴胡': 10, '黄芩': 9}."""
    if bare := re.fullmatch(r"\{([^{}'\"]+)\}", text):  # a set as R's arules and PostgreSQL write it: {柴胡,黄芩}
        return bare[1]
    if not (text.startswith(("['", '["', "[{", "[(", "[[", "{'", '{"')) and text.endswith(("]", "}"))):
        return text
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        value = _line_value(text)
    return joined([_written(part, cells) for part in (value if isinstance(value, list) else [value])])


def _written(item: object, cells: Cells) -> object:
    """{"name": "黄芪", "dose": "30g"}, {"黄芪": 30, "当归": 10} or ["黄芪", 30]. Anything else stays as it is."""
    if isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str) and _is_flat(item[1]):
        return weighed(item[0], joined([item[1]]))
    if not isinstance(item, dict):
        return item
    flat = {str(key): joined([value]) for key, value in item.items() if _is_flat(value)}
    if name := _name_in(flat, cells):
        parts = {cells.heads(key): (key, text) for key, text in reversed(flat.items())}
        key, dose = parts.get("dose") or parts.get("quantity") or ("", _first(flat, Kind.DOSE, cells))
        unit, processing = (parts.get(kind, ("", ""))[1] for kind in ("unit", "processing"))
        return weighed(name, dose, unit or cells.unit_in(key), processing)
    return "，".join(weighed(key, text) for key, text in flat.items()) if len(flat) == len(item) else item


def _is_flat(value: object) -> bool:
    return not isinstance(value, dict | list)


def _name_in(item: dict[str, str], cells: Cells) -> str:
    named = {USUAL.field_of(key): text for key, text in reversed(item.items()) if text}
    return named.get("composition") or named.get("name") or _first(item, Kind.HERB, cells) or _unknown(item, cells)


def _unknown(item: Mapping[str, str], cells: Cells) -> str:
    """A name that no rule resolves, under a key such as herb_name."""
    return next((text for key, text in item.items() if cells.heads(key) == "herb"), "")


def _first(item: Mapping[str, str], kind: Kind, cells: Cells) -> str:
    return next((text for text in item.values() if len(text) <= 30 and cells.read(text).kind is kind), "")
