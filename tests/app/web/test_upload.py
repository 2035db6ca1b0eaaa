"""One's own table, from the upload to the downloads."""

import io
import tempfile
import threading
import time
import zipfile
from pathlib import Path

import httpx
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from fangji.tools.own import upload as reading
from fangji.web import uploads
from fangji.web.access import Access

SCRIPT = "<script>window.ran=1</script>"
TABLE = f"编号,内服,外用,{SCRIPT}\nA1,柴胡10g 鑫鑫根9g,大黄 芒硝,{SCRIPT}\nA2,党参15g 柴胡6g 鑫鑫根,艾叶 红花,\n"
PLAIN = "编号,组成\nA1,柴胡10g 鑫鑫根9g\nA2,党参15g 柴胡6g"


@pytest.fixture
def site(blank, serving):
    """A workspace with no corpus."""
    with serving(blank.root) as client:
        yield client


def settled(client, response):
    """The page that a browser would show once the work has ended."""
    while "Refresh" in response.headers:
        time.sleep(0.05)
        response = client.get(response.url)
    assert response.status_code == 200
    page = BeautifulSoup(response.text, "lxml")
    page.address = response.url.path
    return page


def send(client, text, name="mine.csv"):
    return settled(client, client.post("/study/upload", files={"file": (name, text.encode("gb18030"))}))


def choose(client, page, **changes):
    """Sends the page's form, as it stands but for the changes."""
    fields = {tag["name"]: tag["value"] for tag in page.select("#choices input")}
    for tag in page.select("#choices select"):
        fields[tag["name"]] = (tag.select_one("[selected]") or tag.option)["value"]
    return settled(client, client.post(page.address, data=fields | changes))


def herbs(page):
    return [" ".join(tag.text.split()) for tag in page.select("#prescriptions .chips li")]


def test_from_an_unclear_upload_to_the_downloads_in_a_browser(site, visit):
    page = visit("/study", at=site, locale="zh-CN", viewport={"width": 390, "height": 800})
    page.set_input_files("[type=file]", {"name": "医案.csv", "mimeType": "text/csv", "buffer": TABLE.encode("gbk")})
    page.get_by_role("button", name="上传").click()
    expect(page.locator("#problem")).to_contain_text("医案.csv 的 内服, 外用 各列都有药物")
    page.select_option("[name='role:1']", "composition")
    page.get_by_role("button", name="重新读取").click()
    page.get_by_label("鑫鑫根").fill("黄芩")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390 and not page.evaluate("window.ran")
    page.get_by_role("button", name="开始分析").first.click()
    page.wait_for_selector("#answered")
    with page.expect_download() as clean:
        page.get_by_role("button", name="下载规范后的表格").click()
    doses = zipfile.ZipFile(clean.value.path()).read("doses.csv").decode("utf-8-sig")
    assert "A1,黄芩,9,鑫鑫根9g,2" in doses.splitlines()
    with page.expect_download() as study:
        page.get_by_role("button", name="下载研究结果").click()
    assert '{"herb": "黄芩", "count": 2' in zipfile.ZipFile(study.value.path()).read("study.json").decode()
    page.locator("tr:has-text('党参') button[value^='herbs.']").first.click()
    expect(page.locator(".hits li")).to_have_count(1)
    expect(page.locator(".hits li")).to_contain_text("A2")


def test_a_role_is_changed_and_given_back(site):
    page = send(site, "处方号,药名,剂量,数量\n7,柴胡,10,70\n7,黄芩,9,63\n8,党参,15,105\n8,白术,12,84")
    assert herbs(page)[0] == "柴胡 10 g"
    page = choose(site, page, **{"role:2": "unused", "role:3": "dose"})
    assert herbs(page)[0] == "柴胡 70 g"
    page = choose(site, page, by="row")
    assert len(page.select("#prescriptions > li")) == 4 and herbs(page)[0] == "柴胡 70 g"
    assert herbs(choose(site, page, **{"role:2": "", "role:3": ""}))[0] == "柴胡 10 g"


def test_a_refused_decision_comes_back_to_be_mended(site):
    page = choose(site, send(site, PLAIN), **{"name:鑫鑫根": "淼淼根"}, run="1")
    assert "淼淼根 is not a known herb" in page.select_one("#problem").text
    assert page.select_one("#names input")["value"] == "淼淼根" and page.select("#rows td")
    assert herbs(choose(site, page, **{"name:鑫鑫根": "new"}))[1] == "鑫鑫根 9 g"


def test_an_upload_is_private_and_leaves_nothing(site, blank, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = set(blank.root.rglob("*"))
    page = choose(site, send(site, PLAIN, "../../mine.csv"), **{"name:鑫鑫根": "黄芩"})
    assert page.h1.text == "mine.csv"
    assert "names.csv" in zipfile.ZipFile(io.BytesIO(site.post(f"{page.address}/clean").content)).namelist()
    assert set(blank.root.rglob("*")) == before and not list(scratch.iterdir())
    key = Path(page.address).name
    with httpx.Client(base_url=site.base_url, trust_env=False) as other:
        asked = [other.get(page.address), other.get(f"/study?upload={key}"), other.post(f"{page.address}/clean")]
        assert {response.status_code for response in asked} == {404} and key not in other.get("/study/upload").text
    site.post(f"{page.address}/discard")
    assert "upload it again" in site.problem(page.address, status=404)


def test_an_upload_goes_with_time_with_newer_ones_and_with_signing_out(blank, serving, monkeypatch):
    with serving(blank.root, Access(token="t" * 16)) as site:
        assert site.post("/study/upload", files={"file": ("a.csv", PLAIN)}).status_code == 401
        site.post("/login", data={"token": "t" * 16})
        pages = [send(site, PLAIN) for _ in range(uploads.MOST_FOR_ONE_BROWSER + 1)]
        assert [site.get(page.address).status_code for page in pages[:2]] == [404, 200]
        owner = site.cookies[uploads.OWNER_COOKIE]
        site.post("/logout")
        site.post("/login", data={"token": "t" * 16})
        site.cookies[uploads.OWNER_COOKIE] = owner
        assert site.get(pages[1].address).status_code == 404
    held = uploads.Uploads()
    held.add(reading.UploadedFile("a.csv", b""), "me")
    held.discard_idle()
    assert held.of("me")
    monkeypatch.setattr(uploads, "IDLE_MINUTES", 0)
    held.discard_idle()
    assert not held.of("me")


def test_a_file_may_be_as_large_as_a_sources_and_no_other_body(site, blank):
    large = PLAIN + "\n" * 200_000
    page = send(site, large)
    assert herbs(page)
    assert "64 KB" in site.problem(page.address, {"by": large}, 413)
    blank.settings.write_text("crawl.max_file_mb = 0.1")
    response = site.post("/study/upload", files={"file": ("a.csv", large)})
    assert response.status_code == 413 and "The file is over 0.1 MB" in response.text


def test_long_work_shows_its_progress(site, monkeypatch):
    halfway, go_on, parse = threading.Event(), threading.Event(), reading.parse_table

    def slowly(table, rules, advance):
        return parse(table, rules, lambda: (advance(), halfway.set(), go_on.wait(30)))

    monkeypatch.setattr(reading, "parse_table", slowly)
    monkeypatch.setattr(uploads, "QUICK_SECONDS", 0)
    response = site.post("/study/upload", files={"file": ("a.csv", PLAIN)})
    assert halfway.wait(30)
    bar = site.page(response.url.path).progress
    assert (bar["value"], bar["max"]) == ("1", "2")
    assert "still being worked on" in site.problem(response.url.path, {"by": "row"})
    go_on.set()
    assert herbs(settled(site, response))


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [("a.xlsx", PLAIN, "a.xlsx cannot be opened"), ("a.csv", "", "a.csv is empty"), ("a.json", "{", "a.json, line 1")],
)
def test_a_refusal_names_the_file_as_it_was_sent(site, name, text, said):
    assert send(site, text, name).select_one("#problem").text.startswith(said)
