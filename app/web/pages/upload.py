"""One's own table on its way to a study: sent, shown as it was read, corrected, and run."""

import re
import secrets
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response, UploadFile

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tools.own.upload import Choices, UploadedFile
from fangji.web import upload_view as view
from fangji.web.pages import study
from fangji.web.uploads import OWNER_COOKIE, UPLOAD_PATH, Upload, upload_terms
from fangji.web.visit import Fields, Visiting, group, see

LONGEST_STEM = 60  # characters of a file's name

routes = APIRouter(prefix=UPLOAD_PATH)


@routes.get("")
def blank(visit: Visiting) -> Response:
    held = visit.tools.uploads.of(visit.request.cookies.get(OWNER_COOKIE, ""))
    return visit.page("upload/send.html", held=held, upload_terms=upload_terms(visit.workspace))


@routes.post("")
def receive(visit: Visiting, file: UploadFile | None = None) -> Response:
    if file is None or not file.filename:
        raise UserError(Message("Choose a file first."))
    owner = visit.request.cookies.get(OWNER_COOKIE) or secrets.token_urlsafe()
    upload = visit.tools.uploads.add(UploadedFile(_plain_name(file.filename), file.file.read()), owner)
    upload.reread(Choices(), open_rulebook(visit.workspace.rules))
    return visit.remember(see(f"{UPLOAD_PATH}/{upload.key}"), OWNER_COOKIE, owner, None)


def _plain_name(given: str) -> str:
    """Without a folder, or anything else that a file system gives a meaning."""
    name = re.sub(r"[^\w.()（） -]", "_", re.split(r"[/\\]", given)[-1]).strip(". ")
    stem, dot, suffix = name.rpartition(".")
    return f"{stem[:LONGEST_STEM]}.{suffix[:8]}" if dot else name[:LONGEST_STEM] or "table"


@routes.get("/{key}")
def show(visit: Visiting, key: str, run: bool = False) -> Response:
    upload = visit.upload(key)
    if progress := upload.progress:
        response = visit.page("upload/working.html", upload=upload, progress=progress)
        response.headers["Refresh"] = "1"
        return response
    if run and upload.read and not upload.problem:
        return see("/study", upload=key)
    names, unknown = view.unknown_names(upload)
    return visit.page(
        "upload/table.html",
        upload=upload,
        columns=view.shown_columns(upload),
        rows=view.first_rows(upload),
        prescriptions=view.first_prescriptions(upload),
        names=names,
        unknown=unknown,
        roles=view.ROLES,
        encodings=view.ENCODINGS,
    )


@routes.post("/{key}")
def change(visit: Visiting, key: str, fields: Fields) -> Response:
    upload, run = visit.upload(key), "run" in fields
    then = partial(study.prepare, visit, key) if run else None
    upload.reread(_chosen(upload, fields), open_rulebook(visit.workspace.rules), then)
    return see(f"{UPLOAD_PATH}/{key}", run=int(run))


def _chosen(upload: Upload, fields: dict[str, str]) -> Choices:
    before = upload.choices
    typed = {**before.names, **group(fields, "name")}
    names = {name: meant.strip() for name, meant in typed.items() if meant.strip()}
    if len(names) > view.MOST_DECISIONS:
        raise UserError(
            Message("At most {count} names can be decided here: use the Rules page.", count=view.MOST_DECISIONS)
        )
    sheet, encoding = fields.get("sheet", ""), fields.get("encoding", "")
    if (sheet, encoding) != (before.sheet, before.encoding):  # the roles were those of other columns
        return Choices(sheet, encoding, names=names)
    sent = group(fields, "role")
    wanted = {
        column.label: sent[str(column.place)] for column in view.shown_columns(upload) if str(column.place) in sent
    }
    return replace(before.with_roles(view.shown_roles(upload), wanted), by=fields.get("by", ""), names=names)


@routes.post("/{key}/clean")
def clean_table(visit: Visiting, key: str) -> Response:
    upload, read = visit.upload(key), study.read_upload(visit, key)
    with TemporaryDirectory() as scratch:
        upload.file.write_clean(read.table, folder := Path(scratch, "normalized"))
        return study.attachment(Path(shutil.make_archive(str(folder), "zip", folder)))


@routes.post("/{key}/discard")
def discard(visit: Visiting, key: str) -> Response:
    visit.tools.uploads.discard(visit.upload(key))
    return see(UPLOAD_PATH)
