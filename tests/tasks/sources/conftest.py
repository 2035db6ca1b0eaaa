import hashlib
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fangji.tasks.sources.fetch import fetch_source
from fangji.tasks.sources.options import CrawlOptions, SourceOptions
from fangji.tasks.sources.shards import extract_shard, plan_shards
from fangji.warehouse.parquet import read_parquet
from fangji.warehouse.workspace import Workspace


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        site.requests.append((self.path, time.monotonic(), dict(self.headers)))
        page = site.pages.get(self.path, site.other)
        if isinstance(page, list):  # replies in turn; the last one stays
            page = page.pop(0) if len(page) > 1 else page[0]
        if callable(page):
            self.close_connection = True
            with suppress(OSError):
                page(self)
        elif isinstance(page, int):
            self.reply(page)
        else:
            body = page.encode() if isinstance(page, str) else page
            etag = f'"{hashlib.sha256(body).hexdigest()[:8]}"'
            if self.headers["If-None-Match"] == etag:
                self.reply(304)
            else:
                site.bodies_sent += self.path != "/robots.txt"
                self.reply(200, body, {"ETag": etag})

    def reply(self, status, body=b"", headers=()):
        self.send_response(status)
        closing = {"Connection": "close"} if self.close_connection else {}
        for name, value in {"Content-Length": len(body), **closing, **dict(headers)}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """Crawlers here hang up on purpose."""


class FakeSite:
    """A page is a text, a status, a function of the handler, or a list of these."""

    START = "/zhongyaofang/index.html"

    def __init__(self, port):
        self.origin = f"http://127.0.0.1:{port}"
        self.pages, self.other, self.requests, self.bodies_sent = {}, 404, [], 0

    @staticmethod
    def path(number):
        return f"/zhongyaofang/f{number}/index.html"

    @staticmethod
    def formula(name, composition="麻黄三两，桂枝二两"):
        items = "".join(
            f'<div class="item"><div class="item-name">{label}</div><div class="item-content">{text}</div></div>'
            for label, text in (("处方", composition), ("功能主治", "恶寒发热。"))
        )
        content = f'<div id="content"><div class="section">{items}</div></div>'
        return f'<div id="main" class="zhongyaofang name"><h1>{name}</h1>{content}</div>'

    @staticmethod
    def listing(paths):
        return "".join(f'<a href="{path}">链接</a>' for path in paths)

    def fill(self, count):
        self.pages |= {self.path(number): self.formula(f"方{number}") for number in range(count)}
        self.pages[self.START] = self.listing(map(self.path, range(count)))
        return self

    def times_asked(self, path):
        return [when for asked, when, _ in self.requests if asked == path]

    @property
    def source(self):
        return SourceOptions(name="site", profile="zysj", url=self.origin + self.START)


@pytest.fixture
def serve():
    def start():
        server = stack.enter_context(Server(("127.0.0.1", 0), Handler))
        server.site = FakeSite(server.server_port)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        stack.callback(server.shutdown)
        return server.site

    with ExitStack() as stack:
        yield start


@pytest.fixture
def site(serve):
    return serve().fill(6)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def crawl(workspace):
    def run(source, **options):
        return fetch_source(workspace, source, CrawlOptions(**{"rate": 0, "backoff": 0, "retries": 2, **options}))

    return run


class Extraction:
    def __init__(self, shards):
        self.folders = [shard.folder for shard in shards]
        self.parsed = sum(shard.parsed for shard in shards)
        self.records, self.rejects = (
            [row for folder in self.folders for row in read_parquet(folder / f"{table}.parquet").to_pylist()]
            for table in ("records", "rejects")
        )
        self.reasons = [reject["reason"] for reject in self.rejects]

    def column(self, *names):
        return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in self.records]


@pytest.fixture
def extracted(workspace):
    return lambda source: Extraction([extract_shard(workspace, shard) for shard in plan_shards(workspace, source)])
