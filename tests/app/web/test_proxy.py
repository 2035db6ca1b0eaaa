"""A shared site as docs/workbench.md sets it up: nginx with HTTPS in front, and a token."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from fangji.cli.serve import listen
from fangji.web.access import Access

TOKEN = "correct-horse-battery"
GUIDE = Path(__file__).parents[3] / "docs/workbench.md"


@contextmanager
def proxy(folder, port):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not on PATH.")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout fangji.key -out fangji.crt"
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    with listen("127.0.0.1", 0) as free:
        outside = free.getsockname()[1]
    site = re.search(r"```nginx\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1]
    site = site.replace("443", f"127.0.0.1:{outside}").replace(":8000", f":{port}").replace("/etc/ssl", str(folder))
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log access.log; {scratch} {site} }}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as child:
        try:
            while child.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", outside)) == 0:
                        break
                time.sleep(0.02)
            yield f"https://127.0.0.1:{outside}"
        finally:
            child.terminate()


def test_sign_in_in_chinese_work_and_sign_out_over_https(visit, serving, own, tmp_path, rules_for):
    with serving(own.root, Access(token=TOKEN)) as site, proxy(tmp_path, site.base_url.port) as url:
        page = visit(f"{url}/rules?name=丙淼根", ignore_https_errors=True)
        assert page.request.get(f"{url}/health").json()["status"] == "ok"
        with page.expect_navigation():
            page.get_by_role("button", name="中文").click()
        for token in ("not the token", TOKEN):
            page.locator("[name=token]").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("h2.name" if token == TOKEN else "[role=alert]")).to_be_visible()
        page.locator("[name=visitor]").fill("林")
        page.keyboard.press("Enter")
        page.locator("[data-key=i]").click()
        page.locator(".preview .primary").click()
        expect(page.locator(".receipt")).to_contain_text("已保存")
        assert rules_for(own, "丙淼根") == [("ignored", "", "林")] and page.url.startswith(url)
        assert [cookie["secure"] and cookie["httpOnly"] for cookie in page.context.cookies()] == [True] * 3

        page.goto(f"{url}/api")
        example = page.locator("pre").first.text_content().replace("curl", "curl -k --noproxy '*' --fail")
        pasted = subprocess.run(example, shell=True, env=os.environ | {"FANGJI_TOKEN": TOKEN}, capture_output=True)
        assert url in example and "麻黄" in pasted.stdout.decode()

        page.goto(f"{url}/suggest")
        page.locator("textarea").fill("恶寒发热，无汗而喘zq7marker")
        page.keyboard.press("Enter")
        expect(page.locator(".suggestion")).to_be_visible()
        page.get_by_role("button", name="退出").click()
        expect(page.locator("[name=token]")).to_be_visible()
        assert page.evaluate("sessionStorage.length") == 0
        assert page.goto(f"{url}/history").status == 401
    log = (tmp_path / "access.log").read_text()
    assert "POST /suggest" in log and "zq7marker" not in log and TOKEN not in log
