"""One record: its text beside its parse, its findings and its lineage, and the way to correct each."""

from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Response

from fangji.normalization_rules.registry import CORRECTABLE, CORRECTIONS, EXCLUDE
from fangji.plumbing.messages import Message
from fangji.tools.annotate.ledger import list_decided
from fangji.tools.browse.lineage import lineage
from fangji.tools.browse.record import open_record
from fangji.warehouse.changes import basis
from fangji.warehouse.schemas import TEXT_FIELDS
from fangji.web.pages.rules import waiting
from fangji.web.visit import Visiting

WITNESSES = 40

routes = APIRouter(prefix="/corpus/record")


@routes.get("/{key}")
def record(visit: Visiting, key: str, edit: str = "") -> Response:
    corpus = visit.tools.corpus()
    if not (dossier := open_record(corpus.version, key)):
        raise HTTPException(
            HTTPStatus.NOT_FOUND, Message("The current version has no such record: search by its name.")
        )
    corrections = [
        one
        for one in list_decided(visit.workspace)
        if (one.subject.name, one.rules[0]["table"]) == (key, CORRECTIONS.name)
    ]
    edit = edit if edit in (*CORRECTABLE, EXCLUDE) else ""
    earlier = next((one.rules for one in corrections if one.rules[0]["field"] == edit), [])
    return visit.page(
        "record.html",
        dossier=dossier,
        fields=(*TEXT_FIELDS, "disease", "pattern", "principle"),
        correctable=CORRECTABLE,
        lineage=lineage(corpus.version, key),
        most=WITNESSES,
        corrections=corrections,
        edit=edit,
        text=earlier[0].get("value", "") if earlier else getattr(dossier.raw, edit, ""),
        based_on=basis(earlier),
        fault=corpus.fault,
        waiting=waiting(visit),
    )
