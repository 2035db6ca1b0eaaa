"""A study of a selection, the prescriptions behind each of its numbers, and its downloads."""

import shutil
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Response

from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message, translate
from fangji.tools.browse.search import list_rows
from fangji.tools.export.rows import choose_rows
from fangji.tools.export.workbook import WORKBOOK, write_rows_workbook
from fangji.tools.own.upload import ReadUpload
from fangji.tools.select.collection import Collection, open_collection
from fangji.tools.select.selection import Selection
from fangji.tools.study.options import StudyOptions
from fangji.tools.study.provenance import Provenance, provenance_of
from fangji.warehouse.versions import Version, has_current, open_version
from fangji.web import selection_form as form
from fangji.web.study_form import OTHERS, StudyQuery
from fangji.web.uploads import upload_terms
from fangji.web.visit import Visit, Visiting

if TYPE_CHECKING:
    from fangji.tools.study.page import Presentation

STUDIES_KEPT = 4  # of each collection, so that a click on a number need not run its study again

routes = APIRouter(prefix="/study")


Asked = Annotated[StudyQuery, Form()]
Linked = Annotated[StudyQuery, Query()]


@dataclass(frozen=True)
class Studied:
    """What a study is made from. The routes below know no more of it than this."""

    collection: Collection
    provenance: Provenance
    rulebook: Rulebook
    named_by: dict[str, str]  # the fields of a query that name it, which every later request of a page sends again


def _studied(visit: Visit, query: StudyQuery) -> Studied:
    if query.upload:
        read = read_upload(visit, query.upload)
        return Studied(read.collection, Provenance(), read.rulebook, {"upload": query.upload})
    version, rulebook = _version(visit, query), open_rulebook(visit.workspace.rules)
    return Studied(open_collection(version), provenance_of(visit.workspace, version), rulebook, {"version": version.id})


def read_upload(visit: Visit, key: str) -> ReadUpload:
    if read := visit.upload(key).read:
        return read
    raise UserError(Message("This table has not been read yet: open it under “Your own table”."))


def prepare(visit: Visit, key: str) -> None:
    """Run the study of a whole upload, so that its page opens at once."""
    query = StudyQuery.model_validate({"upload": key})
    _study(visit, _studied(visit, query), query)


@routes.get("")
def linked(visit: Visiting, query: Linked) -> Response:
    query = query.as_address()
    is_blank = not query.model_dump(exclude_defaults=True)
    return _page(visit, query, run=not is_blank and not query.partial)


@routes.post("")
def results(visit: Visiting, query: Asked) -> Response:
    return _page(visit, query, run=True)


@routes.get("/prescriptions")
def linked_behind(visit: Visiting, query: Linked) -> Response:
    return behind(visit, query.as_address())


@routes.post("/prescriptions")
def behind(visit: Visiting, query: Asked) -> Response:
    studied = _studied(visit, query)
    context = _context(visit, studied, query)
    if query.partial:
        return visit.page("study/prescriptions.html", hits=None, **context)
    shown, (key, row, column) = _study(visit, studied, query), query.cell.split(".")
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
        hits=list_rows(studied.collection, number.behind(), query.page),
        table=table,
        labels=labels,
        remark=number.remark,
        subject=" · ".join([*labels, f"{translate(visit.language, table.header[int(column)])} {number}"]),
        selected=shown.study.selected,
        **context,
    )


@routes.post("/download")
def download(visit: Visiting, query: Asked) -> Response:
    from fangji.tools.study.output import write_study

    with TemporaryDirectory() as scratch:
        shown = _study(visit, _studied(visit, query), query)
        write_study(shown.study, folder := Path(scratch, "study"), visit.language)
        return attachment(Path(shutil.make_archive(str(folder), "zip", folder)))


@routes.post("/export")
def export(visit: Visiting, query: Asked) -> Response:
    chosen = choose_rows(visit.workspace, _version(visit, query), query.selection())
    with TemporaryDirectory() as scratch:
        write_rows_workbook(chosen, Path(scratch), visit.language)
        return attachment(Path(scratch, WORKBOOK))


@routes.get("/study.css")
def style() -> Response:
    from fangji.tools.study.page import TEMPLATES

    return Response((TEMPLATES / "study.css").read_bytes(), media_type="text/css")


def _page(visit: Visit, query: StudyQuery, run: bool) -> Response:
    """A refused value comes back in its form, with all else that was chosen."""
    if not (query.upload or has_current(visit.workspace)):
        return visit.page("unbuilt.html", upload_terms=upload_terms(visit.workspace))
    studied = _studied(visit, query)
    context = _context(visit, studied, query)
    try:
        shown = _study(visit, studied, query) if run else None
    except UserError as error:
        return visit.page("study/page.html", HTTPStatus.BAD_REQUEST, shown=None, refusal=str(error), **context)
    return visit.page("study/page.html", shown=shown, refusal="", **context)


def _context(visit: Visit, studied: Studied, query: StudyQuery) -> dict[str, object]:
    context = form.selection_form(query, studied.collection, visit.language)
    return context | {
        "named_by": studied.named_by,
        "defaults": StudyOptions(),
        "OTHERS": OTHERS,
        "upload_terms": upload_terms(visit.workspace),
    }


def _version(visit: Visit, query: StudyQuery) -> Version:
    return open_version(visit.workspace, query.version or "current")


def _study(visit: Visit, studied: Studied, query: StudyQuery) -> "Presentation":
    presented = studied.collection.remembering(_presented, STUDIES_KEPT)
    return presented(query.selection(), query.options(), studied.rulebook, studied.provenance, visit.language)


def _presented(
    collection: Collection,
    selection: Selection,
    options: StudyOptions,
    rulebook: Rulebook,
    provenance: Provenance,
    language: str,
) -> "Presentation":
    # The libraries for mining and drawing take seconds to load, and the other pages should not wait for them.
    from fangji.tools.study.analysis import analyse
    from fangji.tools.study.page import present

    return present(analyse(collection, selection, options, rulebook, provenance), language)


def attachment(path: Path) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
    return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")
