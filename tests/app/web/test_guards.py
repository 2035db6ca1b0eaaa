import socket

import pytest
from typer.testing import CliRunner

from fangji.cli import app
from fangji.companions.triage.router import Router
from fangji.plumbing.errors import UserError
from fangji.web.access import Access
from fangji.web.guards import MAX_BODY

TOKEN = "correct-horse-battery"
HERB = {"text": "甘草"}


@pytest.mark.parametrize("host", ["other.example", "127.0.0.1.other.example", "localhost@other.example", "192.0.2.1"])
def test_another_host_name_reads_nothing(client, host):
    for path in ("/corpus", "/openapi.json", "/static/site.js"):
        assert client.get(path, headers={"Host": host}).status_code == 421


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "[::1]:8000"])
def test_loopback_answers_under_all_its_names(client, host):
    assert client.post("/api/parse", json=HERB, headers={"Host": host, "Origin": f"http://{host}"}).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_another_site_neither_reads_nor_writes(client, headers):
    assert client.get("/corpus", headers=headers).status_code == 403
    assert client.post("/api/parse", json=HERB, headers=headers).status_code == 403


def test_another_site_may_link_to_a_page(client):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    response = client.get("/corpus", headers=link)
    assert response.is_success and "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert client.post("/corpus", headers=link).status_code == 403


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        (["--host", "0.0.0.0"], "FANGJI_TOKEN"),
        (["--host", ""], "FANGJI_TOKEN"),
        (["--allow-host", "fangji.example"], "FANGJI_TOKEN"),
        (["--token", "short"], "at least 16"),
        (["--token", TOKEN, "--allow-host", "https://fangji.example"], "only the name"),
    ],
)
def test_an_open_address_is_refused_before_anything_listens(tmp_path, options, cure):
    result = CliRunner().invoke(app, ["serve", "-w", str(tmp_path), *options], env={"FANGJI_TOKEN": None})
    assert isinstance(result.exception, UserError) and cure in str(result.exception)


def test_a_port_in_use_is_explained(workspace, client):
    result = CliRunner().invoke(app, ["serve", "-w", str(workspace.root), "--port", str(client.base_url.port)])
    assert isinstance(result.exception, UserError) and "choose another" in str(result.exception)


def test_a_token_guards_pages_and_endpoints(serving, workspace):
    with serving(workspace.root, Access("0.0.0.0", TOKEN, ("fangji.example",))) as client:
        assert client.page("/corpus", status=401).select("[name=token]")
        assert client.get("/openapi.json").status_code == client.post("/rules/save").status_code == 401
        for given, status in ((TOKEN, 200), (TOKEN[:-1], 401), ("", 401)):
            headers = {"Authorization": f"Bearer {given}".strip()}
            assert client.post("/api/parse", json=HERB, headers=headers).status_code == status
        for host, status in (("fangji.example", 401), ("192.0.2.1:8000", 401), ("other.example", 421)):
            assert client.get("/runs", headers={"Host": host}).status_code == status

        assert "not the token" in client.page("/login", {"token": "错"}, 401).text
        assert client.page("/login", {"token": TOKEN, "back": "/corpus"}).h1.text == "Corpus"
        assert TOKEN not in client.cookies["fangji_session"]


@pytest.mark.parametrize("back", ["//other.example", "/\\other.example", "http://other.example", "/\t/other.example"])
def test_a_redirect_stays_on_the_site(client, back):
    response = client.post("/visitor", data={"back": back}, follow_redirects=False)
    assert response.next_request.url.host == "127.0.0.1" and response.headers["Location"][1] not in "/\\\t"


def test_a_large_request_is_refused_with_or_without_its_length(client):
    body, kind = b'{"text": "' + b"x" * MAX_BODY + b'"}', {"Content-Type": "application/json"}
    for content in (body, iter([body[:1000], body[1000:]])):
        response = client.post("/api/triage", content=content, headers=kind)
        assert (response.status_code, response.json()) == (413, {"detail": "The request is over 64 KB: send less."})
    assert "192 KB" in client.problem("/suggest", {"text": "痛" * MAX_BODY}, 413)


def test_symptoms_reach_no_log_and_no_file(client, server, workspace):
    secret = "恶寒发热zq7marker"
    for path in ("/suggest", "/triage"):
        assert secret in client.page(path, {"text": secret}).text
        assert client.post(f"/api{path}", json={"text": secret}).json()["text"] == secret
    assert "Nothing matches" in client.page("/corpus", {"symptom": secret}).text
    assert client.page(f"/corpus?symptom={secret}").select_one("[name=symptom]")["value"] == ""
    assert client.post("/api/suggest", json={"text": [secret]}).status_code == 422
    assert "Serving" in server.output() and "zq7marker" not in server.output()
    assert not any(b"zq7marker" in path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())


def test_a_fault_is_logged_without_what_was_typed(serving, workspace, monkeypatch, caplog):
    monkeypatch.setattr(Router, "__init__", lambda *_: None)
    monkeypatch.setattr(Router, "triage", lambda _, text: {}[text])
    with serving(workspace.root) as client:
        assert "went wrong" in client.problem("/triage", {"text": "zq7marker"}, 500)
    assert "KeyError" in caplog.text and "triage.py" in caplog.text and "zq7marker" not in caplog.text


def test_a_request_that_the_browser_drops_is_no_fault(serving, workspace, caplog):
    head = "POST /hypertension HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\n"
    with serving(workspace.root) as client, socket.create_connection(("127.0.0.1", client.base_url.port)) as browser:
        browser.sendall(f"{head}Content-Length: 99\r\nExpect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in browser.recv(99)  # so the server is waiting for the body
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
