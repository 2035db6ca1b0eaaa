"""A study's folder: the page, each figure, a workbook of every table, and the methods paragraph."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from fangji.plumbing.atomic import replacing
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import LANGUAGES, Message, translate
from fangji.plumbing.workbooks import write_workbook
from fangji.tools.select.selection import FIELDS
from fangji.tools.study.analysis import Study
from fangji.tools.study.page import SECTIONS, Presentation, present
from fangji.tools.study.tables import Number

PAGE, WORKBOOK, METHODS, SUMMARY = "study.html", "study.xlsx", "methods.txt", "study.json"


def write_study(study: Study, folder: Path | str, language: str = "en") -> Path:
    """Gives the page."""
    if language not in LANGUAGES:
        raise UserError(f"A study cannot be written in {language}: choose {' or '.join(LANGUAGES)}.")
    return write_presentation(present(study, language), Path(folder))


def write_presentation(shown: Presentation, folder: Path) -> Path:
    texts = {
        PAGE: shown.page(),
        METHODS: shown.methods + "\n",
        SUMMARY: json.dumps(shown.study.to_json(), ensure_ascii=False),
        **{f"{name}.svg": figure.svg for name, figure in shown.figures.items()},
    }
    for name, text in texts.items():
        with replacing(folder / name) as partial_file:
            partial_file.write_text(text, encoding="utf-8")
    for name in {name for _, figures, _ in SECTIONS for name in figures} - shown.figures.keys():
        (folder / f"{name}.svg").unlink(missing_ok=True)  # or an earlier study's would pass for this one's
    say = partial(_value, shown.language)
    sheets = {table.title: [table.header, *table.rows] for table in shown.tables.values()}
    listed = {
        **sheets,
        Message("Selected prescriptions"): _prescriptions(shown.study),
        Message("Methods"): [[shown.methods]],
    }
    write_workbook(
        folder / WORKBOOK,
        {translate(shown.language, title): ([*map(say, cells)] for cells in rows) for title, rows in listed.items()},
    )
    return folder / PAGE


def _value(language: str, cell: object) -> object:
    if isinstance(cell, Number):
        return cell.value
    return translate(language, cell) if isinstance(cell, Message) else cell


def _prescriptions(study: Study) -> Iterator[Sequence[object]]:
    """Enough to count again. No text is copied, since a source may forbid that, and a clinic's tells of patients."""
    collection, rows = study.sample.collection, study.sample.rows
    yield ["id", *(FIELDS[name] for name in ("formula", "book", "dynasty", "source")), Message("Members")]
    matrix = collection.matrix[rows]
    for at, row in enumerate(
        collection.rows.select(["id", "name", "origin", "dynasty", "source"]).take(rows).to_pylist()
    ):
        herbs = matrix.indices[matrix.indptr[at] : matrix.indptr[at + 1]]
        yield [*row.values(), "、".join(collection.herbs[column] for column in herbs)]
