"""What a browser remembers: its session, its language and its user's name."""

from http import HTTPStatus
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Form, Response

from fangji.plumbing.messages import LANGUAGES
from fangji.web.guards import SESSION_COOKIE
from fangji.web.uploads import OWNER_COOKIE
from fangji.web.visit import LANGUAGE_COOKIE, NAME_COOKIE, Fields, Visiting, see, tidy_name

YEAR = 365 * 24 * 3600

routes = APIRouter()


@routes.get("/")
@routes.get("/login")
@routes.get("/logout")
@routes.get("/visitor")
def home() -> Response:
    return see("/suggest")


@routes.post("/login")
def log_in(visit: Visiting, token: Annotated[str, Form()] = "", back: Annotated[str, Form()] = "/") -> Response:
    access = visit.request.app.state.access
    if not access.is_token(token):
        return visit.page("login.html", HTTPStatus.UNAUTHORIZED, wrong=True, here=back)
    access.close_session(visit.request.cookies.get(SESSION_COOKIE, ""))
    return visit.remember(see(back), SESSION_COOKIE, access.open_session(), None)


@routes.post("/logout")
def log_out(visit: Visiting) -> Response:
    visit.request.app.state.access.close_session(visit.request.cookies.get(SESSION_COOKIE, ""))
    for upload in visit.tools.uploads.of(visit.request.cookies.get(OWNER_COOKIE, "")):
        visit.tools.uploads.discard(upload)
    response = see("/")
    for cookie in (SESSION_COOKIE, NAME_COOKIE, OWNER_COOKIE):
        response.delete_cookie(cookie)
    response.headers["Clear-Site-Data"] = '"storage"'  # what was typed, in every tab
    return response


@routes.post("/visitor")
def remember(visit: Visiting, fields: Fields) -> Response:
    response = see(fields.get("back", "/"))
    if fields.get("language") in LANGUAGES:
        visit.remember(response, LANGUAGE_COOKIE, fields["language"], YEAR)
    if "visitor" in fields:
        visit.remember(response, NAME_COOKIE, quote(tidy_name(fields["visitor"]), safe=""), YEAR)
    return response
