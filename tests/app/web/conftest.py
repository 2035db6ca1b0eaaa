"""One small workspace and one `fangji serve` for most of these tests. Each test works on names of its own."""

import html
import os
import re
import shutil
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
from playwright.sync_api import expect, sync_playwright

from fangji.cli.serve import listen
from fangji.companions.hypertension.editing import add_case
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.settings import load_settings
from fangji.starter.site import TEXTBOOK
from fangji.tasks.corpus.gates import check_version
from fangji.tasks.evaluate.run import evaluate_models
from fangji.tasks.sources.fetch import fetch_source
from fangji.tasks.train.run import train_model
from fangji.tasks.train.serving import promote
from fangji.tools.annotate.ledger import list_decided
from fangji.warehouse.builds import BuildRecord, write_build
from fangji.warehouse.publishing import hold, publish
from fangji.warehouse.runs import recording
from fangji.warehouse.versions import current_version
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
FIELD = """方名,组成,主治,出处
一焱散,大麻1两，参1两，桃1两，黄连1两,咳嗽，焱焱不宁。,《圣惠》
二焱散,干桃1两，参2两，黄芩1两,目赤，不渴。,《圣惠》
三焱散,50%千里光溶液500ml，蒲公英10数斤，占1.4％,痈肿。,《千金》
四焱散,鑫续命汤加陈皮,中风。,《千金》
鑫续命汤,麻黄3两，桂枝2两，石膏4两,中风失音。,《外台》
鑫续命汤,独活3两，防风2两，秦艽4两,中风身痛。,《局方》
健焱丸,莱菔炭1两，神曲2两，山楂1两,食积，腹胀。,《局方》
消焱丸,莱菔炭1两，槟榔2两,痰多。,《圣惠》
传焱丸,乌药1两，香附1两，砂仁2两，木香1两,气滞胁痛。,《医学入门》
传焱丸,乌药1两，香附1两，砂仁2两,气滞胁痛，嗳气。,《千金》
"""
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
_PRIVATE = re.compile(r"[?&](?:symptom|text|patient|severity\S+)=")

expect.set_options(timeout=8_000)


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


def _train(workspace, *names):
    version, options = current_version(workspace), load_settings(workspace).train
    with recording(workspace, "train") as run:
        folders = [train_model(workspace, version.id, run.id, name, 0, options).folder for name in names]
        write_build(workspace, run.id, BuildRecord(serving=promote(workspace, version.id, folders).reason))
        run.version_id = version.id
        evaluate_models(workspace, version.id, run.id, folders)
    return run.id


@pytest.fixture(scope="session")
def steps(assemble):
    def build(workspace, gated=False):
        with recording(workspace, "build") as run:
            candidate = assemble(workspace)
            gates = check_version(workspace, candidate, load_settings(workspace).gates).gates
            write_build(workspace, run.id, BuildRecord(candidate=candidate.id, gates=gates))
            return (hold if gated and not all(gate.passed for gate in gates) else publish)(workspace, candidate)

    return SimpleNamespace(build=build, train=_train)


@pytest.fixture(scope="session")
def built(tmp_path_factory, other_site, steps):
    place = Workspace(tmp_path_factory.mktemp("built"))
    (place.root / "field.csv").write_text(FIELD, "utf-8")
    place.settings.write_text(f"""
        sources = [
            {{ name = "book", path = "{TEXTBOOK.with_name("formulas.tsv")}", public = true }},
            {{ name = "site", profile = "zysj", url = "{other_site}/zhongyaofang/index.html", rate = 0 }},
            {{ name = "cases", role = "textbook", path = "{TEXTBOOK}", public = true }},
            {{ name = "field", path = "field.csv", public = true }},
        ]
    """)
    settings = load_settings(place)
    fetch_source(place, settings.sources[1], settings.crawl)
    steps.build(place)
    _train(place, "popular", "neighbours")
    state = load_knowledge().states["肝肾阴虚"]  # one real case replaces the synthetic ones, which are slow to learn
    add_case(place, state.name, {"目涩": 1}, {herb.herb: herb.grams for herb in state.adjusted}, confirmed=True)
    return place


@pytest.fixture(scope="session")
def workspace(built, tmp_path_factory):
    return Workspace(shutil.copytree(built.root, tmp_path_factory.mktemp("served") / "workspace", symlinks=True))


@pytest.fixture
def own(built, tmp_path):
    """A copy, for a test that builds, trains or rates."""
    return Workspace(shutil.copytree(built.root, tmp_path / "own", symlinks=True))


@pytest.fixture
def blank(tmp_path):
    (tmp_path / "new place").mkdir()
    (tmp_path / "new place/fangji.toml").touch()
    return Workspace(tmp_path / "new place")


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

    def hidden(self, page, selector):
        """The fields that a page's form would send again."""
        fields = {}
        for tag in page.select(f"{selector} input[type=hidden]"):
            fields.setdefault(tag["name"], []).append(tag["value"])
        return fields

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
    def serve(root: Path, access=None, port=0):
        with listen("127.0.0.1", port) as listener:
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


# Not for the session: Playwright holds this thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, server):
    """Opens a page as a new visitor. No script may fail, and no request may leave loopback or show symptoms."""
    contexts, faults, urls = [], [], []

    def open_page(path, name="", at=None, **options):
        base = str(at.base_url) if at else server.url
        contexts.append(browser.new_context(base_url=base, **{"locale": "en"} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.on("framenavigated", lambda frame: urls.append(frame.url))
        page.goto(path)
        if name:
            page.get_by_label("Your name").fill(name)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
    assert not [url for url in urls if not re.match(r"https?://127\.0\.0\.1:", url) or _PRIVATE.search(url)]


@pytest.fixture(scope="session")
def rules_for():
    """A name's rules in a workspace, each as its table, its meaning and its annotator."""
    return lambda workspace, name: [
        (rule["table"], rule.get("herbs") or rule.get("herb") or rule.get("finding", ""), one.author)
        for one in list_decided(workspace)
        for rule in one.rules
        if one.subject.name == name
    ]
