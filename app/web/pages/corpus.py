"""Searching the corpus, one record beside its parse, and the rejects."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from fangji.tools.browse import search
from fangji.tools.select.collection import open_collection
from fangji.tools.select.selection import MAX_TEXT, split_words
from fangji.tools.study.glosses import glossed
from fangji.warehouse.versions import Version, current_version, has_current
from fangji.web.visit import Visit, Visiting

routes = APIRouter(prefix="/corpus")


@routes.get("")
def linked(visit: Visiting, query: Annotated[search.Query, Query()]) -> Response:
    """Symptoms are taken from a form's body alone, since an address ends up in histories and proxies' logs."""
    return results(visit, query.without_symptoms())


@routes.post("")
def results(visit: Visiting, query: Annotated[search.Query, Form()]) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    version = (corpus := visit.tools.corpus()).version
    hits, wordings = search.search_corpus(version, corpus.rulebook, query)
    return visit.page("corpus.html", hits=hits, wordings=wordings, **selection_form(visit, version, query))


def selection_form(visit: Visit, version: Version, query: search.Query) -> dict[str, object]:
    """What the selection's fields need, here and on the study's page."""
    return {
        "query": query,
        "chosen": query.selection(),
        "manifest": version.manifest,
        "ruled_out": [f"-{herb}" for herb in split_words(query.without)],
        "limit": search.MAX_QUERY,
        "longest": MAX_TEXT,
        "dynasties": {name: glossed(name, visit.language) for name in open_collection(version).dynasties},
    }


@routes.get("/rejects")
def rejects(visit: Visiting, reason: str = "", page: int = 1) -> Response:
    if not has_current(visit.workspace):
        return visit.page("unbuilt.html")
    version = current_version(visit.workspace)
    found = search.list_rejects(version, reason, page)
    return visit.page("rejects.html", reason=reason, rejects=found, manifest=version.manifest)
