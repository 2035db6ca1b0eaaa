"""A study of a selection, the prescriptions behind each of its numbers, and its downloads."""

import shutil
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Response
from pydantic import BeforeValidator, Field

from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.messages import Message, translate
from fangji.tasks.audit.summary import audit_version
from fangji.tools.browse import search
from fangji.tools.export.rows import choose_rows
from fangji.tools.export.workbook import WORKBOOK, write_rows_workbook
from fangji.tools.select.collection import open_collection
from fangji.tools.select.selection import Selection
from fangji.tools.study.options import StudyOptions
from fangji.warehouse.versions import Version, current_version, has_current, open_version, read_version
from fangji.web.pages.corpus import selection_form
from fangji.web.visit import Visit, Visiting

if TYPE_CHECKING:
    from fangji.tools.study.page import Presentation

routes = APIRouter(prefix="/study")

_BLANK = BeforeValidator(lambda value: None if value == "" else value)


class StudyQuery(search.Query):
    support: Annotated[Annotated[float, Field(gt=0, le=1)] | None, _BLANK] = None
    confidence: Annotated[Annotated[float, Field(ge=0, le=1)] | None, _BLANK] = None
    version: str = ""  # that a page was made from, so that its numbers outlast a rebuild
    cell: str = Field("steps.0.1", pattern=r"^[a-z]+\.[0-9]{1,7}\.[0-9]{1,3}$")

    def thresholds(self) -> dict[str, float]:
        return self.model_dump(include={"support", "confidence"}, exclude_none=True)


Asked = Annotated[StudyQuery, Form()]


@routes.get("")
def linked(visit: Visiting, query: Annotated[StudyQuery, Query()]) -> Response:
    query = query.without_symptoms()
    return _page(visit, query, run=bool(query.selection().conditions()))


@routes.post("")
def results(visit: Visiting, query: Asked) -> Response:
    return _page(visit, query, run=True)


@routes.post("/prescriptions")
def behind(visit: Visiting, query: Asked) -> Response:
    version = _version(visit, query)
    shown, (key, row, column) = _study(visit, version, query), query.cell.split(".")
    try:
        cells = (table := shown.tables[key]).rows[int(row)]
        number = cells[int(column)]
    except LookupError:
        number = ""
    if isinstance(number, str):
        raise HTTPException(HTTPStatus.NOT_FOUND, Message("The study has no such number: run it again."))
    labels = [translate(visit.language, cell) for cell in cells[:2] if isinstance(cell, str)]
    return visit.page(
        "study/prescriptions.html",
        hits=search.list_rows(shown.study.sample.collection, number.behind(), query.page),
        table=table,
        labels=labels,
        subject=" · ".join([*labels, f"{translate(visit.language, table.header[int(column)])} {number}"]),
        marks=[found.words for found in shown.study.selected.wordings if found.counted],
        thresholds=query.thresholds(),
        **selection_form(visit, version, query),
    )


@routes.post("/download")
def download(visit: Visiting, query: Asked) -> Response:
    from fangji.tools.study.output import write_presentation

    with TemporaryDirectory() as scratch:
        write_presentation(_study(visit, _version(visit, query), query), folder := Path(scratch, "study"))
        return _attachment(Path(shutil.make_archive(str(folder), "zip", folder)))


@routes.post("/export")
def export(visit: Visiting, query: Asked) -> Response:
    chosen = choose_rows(visit.workspace, _version(visit, query), query.selection())
    with TemporaryDirectory() as scratch:
        write_rows_workbook(chosen, Path(scratch))
        return _attachment(Path(scratch, WORKBOOK))


@routes.get("/study.css")
def style() -> Response:
    from fangji.tools.study.page import TEMPLATES

    return Response((TEMPLATES / "study.css").read_bytes(), media_type="text/css")


def _page(visit: Visit, query: StudyQuery, run: bool) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    version = _version(visit, query)
    return visit.page(
        "study/page.html",
        shown=_study(visit, version, query) if run else None,
        thresholds=query.thresholds(),
        defaults=StudyOptions(),
        **selection_form(visit, version, query),
    )


def _version(visit: Visit, query: StudyQuery) -> Version:
    return open_version(visit.workspace, query.version) if query.version else current_version(visit.workspace)


def _study(visit: Visit, version: Version, query: StudyQuery) -> "Presentation":
    options, rulebook = StudyOptions.model_validate(query.thresholds()), open_rulebook(visit.workspace.rules)
    audit = audit_version(visit.workspace, version).sentences()
    return _presented(version.folder, query.selection(), options, rulebook, audit, visit.language)


@lru_cache(maxsize=4)
def _presented(
    folder: Path,
    selection: Selection,
    options: StudyOptions,
    rulebook: Rulebook,
    audit: tuple[Message, ...],
    language: str,
) -> "Presentation":
    # The libraries for mining and drawing take seconds to load, and the other pages should not wait for them.
    from fangji.tools.study.analysis import analyse
    from fangji.tools.study.page import present

    return present(analyse(open_collection(read_version(folder)), selection, options, rulebook, audit), language)


def _attachment(path: Path) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
    return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")
