"""The application: its routes, its guards and its errors."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from fangji.plumbing.messages import Message
from fangji.warehouse.workspace import Workspace
from fangji.web import api
from fangji.web.access import Access
from fangji.web.guards import guard, limit_bodies
from fangji.web.pages import (
    changes,
    check,
    corpus,
    health,
    hypertension,
    knowledge,
    rate,
    record,
    rules,
    runs,
    study,
    suggest,
    triage,
    upload,
    visitor,
)
from fangji.web.tools import Tools
from fangji.web.visit import Visit


def create_site(workspace: Workspace, access: Access) -> FastAPI:
    site = FastAPI(
        title="fangji",
        version=version("fangji"),
        description=api.DESCRIPTION,
        lifespan=_lifespan,
        docs_url=None,  # these two load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it would record what patients say
        exception_handlers={HTTPException: _http_problem, RequestValidationError: _invalid},
    )
    site.state.access, site.state.tools = access, Tools(workspace)
    site.add_middleware(limit_bodies)
    site.middleware("http")(guard)
    # A proxy on any machine may say that the visitor uses HTTPS. No guard trusts the scheme or the address.
    site.add_middleware(ProxyHeadersMiddleware, trusted_hosts="*")
    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)  # Windows takes them from its registry, where they are often wrong
    site.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    site.include_router(api.routes)
    pages = (
        suggest,
        check,
        rules,
        record,
        corpus,
        study,
        upload,
        rate,
        hypertension,
        knowledge,
        triage,
        runs,
        changes,
        visitor,
        health,
    )
    for page in pages:
        site.include_router(page.routes, include_in_schema=False)
    return site


@asynccontextmanager
async def _lifespan(site: FastAPI) -> AsyncIterator[None]:
    with site.state.tools.watching():
        yield


async def _http_problem(request: Request, error: HTTPException) -> Response:
    nothing = Message("There is nothing at this address: pick a page from the menu.")
    response = Visit(request).problem(error.status_code, nothing if error.detail == "Not Found" else error.detail)
    response.headers.update(error.headers or {})
    return response


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    place = ".".join(part for part in first["loc"][1:] if isinstance(part, str)) or "body"
    why = first["msg"]
    if first["type"] == "string_too_long":
        why = Message("String should have at most {count} characters", count=first["ctx"]["max_length"])
    message = Message("Check `{field}`: {why}.", field=place[:80], why=why)
    return Visit(request).problem(HTTPStatus.UNPROCESSABLE_ENTITY, message)
