"""One small workspace and one `fangji serve` for all of these tests. Each test works on names of its own."""

import html
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import uvicorn
from bs4 import BeautifulSoup

from fangji.cli.serve import listen
from fangji.settings import load_settings
from fangji.starter.site import TEXTBOOK
from fangji.tasks.clean.formulas import index_formulas
from fangji.tasks.clean.shard import clean_shard
from fangji.tasks.corpus.assemble import CleanedShard, assemble_version
from fangji.tasks.corpus.gates import check_version
from fangji.tasks.evaluate.run import evaluate_models
from fangji.tasks.sources.fetch import fetch_source
from fangji.tasks.sources.shards import extract_shard, plan_shards
from fangji.tasks.train.run import train_model
from fangji.tasks.train.serving import promote
from fangji.warehouse.builds import BuildRecord, write_build
from fangji.warehouse.publishing import publish
from fangji.warehouse.runs import recording
from fangji.warehouse.versions import current_version, read_version
from fangji.warehouse.workspace import Workspace
from fangji.web.access import Access
from fangji.web.site import create_site

SCRIPT = "<script>window.ran=1</script>"
CRAWLED = [
    (f"鑫{SCRIPT}汤", f"人参1两，白术1两，{SCRIPT}", f'<img src=x onerror="window.ran=1">{SCRIPT}心悸。'),
    ("甲鑫汤", "人参1两，白茯岺1两", "心悸怔忡。"),
    ("乙鑫汤", "白术1两，白茯岺1两", "泄泻不止。"),
    *((f"{sign}鑫汤", f"黄连1两，{sign}淼根1两", "口疮。") for sign in "丙丁戊己庚辛壬癸"),
]


@pytest.fixture(scope="session")
def other_site():
    """The site that is crawled. It is also the other origin from which a write is tried."""
    pages = {"/zhongyaofang/index.html": "".join(f'<a href="f{n}/index.html">方</a>' for n in range(len(CRAWLED)))}
    for number, (name, *texts) in enumerate(CRAWLED):
        items = "".join(
            f'<div class="item"><div class="item-name">{label}</div><div class="item-content">{html.escape(text)}</div></div>'  # noqa: E501
            for label, text in zip(("处方", "功能主治"), texts, strict=True)
        )
        pages[f"/zhongyaofang/f{number}/index.html"] = (
            f'<div id="main" class="zhongyaofang"><h1>{html.escape(name)}</h1><div id="content"><div class="section">{items}'  # noqa: E501
        )

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body := pages.get(self.path, "").encode())))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _build(workspace):
    settings = load_settings(workspace)
    shards = [shard for source in settings.sources for shard in plan_shards(workspace, source)]
    folders = [extract_shard(workspace, shard).folder for shard in shards]
    formulas = index_formulas(workspace, folders)
    cleaned = [
        CleanedShard(s.name, folder, clean_shard(workspace, folder, formulas, settings.clean, s.role == "textbook"))
        for s, folder in zip((shard.source for shard in shards), folders, strict=True)
    ]
    with recording(workspace, "build") as run:
        candidate = read_version(assemble_version(workspace, settings.sources, cleaned, settings.splits, False))
        write_build(workspace, run.id, BuildRecord(gates=check_version(workspace, candidate, settings.gates)))
        return publish(workspace, candidate)


def _train(workspace, *names):
    version, options = current_version(workspace), load_settings(workspace).train
    with recording(workspace, "train") as run:
        folders = [train_model(workspace, version.id, run.id, name, 0, options).folder for name in names]
        promote(workspace, version.id, folders)
        evaluate_models(workspace, version.id, run.id, folders)
    return run.id


@pytest.fixture(scope="session")
def steps():
    return SimpleNamespace(build=_build, train=_train)


@pytest.fixture(scope="session")
def workspace(tmp_path_factory, other_site):
    place = Workspace(tmp_path_factory.mktemp("workbench"))
    place.settings.write_text(f"""
        sources = [
            {{ name = "book", path = "{TEXTBOOK.with_name("formulas.tsv")}" }},
            {{ name = "site", profile = "zysj", url = "{other_site}/zhongyaofang/index.html", rate = 0 }},
            {{ name = "cases", role = "textbook", path = "{TEXTBOOK}" }},
        ]
    """)
    settings = load_settings(place)
    fetch_source(place, settings.sources[1], settings.crawl)
    _build(place)
    _train(place, "popular", "neighbours")
    return place


@pytest.fixture(scope="session")
def server(workspace, tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "serve.log"
    command = [sys.executable, "-u", "-m", "fangji", "serve", "-w", workspace.root, "--port", "0"]
    with log.open("w") as errors, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as child:
        try:
            url = child.stdout.readline().strip()
            assert url, log.read_text()
            printed = []
            threading.Thread(target=printed.extend, args=(child.stdout,), daemon=True).start()
            yield SimpleNamespace(url=url, output=lambda: log.read_text() + "".join(printed))
        finally:
            child.terminate()


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, trust_env=False, timeout=60)

    def page(self, path, form=None, status=200):
        response = self.get(path) if form is None else self.post(path, data=form)
        page = BeautifulSoup(response.text, "lxml")
        assert response.status_code == status, page.select_one("#problem")
        return page

    def problem(self, path, form=None, status=400):
        return self.page(path, form, status).select_one("#problem").text


@pytest.fixture
def client(server):
    with Client(server.url) as opened:
        yield opened


@pytest.fixture
def serving():
    """A site of the test's own, always on loopback, whatever address its `Access` names."""

    @contextmanager
    def serve(root: Path, access=None):
        with listen("127.0.0.1", 0) as listener:
            site = uvicorn.Server(uvicorn.Config(create_site(Workspace(root), access or Access()), log_config=None))
            thread = threading.Thread(target=site.run, args=([listener],))
            thread.start()
            try:
                with Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as opened:
                    yield opened
            finally:
                site.should_exit = True
                thread.join()

    return serve
