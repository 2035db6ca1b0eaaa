"""Searching the corpus, and its rejects."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from fangji.plumbing.errors import UserError
from fangji.tools.browse.search import list_rejects, search_corpus
from fangji.tools.select.collection import open_collection
from fangji.warehouse.versions import current_version, has_current
from fangji.web import selection_form as form
from fangji.web.visit import Visiting

routes = APIRouter(prefix="/corpus")


@routes.get("")
def linked(visit: Visiting, query: Annotated[form.Query, Query()]) -> Response:
    return results(visit, query.as_address())


@routes.post("")
def results(visit: Visiting, query: Annotated[form.Query, Form()]) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    corpus = visit.tools.corpus()
    collection = open_collection(corpus.version)
    context = form.selection_form(query, collection, visit.language)
    try:
        found = None if query.partial else search_corpus(collection, corpus.rulebook, query.selection(), query.page)
    except UserError as error:
        return visit.page("corpus.html", HTTPStatus.BAD_REQUEST, found=None, refusal=str(error), **context)
    return visit.page("corpus.html", found=found, refusal="", **context)


@routes.get("/rejects")
def rejects(visit: Visiting, reason: str = "", page: int = 1) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    version = current_version(visit.workspace)
    found = list_rejects(version, reason, page)
    return visit.page("rejects.html", reason=reason, rejects=found, manifest=version.manifest)
