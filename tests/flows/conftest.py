import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from typer.testing import CliRunner

from fangji.cli import app
from fangji.flows.runtime.server import prefect_server
from fangji.warehouse.runs import list_runs
from fangji.warehouse.workspace import Workspace


@pytest.fixture(scope="session")
def prefect_api(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PREFECT_API_URL", raising=False)
        with prefect_server(Workspace(tmp_path_factory.mktemp("prefect"))) as url:
            yield url


@pytest.fixture
def wait_for():
    def poll(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "It never happened."
            time.sleep(0.2)
        return found

    return poll


@pytest.fixture
def task_runs(prefect_api, workspace, wait_for):
    """The last run's tasks as Prefect's API has them, by the start of their names. States arrive late."""

    def read(*names):
        def ended():
            query = {"flow_runs": {"id": {"any_": [list_runs(workspace)[-1].flow_run_id]}}}
            found = requests.post(f"{prefect_api}/task_runs/filter", json=query).json()
            tasks = {task["name"].split(" on ")[0].split(",")[0]: task for task in found if task["end_time"]}
            return len(tasks) == len(found) and set(names) <= set(tasks) and tasks

        return wait_for(ended, 60)

    return read


class Site:
    """A knowledge base in zysj's markup that a test can edit or break, and a webhook that records its calls."""

    def __init__(self, rows):
        self.rows, self.requests, self.posts = rows, 0, []
        self.rewrite = lambda page: page

    def page(self, path):
        if path == "/zhongyaofang/index.html":
            return "".join(f'<a href="f{number}/index.html">方</a>' for number in range(len(self.rows)))
        if path == "/robots.txt":
            return ""
        name, *texts = self.rows[int(path.split("/")[2][1:])]
        items = "".join(
            f'<div class="item"><div class="item-name">{label}</div><div class="item-content">{text}</div></div>'
            for label, text in zip(("处方", "功能主治"), texts, strict=True)
        )
        return f'<div id="main" class="zhongyaofang"><h1>{name}</h1><div id="content"><div class="section">{items}'


@pytest.fixture
def site(made_up):
    state = Site(made_up(80))

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def reply(self, text):
            self.send_response(503 if text is None else 200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body := (text or "").encode())))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            state.requests += 1
            self.reply(state.rewrite(state.page(self.path)))

        def do_POST(self):
            state.posts.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.reply("")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        state.origin = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


@pytest.fixture
def workspace(tmp_path, site):
    place = Workspace(tmp_path / "workspace")
    place.root.mkdir()
    place.settings.write_text(f"""
        crawl = {{ rate = 0, retries = 0 }}
        splits = {{ dev = 0.15, test = 0.15 }}
        train = {{ models = ["popular"] }}
        hypertension.enabled = false
        triage.enabled = false
        schedule = {{ webhook = "{site.origin}/hook" }}
        [[sources]]
        name = "site"
        profile = "zysj"
        url = "{site.origin}/zhongyaofang/index.html"
    """)
    return place


@pytest.fixture
def fangji(prefect_api, workspace):
    def run(*arguments):
        return CliRunner().invoke(app, [*arguments, "-w", str(workspace.root)], catch_exceptions=False).output

    return run
