"""Records from a file of rows: CSV, TSV, xlsx, JSON or JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fangji.plumbing.documents import read_text
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import header_key, read_grid, read_table
from fangji.tasks.sources.labels import Labels
from fangji.tasks.sources.locations import SourceFile
from fangji.tasks.sources.options import Shift, SourceOptions
from fangji.tasks.sources.records import Record, Reject

_URL_HEADERS = ("url", "网址", "網址", "链接", "連結")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


@dataclass
class _Row:
    number: int  # as an editor shows it
    cells: dict[str, str] = field(default_factory=dict)
    fault: str = ""  # why it gives no record
    raw: str = ""


def read_rows(found: SourceFile, source: SourceOptions) -> Iterator[Record | Reject]:
    """One record or one reject for each row that is not blank."""
    labels = Labels(source.labels)
    rows = _rows(found.file, source, labels)
    header = list(dict.fromkeys(label for row in rows for label in row.cells))
    if rows:
        _check_header(found.file, source, labels, header)
    for shift in source.corrections.shift:
        _undo_shift(found.file, rows, shift, header)
    wanted = [label for label in header if labels.field_of(label)]
    url_header = next((label for label in header if header_key(label) in _URL_HEADERS), "")
    for position, row in enumerate(rows):
        url = row.cells.get(url_header, "")
        if not url.startswith(("http://", "https://")):
            url = f"{found.url}#row={row.number}"
        if row.fault:
            yield Reject(url, row.fault, row.raw)
        elif entry := labels.entry((label, row.cells.get(label, "")) for label in wanted):
            yield Record(url, found.path, position, entry)
        else:
            yield Reject(url, "no_prescription", _as_json(row.cells))


def _rows(file: Path, source: SourceOptions, labels: Labels) -> list[_Row]:
    encoding = source.encoding or "utf-8"
    if file.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        values = _json_values(file, read_text(file, encoding), labels)
        return [_json_row(number, value, labels) for number, value in values]
    if not source.is_headerless:
        known = [*labels.known, *(column for shift in source.corrections.shift for column in shift.columns)]
        return [_Row(row.number, row.cells) for row in read_table(file, known, encoding, source.sheet).rows]
    grid = read_grid(file, (), encoding, source.sheet)
    rows = [_Row(number, _numbered(cells)) for number, cells in enumerate(grid, 1) if any(cells)]
    usual = Labels({})
    for row in rows:
        if sum(usual.field_of(cell) is not None for cell in row.cells.values()) > 1:
            row.fault, row.raw = "header_row", _as_json(row.cells)
    return rows


def _numbered(cells: list[str]) -> dict[str, str]:
    return {str(column): cell for column, cell in enumerate(cells, 1)}


def _json_values(file: Path, text: str, labels: Labels) -> Iterator[tuple[int, object]]:
    """Each row's value, whichever of JSON and JSON Lines the suffix claims. A line that is not JSON comes as text."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if file.suffix.lower() == ".json" and text.strip() and error.msg != "Extra data":
            raise UserError(f"{file}, line {error.lineno}, is not valid JSON: {error.msg.lower()}.") from None
    except (ValueError, RecursionError):
        raise UserError(f"{file} has a value too deep or too long: save it as a list of flat objects.") from None
    else:
        yield from enumerate(_listed(file, document, labels), 1)
        return
    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                yield number, line


def _listed(file: Path, document: object, labels: Labels) -> list[object]:
    """The rows of a list, of an object that wraps one list or holds them by key, or of a lone object."""
    if not isinstance(document, dict) or "indication" in map(labels.field_of, document):
        return document if isinstance(document, list) else [document]
    lists = {
        key: rows for key, rows in document.items() if rows and isinstance(rows, list) and isinstance(rows[0], dict)
    }
    if len(lists) > 1:
        raise UserError(f"{file} has several lists of objects ({', '.join(lists)}): keep the prescriptions alone.")
    if lists:
        return next(iter(lists.values()))
    return list(document.values()) if all(isinstance(row, dict) for row in document.values()) else [document]


def _json_row(number: int, value: object, labels: Labels) -> _Row:
    if isinstance(value, list) and any(label.isdecimal() for label in labels.known):
        value = {str(column): cell for column, cell in enumerate(value, 1)}
    if not isinstance(value, dict):
        return _Row(number, fault="not_a_json_object", raw=_as_json(value))
    row = _Row(number)
    for label, cell in value.items():
        parts = cell if isinstance(cell, list) else [cell]
        text = "，".join(str(part).strip() for part in parts if part is not None and part == part)  # NaN is no text
        row.cells[label] = _HALF_CHARACTER.sub("\ufffd", text)
        if labels.field_of(label) and any(isinstance(part, dict | list) for part in parts):
            row.fault, row.raw = "nested_value", _as_json(value)
    return row


def _check_header(file: Path, source: SourceOptions, labels: Labels, header: list[str]) -> None:
    keys = set(map(header_key, header))
    shown = ", ".join(label[:20] for label in header[:12]) or "none"
    for label in (label for own in source.labels.values() for label in own):
        # JSON leaves out the keys of empty values, so one file of many may lack a minor one.
        is_minor = labels.field_of(label) not in ("composition", "indication") and "json" in file.suffix.lower()
        if header_key(label) not in keys and not is_minor:
            raise UserError(
                f"{file} has no column {label} (it has {shown}): correct `columns` of source {source.name}."
            )
    fields = set(map(labels.field_of, header))
    for needed, usual in (({"composition"}, "组成"), ({"indication", "effect"}, "主治")):
        if not fields & needed:
            raise UserError(
                f"{file} has no {max(needed)} column (it has {shown}): call it {usual}, or name it in source "
                f'{source.name} with columns = {{ {max(needed)} = "its header, or its number" }}.'
            )


def _undo_shift(file: Path, rows: list[_Row], shift: Shift, header: list[str]) -> None:
    """Move the values back. A row that is left without its own is rejected, with the values that no row owns."""
    spellings = {header_key(label): label for label in header}
    if missing := [column for column in shift.columns if header_key(column) not in spellings]:
        raise UserError(f"{file} has no column {missing[0]} to shift: correct the source's `corrections`.")
    if shift.from_row > len(rows):
        raise UserError(f"{file} has {len(rows)} data rows, fewer than from_row: correct the source's `corrections`.")
    columns = [spellings[header_key(column)] for column in shift.columns]
    moved = rows[shift.from_row - 1 :]
    values = [{column: row.cells.pop(column, "") for column in columns} for row in moved]
    for index, row in enumerate(moved):
        if 0 <= index + shift.by < len(moved):
            row.cells.update(values[index + shift.by])
        else:
            row.fault = "lost_in_shift"
            row.raw = _as_json({"row": row.cells, "left_over": values[(index + shift.by) % len(moved)]})


def _as_json(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return _HALF_CHARACTER.sub("\ufffd", text)
