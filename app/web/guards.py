"""What every request passes on its way in, and every answer on its way out."""

from collections.abc import Awaitable, Callable
from http import HTTPStatus

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from fangji.plumbing.errors import mendable
from fangji.plumbing.messages import Message
from fangji.warehouse.changes import StaleChangeError
from fangji.web.access import Access
from fangji.web.failures import sentence_for
from fangji.web.uploads import UPLOAD_PATH, upload_terms
from fangji.web.visit import Visit

MAX_BODY = 64 * 1024
# A form takes up to twelve bytes for each character of a patient's text.
_LARGER_BODIES = dict.fromkeys(("/suggest", "/check"), 192 * 1024)
_FORM_AROUND_A_FILE = 4096
SESSION_COOKIE = "fangji_session"
OPEN_PATHS = ("/login", "/logout", "/visitor", "/health")

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Handler = Callable[[Request], Awaitable[Response]]


def limit_bodies(app: ASGIApp) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        await RequestBodyLimitMiddleware(app, _body_limit(scope))(scope, receive, send)

    return limited


def _body_limit(scope: Scope) -> int:
    if (scope.get("method"), scope.get("path")) == ("POST", UPLOAD_PATH):
        return int(upload_terms(scope["app"].state.tools.workspace).megabytes * 2**20) + _FORM_AROUND_A_FILE
    return _LARGER_BODIES.get(scope.get("path", ""), MAX_BODY)


async def guard(request: Request, handle: Handler) -> Response:
    response = _refusal(request) or await _answer(request, handle)
    if request.scope["path"].startswith("/static/"):
        response.headers["Cache-Control"] = "no-cache"
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _refusal(request: Request) -> Response | None:
    access: Access = request.app.state.access
    path: str = request.scope["path"]
    if not access.answers_to(request.headers.get("host", "")):
        cure = "use the address that fangji serve printed, or start it with --allow-host"
        return PlainTextResponse(f"This server does not answer to that name: {cure}.", HTTPStatus.MISDIRECTED_REQUEST)
    if _is_from_another_site(request):
        cure = "Behind a proxy, have it pass the Host header on, with its port."
        return PlainTextResponse(f"This request comes from another site, and is refused. {cure}", HTTPStatus.FORBIDDEN)
    if path in OPEN_PATHS or path.startswith("/static/"):
        return None
    if not access.admits(request.headers.get("authorization", ""), request.cookies.get(SESSION_COOKIE, "")):
        visit = Visit(request)
        if visit.wants_json:
            response = visit.problem(HTTPStatus.UNAUTHORIZED, "Send the token as `Authorization: Bearer TOKEN`.")
        else:
            response = visit.page("login.html", HTTPStatus.UNAUTHORIZED)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    return None


def _is_from_another_site(request: Request) -> bool:
    """Another site may link to a page, and no more. A program sends none of these headers."""
    headers, host = request.headers, request.headers["host"].lower()
    if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
        return True
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link


async def _answer(request: Request, handle: Handler) -> Response:
    try:
        response = await handle(request)
    except ClientDisconnect:  # as when a slider moves on
        return Response(status_code=HTTPStatus.BAD_REQUEST)
    except StaleChangeError as error:
        return Visit(request).problem(HTTPStatus.CONFLICT, str(error))
    except Exception as error:
        status = HTTPStatus.BAD_REQUEST if mendable(error) else HTTPStatus.INTERNAL_SERVER_ERROR
        return Visit(request).problem(status, sentence_for(error))
    if response.status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        message = Message("The request is over {size} KB: send less.", size=_body_limit(request.scope) // 1024)
        if request.scope["path"] == UPLOAD_PATH:
            size = upload_terms(request.app.state.tools.workspace).megabytes
            message = Message("The file is over {size} MB: split it.", size=f"{size:g}")
        return Visit(request).problem(response.status_code, message)
    return response
