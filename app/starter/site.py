"""Serves the starter pages on loopback, so that they are crawled like any other site."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from fangji.plumbing.digest import digest
from fangji.starter.pages import ROOT, START, render_pages

TEXTBOOK = Path(__file__).with_name("textbook.tsv")
ROBOTS = f"User-agent: *\nDisallow: {ROOT}/private/\nDisallow: /*?print=\n"


@contextmanager
def serve_starter_site() -> Iterator[str]:
    """The URL of the site's first page, on a free port, for as long as the block runs."""
    handler = _handler(render_pages() | {"/robots.txt": ROBOTS})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{START}"
        finally:
            server.shutdown()
            thread.join()


def _handler(pages: dict[str, str]) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True  # or each reply on a kept connection waits 40 ms

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path not in pages:
                self.send_error(HTTPStatus.NOT_FOUND)
                return
            body, etag = pages[path].encode(), f'"{digest(pages[path])}"'
            unchanged = self.headers.get("If-None-Match") == etag
            self.send_response(HTTPStatus.NOT_MODIFIED if unchanged else HTTPStatus.OK)
            self.send_header("ETag", etag)
            self.send_header("Content-Type", f"text/{'plain' if path.endswith('.txt') else 'html'}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if not unchanged:
                self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Requests are the crawler's to report."""

    return Handler
