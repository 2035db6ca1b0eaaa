"""What RFC 9309, sitemaps, Chinese encodings and spreadsheets ask of a reader."""

import json
import zipfile

import openpyxl
import pytest

from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_table, write_table
from fangji.tasks.sources import client
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.transport import FetchError, Transport

FORBIDDING = b"User-agent: *\nDisallow: /*/f1/\n"


@pytest.mark.parametrize("status", [203, 206])
def test_any_successful_robots_file_counts(site, crawl, status):
    site.pages["/robots.txt"] = lambda handler: handler.reply(status, FORBIDDING)
    assert crawl(site.source).disallowed == 1


def test_a_long_robots_file_is_read_as_far_as_the_limit(site, crawl):
    site.pages["/robots.txt"] = FORBIDDING + b"# filler\n" * 200_000
    summary = crawl(site.source)
    assert (summary.problem, summary.disallowed) == ("", 1)


def test_robots_may_lie_on_another_host(site, serve, crawl):
    other = serve()
    other.pages["/rules.txt"] = FORBIDDING
    site.pages["/robots.txt"] = lambda handler: handler.reply(301, headers={"Location": f"{other.origin}/rules.txt"})
    assert crawl(site.source).disallowed == 1


def test_robots_is_read_again_when_it_is_old(site, crawl, monkeypatch):
    monkeypatch.setattr(client, "ROBOTS_SECONDS", -1)
    site.pages["/robots.txt"] = ["", FORBIDDING]
    assert crawl(site.source).disallowed == 1


def test_a_sitemap_leads_to_pages_that_nothing_links_to(site, crawl, extracted):
    site.pages["/robots.txt"] = f"Sitemap: {site.origin}/sitemap.xml\n"
    site.pages["/sitemap.xml"] = f"<urlset><url><loc>{site.origin}{site.path(9)}</loc></url></urlset>"
    site.pages[site.path(9)] = site.formula("孤方")
    crawl(site.source)
    assert "孤方" in extracted(site.source).column("name")


def test_a_gbk_site_gets_its_queries_and_redirects_in_gbk(site, crawl, extracted):
    row = "<table><tr><th>方名<th>组成<th>主治<tr><td>{}<td>麻黄三两，桂枝二两<td>恶寒发热</table>"
    moved = {"Location": "/散".encode("gbk").decode("latin-1")}
    site.pages = {
        "/": (row.format("甲") + '<a href="/list?q=汤">下一页</a>').encode("gbk"),
        "/list?q=%CC%C0": lambda handler: handler.reply(302, headers=moved),
        "/%C9%A2": row.format("乙").encode("gbk"),
    }
    source = SourceOptions(name="site", profile="table", url=site.origin + "/", encoding="gbk")
    crawl(source)
    assert sorted(extracted(source).column("name")) == ["乙", "甲"]


def test_a_socks_proxy_that_is_down_is_a_failed_connection(serve, monkeypatch):
    closed = serve().origin.replace("http", "socks5h").rpartition(":")[0] + ":1"
    transport = Transport("test", 1)
    monkeypatch.setattr(transport, "_environment", lambda *_: {"proxies": {"all": closed}, "stream": True})
    with pytest.raises(FetchError, match="no connection"):
        transport.get(serve().origin, {}, 5, 100)


def test_big5_keeps_the_characters_of_hong_kong(workspace, extracted):
    (workspace.root / "old.csv").write_bytes("方名,組成,主治\n甲,麻黃三兩，桂枝二兩,表裏恒熱\n".encode("big5hkscs"))
    assert extracted(SourceOptions(name="old", path="old.csv", encoding="big5")).column("indication") == ["表裏恒熱"]


def test_a_zip_from_chinese_windows_keeps_its_names(workspace, site, extracted):
    file = workspace.root / "pages.zip"
    with zipfile.ZipFile(file, "w") as packed:
        packed.writestr("NAME.html", site.formula("甲"))
    file.write_bytes(file.read_bytes().replace(b"NAME", "方剂".encode("gbk")))
    assert extracted(SourceOptions(name="saved", path="pages.zip", profile="zysj")).column("path") == ["方剂.html"]


def test_a_huge_field_in_json_is_a_reject(workspace, extracted):
    rows = [{"组成": "麻黄三两，桂枝二两", "主治": "恶寒" * times} for times in (1, 200_000)]
    (workspace.root / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = extracted(SourceOptions(name="rows", path="rows.jsonl"))
    assert (result.column("indication"), result.reasons) == (["恶寒"], ["field_too_long"])


def test_a_full_width_equals_sign_stays_text(tmp_path):
    write_table(file := tmp_path / "out.csv", ["name"], [["＝1+1"]])
    assert "'＝1+1" in file.read_text("utf-8")
    assert read_table(file, ["name"]).rows[0].cells == {"name": "＝1+1"}


def test_a_workbook_that_openpyxl_misreads_gets_a_sentence(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["组成"])
    book.active.append(['="麻黄"&"三两"'])
    book.save(file := tmp_path / "formula.xlsx")
    with pytest.raises(UserError, match="A2, is a formula with no value"):
        read_table(file, ["组成"])

    with zipfile.ZipFile(file) as old, zipfile.ZipFile(odd := tmp_path / "odd.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</fills>", b"<fill/></fills>"))
    with pytest.raises(UserError, match="A2, is a formula with no value"):  # whatever its styles
        read_table(odd, ["组成"])


def test_a_dose_in_scientific_notation_keeps_its_size(workspace, extracted):
    (workspace.root / "wide.csv").write_text("主治,药物1,剂量1,药物2,剂量2\n头痛,麻黄,1.50E+01,桂枝,1e1\n", "utf-8")
    assert extracted(SourceOptions(name="wide", path="wide.csv")).column("composition") == ["麻黄 15\n桂枝 10"]
