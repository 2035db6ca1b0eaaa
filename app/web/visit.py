"""One request: who asks, in which language, and the ways to answer."""

from http import HTTPStatus
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from fangji.plumbing.messages import LANGUAGES, translate
from fangji.warehouse.workspace import Workspace
from fangji.web.templating import environment, link
from fangji.web.tools import Tools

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

    def page(self, template: str, status: int = HTTPStatus.OK, /, **context: object) -> Response:
        url = self.request.url
        section = url.path.split("/")[1]
        shared = {
            "visitor": self.name,
            "section": section,
            "here": url.path + f"?{url.query}" * bool(url.query) if self.request.method == "GET" else f"/{section}",
        }
        return HTMLResponse(environment(self.language).get_template(template).render(shared | context), status)

    def problem(self, status: int, message: str) -> Response:
        message = message if self.wants_json else translate(self.language, message)
        message = message.encode(errors="replace").decode()  # it may quote half of a surrogate pair
        if self.wants_json:
            return JSONResponse({"detail": message}, status)
        return self.page("problem.html", status, message=message, status=status)


def see(path: str, /, **query: object) -> Response:
    """A redirect that stays on this site."""
    return RedirectResponse(link("/" + path.lstrip("/\\"), **query), HTTPStatus.SEE_OTHER)


async def _fields(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


def group(fields: dict[str, str], kind: str) -> dict[str, str]:
    """The fields called `kind:name`, by name."""
    return {name.partition(":")[2]: value for name, value in fields.items() if name.startswith(f"{kind}:")}


Visiting = Annotated[Visit, Depends()]
Fields = Annotated[dict[str, str], Depends(_fields)]  # of a form whose fields depend on the data
