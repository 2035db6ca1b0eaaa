"""An outside model's predictions: a file of ids and herbs, read so that no omission can raise its score."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from fangji.models.registry import MODELS
from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.rules import Rules
from fangji.plumbing.documents import read_text, validated
from fangji.plumbing.errors import DamagedFileError, UserError
from fangji.plumbing.tables import header_key, read_table
from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.references import References
from fangji.warehouse.parquet import read_parquet

COLUMNS = ("id", "herbs", "ranking")
LARGEST_FILE = 200 * 2**20
# A name, with any note in round brackets. The rest separates, so a list as pandas prints it will do.
_NAME = re.compile(r"""(?:[(（][^()（）]*[)）]|[^\s,，、;；|。\[\]'"“”‘’])+""")


class Answer(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    id: str
    herbs: list[str] | str | None
    ranking: list[str] | str | None = None


@dataclass(frozen=True)
class Outside:
    outputs: list[Outputs]
    notes: list[str]  # what the user should know about how the file was read


def read_outside(path: Path, name: str, version_id: str, references: Mapping[str, References], rules: Rules) -> Outside:
    if name in MODELS or not name.strip():
        raise UserError(f"An outside model cannot be called {name!r}: give it a name of its own with --name.")
    answers = _answers_by_id(path, version_id, {key for rows in references.values() for key in rows.ids})
    labels = {herb for rows in references.values() for herbs in (*rows.herbs, rows.frequency) for herb in herbs}
    unknown: Counter[str] = Counter()
    unscored: Counter[str] = Counter()

    meaning = cache(lambda written: ([written], []) if written in labels else _meaning(written, rules))

    def normalized(cell: list[str] | str | None) -> list[str]:
        herbs = []
        for written in _NAME.findall(cell) if isinstance(cell, str) else filter(None, cell or ()):
            known, unresolved = meaning(written)
            unknown.update(unresolved)
            if not known and not unresolved:
                unscored[written] += 1
            herbs += known + unresolved
        return herbs

    outputs, notes = [], []
    for split, rows in references.items():
        given = [answers.get(key) for key in rows.ids]
        if missing := given.count(None):
            fate = "so it is not scored" if missing == len(given) else "which count as empty answers"
            notes.append(f"{path.name} lacks {missing} of the {len(given)} rows of {split}, {fate}.")
        if missing < len(given):
            herbs = [normalized(answer.herbs) if answer else [] for answer in given]
            rankings = [
                normalized(answer.ranking) if answer and answer.ranking else row
                for answer, row in zip(given, herbs, strict=True)
            ]
            outputs.append(Outputs(name, None, split, "raw", herbs, rankings, [row is not None for row in given]))
    for names, fate in (
        (unknown, "that no rule knows count as wrong"),
        (unscored, "are doses or vehicles, and ignored"),
    ):
        if names:
            notes.append(f"{names.total()} names {fate}: {'、'.join(name for name, _ in names.most_common(10))}.")
    return Outside(outputs, notes)


def _meaning(written: str, rules: Rules) -> tuple[list[str], list[str]]:
    """The herbs and the unknown names in one word. Only a dose or a vehicle is neither."""
    composition = parse_composition(written, rules)
    if composition.ingredients:
        return list(composition.herbs), list(composition.unresolved)
    is_dose = any(item.dose for item in parse_composition(f"甘草{written}", rules).ingredients)
    return [], [] if is_dose else [written]


def _answers_by_id(path: Path, version_id: str, ids: Collection[str]) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    for place, row in _read_rows(path):
        where = f"{path}, {place}"
        if not isinstance(row, dict):
            raise UserError(f'{where}, is no prediction: write each as {{"id": "…", "herbs": ["…"]}}.')
        answer = validated(Answer, {header_key(key): value for key, value in row.items()}, where)
        if answer.id not in ids:
            raise UserError(
                f"{where}: {answer.id!r} is no id of the dev, test or textbook rows of version {version_id}; "
                "remove the row, or name the version that it was made for with --version."
            )
        if answer.id in answers:
            raise UserError(f"{where}: id {answer.id} comes a second time; keep one answer for each id.")
        answers[answer.id] = answer
    if not answers:
        raise UserError(f"{path} holds no predictions: give it a row for each id, with the columns id and herbs.")
    return answers


def _read_rows(path: Path) -> Iterator[tuple[str, object]]:
    if not path.is_file():
        raise UserError(f"{path} is no file: check the path.")
    if path.stat().st_size > LARGEST_FILE:
        raise UserError(f"{path} is larger than {LARGEST_FILE >> 20} MiB: keep only the columns id, herbs and ranking.")
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson"):
        yield from _read_json(path)
    elif suffix == ".parquet":
        try:
            rows = read_parquet(path).to_pylist()
        except (pa.ArrowException, DamagedFileError):
            raise UserError(f"{path} cannot be read as Parquet: write it again.") from None
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    else:
        table = read_table(path, COLUMNS)
        if table.header and not {"id", "herbs"} <= set(table.header):
            raise UserError(f"{path} needs the columns id and herbs, but has {', '.join(table.header)}: rename them.")
        yield from ((f"row {row.number}", row.cells) for row in table.rows)


def _read_json(path: Path) -> Iterator[tuple[str, object]]:
    text = read_text(path)
    lines_before = 0
    try:
        if text.lstrip().startswith("["):
            yield from ((f"item {number}", row) for number, row in enumerate(json.loads(text), 1))
            return
        for lines_before, line in enumerate(text.split("\n")):
            if line.strip():
                yield f"line {lines_before + 1}", json.loads(line)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{path}, line {lines_before + error.lineno}, is not valid JSON ({error.msg}): "
            "write one object on each line, or one array of objects."
        ) from None
