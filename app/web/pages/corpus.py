"""Searching the corpus, one record beside its parse, and the rejects."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Response

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.plumbing.messages import Message
from fangji.tools.browse import search
from fangji.tools.browse.record import open_record
from fangji.warehouse.schemas import TEXT_FIELDS
from fangji.warehouse.versions import current_version, has_current
from fangji.web.visit import Visiting

routes = APIRouter(prefix="/corpus")


@routes.get("")
def linked(visit: Visiting, query: Annotated[search.Query, Query()]) -> Response:
    """Symptoms are taken from a form's body alone, since an address ends up in histories and proxies' logs."""
    return results(visit, query.model_copy(update={"symptom": ""}))


@routes.post("")
def results(visit: Visiting, query: Annotated[search.Query, Form()]) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    version = current_version(visit.workspace)
    hits = search.search_corpus(version, load_record_rules(visit.workspace.rules), query)
    return visit.page("corpus.html", query=query, hits=hits, manifest=version.manifest, limit=search.MAX_QUERY)


@routes.get("/rejects")
def rejects(visit: Visiting, reason: str = "", page: int = 1) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    version = current_version(visit.workspace)
    found = search.list_rejects(version, reason, page)
    return visit.page("rejects.html", reason=reason, rejects=found, manifest=version.manifest)


@routes.get("/record/{key}")
def record(visit: Visiting, key: str) -> Response:
    if not (dossier := open_record(current_version(visit.workspace), key)):
        raise HTTPException(HTTPStatus.NOT_FOUND, Message("The current version has no such record."))
    return visit.page("record.html", dossier=dossier, fields=TEXT_FIELDS)
