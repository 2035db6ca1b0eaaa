"""One request: who asks, in which language, and the ways to answer."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Annotated
from urllib.parse import parse_qsl, unquote, urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import LANGUAGES, Message, translate
from fangji.tools.browse.changes import Receipt, receipt
from fangji.warehouse.changes import Change
from fangji.warehouse.workspace import Workspace
from fangji.web.templating import environment, for_workspace, link
from fangji.web.tools import Tools
from fangji.web.uploads import OWNER_COOKIE, Upload

LANGUAGE_COOKIE, NAME_COOKIE = "fangji_language", "fangji_name"
MAX_NAME = 40


def tidy_name(name: str) -> str:
    return "".join(filter(str.isprintable, " ".join(name.split())))[:MAX_NAME].strip()


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.tools: Tools = request.app.state.tools
        self.workspace: Workspace = self.tools.workspace
        self.name = tidy_name(unquote(request.cookies.get(NAME_COOKIE, "")))
        accepted = [tag.strip()[:2].lower() for tag in request.headers.get("accept-language", "").split(",")]
        wishes = (request.cookies.get(LANGUAGE_COOKIE, ""), *accepted)
        self.language = next((code for code in wishes if code in LANGUAGES), "en")

    @property
    def wants_json(self) -> bool:
        return self.request.url.path.startswith(("/api/", "/openapi.json"))

    def author(self, given: str) -> str:
        """A form names its author, since another tab may have changed the browser's name by now."""
        if name := tidy_name(given) or self.name:
            return name
        raise UserError(Message("Enter your name first."))

    def upload(self, key: str) -> Upload:
        if found := self.tools.uploads.find(key, self.request.cookies.get(OWNER_COOKIE, "")):
            return found
        gone = Message("The server no longer holds this table, or another browser sent it: upload it again.")
        raise HTTPException(HTTPStatus.NOT_FOUND, gone)

    def remember(self, response: Response, cookie: str, value: str, seconds: int | None) -> Response:
        # The browser's own Origin tells of HTTPS even where a proxy does not.
        is_https = self.request.url.scheme == "https" or self.request.headers.get("origin", "").startswith("https://")
        response.set_cookie(cookie, value, seconds, secure=is_https, httponly=True)
        return response

    def page(self, template: str, status: int = HTTPStatus.OK, /, **context: object) -> Response:
        url = self.request.url
        section = url.path.split("/")[1]
        shared = {
            "visitor": self.name,
            "section": section,
            "here": url.path + f"?{url.query}" * bool(url.query) if self.request.method == "GET" else f"/{section}",
            "signed_in": bool(self.request.app.state.access.token) and template != "login.html",
            "posted": self.request.method == "POST",
            "receipt": self._receipt() if status == HTTPStatus.OK else None,
        }
        templates = environment(self.language, self.workspace.root)
        return HTMLResponse(templates.get_template(template).render(shared | context), status)

    def problem(self, status: int, message: str, **context: object) -> Response:
        message = message if self.wants_json else translate(self.language, message)
        message = message.encode(errors="replace").decode()  # it may quote half of a surrogate pair
        if self.wants_json:
            return JSONResponse({"detail": for_workspace(message, self.workspace.root)}, status)
        came_from = urlsplit(self.request.headers.get("referer", ""))
        back = _on_this_site(came_from.path + f"?{came_from.query}" * bool(came_from.query))
        return self.page("problem.html", status, message=message, status=status, back=back, **context)

    def ask(self, question: str, fields: Mapping[str, str]) -> Response:
        """Nothing is written until the same fields come back `confirmed`."""
        return self.problem(HTTPStatus.CONFLICT, question, resend=fields, action=self.request.url.path)

    def _receipt(self) -> Receipt | None:
        """For the change that has just led here, if it is this visitor's own."""
        key = self.request.query_params.get("change")
        return receipt(self.workspace, key, self.name) if key else None


def see(path: str, /, **query: object) -> Response:
    return RedirectResponse(link(_on_this_site(path), **query), HTTPStatus.SEE_OTHER)


def see_change(address: str, change: Change | None) -> Response:
    """Go there, and be told of this change in place of any earlier one."""
    path, _, query = address.partition("?")
    return see(path, **dict(parse_qsl(query)) | {"change": change and change.id})


def _on_this_site(path: str) -> str:
    return "/" + "".join(filter(str.isprintable, path)).lstrip("/\\")


async def _fields(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


def group(fields: dict[str, str], kind: str) -> dict[str, str]:
    """The fields called `kind:name`, by name."""
    return {name.partition(":")[2]: value for name, value in fields.items() if name.startswith(f"{kind}:")}


Visiting = Annotated[Visit, Depends()]
Fields = Annotated[dict[str, str], Depends(_fields)]  # of a form whose fields depend on the data
