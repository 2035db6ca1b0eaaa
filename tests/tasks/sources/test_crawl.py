"""What a crawl fetches, and what stays in the corpus as a site changes or fails."""

import shutil

import pytest

from fangji.plumbing.errors import UserError
from fangji.tasks.sources import shards
from fangji.tasks.sources.profile import BUILT_IN

NAMES = [f"方{number}" for number in range(6)]
LIST = "/zhongyaofang/index_2.html"
LOGIN = "<form>请登录</form>"
LOGIN_WITH_MENU = f'{LOGIN}<a href="/zhongyaofang/index_9.html">目录</a>'


def test_every_page_becomes_a_record_or_a_reject(site, crawl, extracted):
    site.pages |= {site.path(0): 404, site.path(1): "<p>广告</p>", site.path(2): 500}
    site.pages[site.START] += site.listing(
        ["/about.html", f"{site.path(3)}#top", "mailto:a@b", "http://[", "f4/index.html"]
    )
    summary = crawl(site.source)
    assert (summary.pages, summary.downloaded, summary.missing, summary.failed, summary.problem) == (7, 5, 1, 1, "")
    result = extracted(site.source)
    assert result.column("name") == NAMES[3:]
    assert result.reasons == ["gone", "no_prescription", "http_500"]
    assert len(site.times_asked(site.path(3))) == len(site.times_asked(site.path(4))) == 1
    assert not site.times_asked("/about.html")


def test_only_changed_pages_are_downloaded_and_parsed(site, crawl, extracted):
    assert crawl(site.source).parsed + extracted(site.source).parsed == 7
    before = extracted(site.source)
    again = crawl(site.source)
    assert (again.unchanged, again.downloaded, again.parsed, site.bodies_sent) == (7, 0, 0, 7)
    assert extracted(site.source).folders == before.folders

    site.pages[site.path(2)] = site.formula("方2", "甘草一两")
    edited, after = crawl(site.source), extracted(site.source)
    assert (edited.downloaded, edited.parsed, after.parsed) == (1, 1, 0)
    assert after.column("composition")[2] == "甘草一两"
    assert after.column("id") == before.column("id")


def test_a_site_without_etags_is_asked_by_date(site, crawl):
    date, body = "Mon, 01 Jan 2024 00:00:00 GMT", site.formula("方0").encode()
    site.pages[site.path(0)] = lambda handler: handler.reply(200, body, {"Last-Modified": date})
    crawl(site.source)
    assert crawl(site.source).parsed == 0
    assert [headers.get("If-Modified-Since") for path, _, headers in site.requests if path == site.path(0)] == [
        None,
        date,
    ]


def test_a_new_port_changes_nothing(site, serve, crawl, extracted):
    crawl(site.source)
    before, moved = extracted(site.source), serve().fill(6)
    assert crawl(moved.source).unchanged == 7
    assert moved.bodies_sent == 0
    assert extracted(moved.source).folders == before.folders


@pytest.mark.parametrize("reply", [503, 403, LOGIN, ""])
def test_a_page_that_fails_for_now_keeps_its_good_copy(site, crawl, extracted, reply):
    crawl(site.source)
    site.pages[site.path(1)] = reply
    summary = crawl(site.source)
    assert (summary.failed, summary.gone, summary.problem) == (1, 0, "")
    result = extracted(site.source)
    assert (result.column("name"), result.rejects) == (NAMES, [])


def test_pages_that_are_gone_leave_are_counted_once_and_may_return(site, crawl, extracted):
    crawl(site.source)
    site.fill(5).pages |= {site.path(0): 404, site.path(1): 410}
    assert crawl(site.source).gone == 3
    result = extracted(site.source)
    assert (result.column("name"), result.reasons) == (NAMES[2:5], ["gone", "gone"])
    assert crawl(site.source).gone == 0
    assert crawl(site.fill(6).source).downloaded == 1
    assert extracted(site.source).column("name") == NAMES


@pytest.mark.parametrize("reply", [503, 404, LOGIN, LOGIN_WITH_MENU])
def test_a_failed_list_does_not_unlink_pages(site, crawl, extracted, reply):
    site.pages[site.START] = site.listing([*map(site.path, range(4)), LIST])
    site.pages[LIST] = site.listing(map(site.path, (4, 5)))
    crawl(site.source)
    # Page 3 has moved on to the list that fails, and page 5 is really gone.
    site.pages |= {site.START: site.listing([*map(site.path, range(3)), LIST]), LIST: reply, site.path(5): 404}
    assert crawl(site.source).gone == 1
    assert extracted(site.source).column("name") == NAMES[:5]


@pytest.mark.parametrize("everything", [503, 404, 403, LOGIN, LOGIN_WITH_MENU, "redirect"])
@pytest.mark.parametrize("spares_start", [False, True])
def test_a_broken_site_is_a_problem_and_loses_nothing(site, crawl, extracted, everything, spares_start):
    crawl(site.source)
    before = extracted(site.source).records
    site.pages = {"/login": LOGIN, "/robots.txt": 404} | ({site.START: site.pages[site.START]} if spares_start else {})
    site.other = (lambda to: to.reply(302, headers={"Location": "/login"})) if everything == "redirect" else everything
    for _ in range(2):
        summary = crawl(site.source)
        assert summary.problem
        assert summary.gone == 0
        assert summary.start_reached == (spares_start or everything == LOGIN_WITH_MENU)
        assert extracted(site.source).records == before
    site.other = 404
    assert crawl(site.fill(6).source).problem == ""
    assert extracted(site.source).records == before


def test_a_site_may_shrink_if_the_user_says_so(site, crawl):
    crawl(site.source)
    assert "max_loss" in crawl(site.fill(1).source).problem
    assert crawl(site.source, max_loss=1).gone == 5


def test_a_crawl_gives_up_on_a_site_that_went_down_and_resumes(serve, crawl, extracted):
    site = serve().fill(40)
    site.pages |= dict.fromkeys(map(site.path, range(2, 40)), 503)
    summary = crawl(site.source, max_failures=3, concurrency=1)
    assert "It is down" in summary.problem
    assert summary.failed == 3
    summary = crawl(site.fill(40).source)
    assert (summary.problem, summary.resumed, len(extracted(site.source).records)) == ("", 2, 40)


def test_a_new_profile_reads_a_new_design_without_the_network(site, crawl, extracted, workspace):
    crawl(site.source)
    site.pages |= {site.path(number): f"<article><h1>新{number}</h1><i>甘草</i></article>" for number in range(6)}
    assert crawl(site.source).failures == {"unreadable": 6}
    workspace.profiles.mkdir()
    addition = '[[records]]\nlayout = "blocks"\nblock = "article"\nfields = { name = "h1", composition = "i" }\n'
    (workspace.profiles / "zysj.toml").write_text((BUILT_IN / "zysj.toml").read_text("utf-8") + addition, "utf-8")
    site.requests.clear()
    assert extracted(site.source).column("name", "composition") == [(f"新{number}", "甘草") for number in range(6)]
    assert not site.requests


def test_the_cache_can_be_deleted(site, crawl, extracted, workspace):
    crawl(site.source)
    before = extracted(site.source).records
    shutil.rmtree(workspace.cache)
    result = extracted(site.source)
    assert (result.records, result.parsed) == (before, 7)


def test_a_capped_crawl_says_so_and_removes_nothing(site, crawl, extracted):
    summary = crawl(site.source, max_pages=3)
    assert (summary.capped, summary.pages, summary.problem) == ("max_pages", 3, "")
    assert extracted(site.source).column("name") == NAMES[:2]
    assert crawl(site.source, max_pages=7).capped == ""
    assert crawl(site.source, max_pages=3).gone == 0
    assert extracted(site.source).column("name") == NAMES


def test_a_first_crawl_that_finds_nothing_is_a_problem(site, crawl):
    site.pages |= dict.fromkeys(map(site.path, range(6)), LOGIN)
    assert "check its profile" in crawl(site.source).problem


def test_extraction_needs_a_crawl(site, extracted):
    with pytest.raises(UserError, match="fangji crawl"):
        extracted(site.source)


def test_an_added_page_changes_few_shards(serve, crawl, extracted, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_SIZE", 8)
    site = serve().fill(60)
    crawl(site.source)
    before = extracted(site.source)
    site.pages[site.path("")] = site.formula("首方")
    site.pages[site.START] += site.listing([site.path("")])
    crawl(site.source)
    after = extracted(site.source)
    assert after.column("name") == ["首方", *before.column("name")]
    assert len(before.folders) > 5
    assert len(set(after.folders) - set(before.folders)) <= 2


def test_a_table_is_followed_through_its_pages(serve, crawl, extracted):
    site, head = serve(), "<table><tr><th>方名<th>组成<th>主治"
    site.pages["/%E6%96%B9"] = f'{head}<tr><td>甲<td>甘草<td>咳</table><a href="?p=2">下一页</a><a href="/x">关于</a>'
    site.pages["/%E6%96%B9?p=2"] = f"{head}<tr><td>乙<td>桔梗<td>喘</table>"
    source = site.source.model_copy(update={"profile": "table", "url": f"{site.origin}/方"})
    assert crawl(source).pages == 2
    assert extracted(source).column("name") == ["甲", "乙"]
