"""Politeness and retries. Times are only ever checked for being long enough."""

import gzip
import subprocess
import sys
import threading

import pytest

from fangji.tasks.sources.options import CrawlOptions

CRAWL = """
import sys, pathlib
from fangji.tasks.sources.fetch import *
source = SourceOptions(name=sys.argv[1], profile="zysj", url=sys.argv[2])
fetch_source(Workspace(pathlib.Path(sys.argv[3])), source, CrawlOptions(rate=10))
"""


def span(site):
    times = [when for path, when, _ in site.requests if path != "/robots.txt"]
    return max(times) - min(times)


def test_the_default_is_one_request_a_second():
    assert CrawlOptions().rate == 1


def test_robots_rules_hold_for_links_and_redirects(site, crawl, extracted):
    site.pages["/robots.txt"] = "\ufeffUser-agent: *\nDisallow: /*/f1/\nDisallow: /*/f2/\nAllow: /*/f2/index.html\n"
    site.pages[site.path(0)] = lambda handler: handler.reply(301, headers={"Location": site.path(1)})
    assert crawl(site.source).disallowed == 2
    assert not site.times_asked(site.path(1))
    assert extracted(site.source).column("name") == ["方2", "方3", "方4", "方5"]


@pytest.mark.parametrize(
    "robots", [503, "User-agent: fangji\nDisallow: /\n", "User-agent: *\nCrawl-delay: 86400\n"], ids=str
)
def test_no_page_is_asked_for_without_leave(site, crawl, robots):
    site.pages["/robots.txt"] = robots
    assert "robots.txt" in crawl(site.source).problem
    assert {path for path, _, _ in site.requests} == {"/robots.txt"}


def test_crawl_delay_holds_with_the_rate_limit_lifted(site, crawl):
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.1\n"
    crawl(site.source)
    assert span(site) > 0.45


def test_the_rate_limit_holds_across_processes(site, tmp_path):
    both_running = threading.Barrier(2, timeout=60)
    site.pages["/robots.txt"] = lambda handler: (both_running.wait(), handler.reply(404))
    command = [sys.executable, "-c", CRAWL]
    crawls = [subprocess.Popen([*command, name, site.source.url, tmp_path]) for name in ("one", "two")]
    assert [process.wait() for process in crawls] == [0, 0]
    assert site.bodies_sent == 14
    assert span(site) > 1.1  # each on its own would take 0.6 s


def test_requests_name_us_and_carry_no_password(site, crawl, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login name password word\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    crawl(site.source, contact="data@example.org")
    for _, _, headers in site.requests:
        assert headers["User-Agent"].startswith("fangji/")
        assert "data@example.org" in headers["User-Agent"]
        assert "Authorization" not in headers


def test_loopback_is_not_sent_through_a_proxy(site, serve, crawl, monkeypatch):
    proxy = serve()
    monkeypatch.setenv("http_proxy", proxy.origin)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    assert crawl(site.source).downloaded == 7
    assert not proxy.requests


FAULTS = {
    "429": 429,
    "503": 503,
    "cut body": lambda handler: handler.reply(200, b"<div>", {"Content-Length": 999}),
    "cut chunks": lambda handler: handler.reply(
        200, b"9\r\n<d", {"Content-Length": None, "Transfer-Encoding": "chunked"}
    ),
    "hang-up": lambda handler: None,
    "bad gzip": lambda handler: handler.reply(200, b"plain", {"Content-Encoding": "gzip"}),
    "odd Retry-After": lambda handler: handler.reply(503, headers={"Retry-After": "soon"}),
    "silence": lambda handler: handler.rfile.read(1),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_passing_faults_are_retried(site, crawl, extracted, fault):
    site.pages[site.path(0)] = [FAULTS[fault], site.formula("方0")]
    assert crawl(site.source, timeout=0.5 if fault == "silence" else 30).failed == 0
    assert extracted(site.source).column("name")[0] == "方0"


def test_retries_back_off_and_end(site, crawl):
    site.pages |= {site.path(0): 500, site.path(1): 403}
    assert crawl(site.source, retries=3, backoff=0.03).failures == {"http_500": 1, "http_403": 1}
    times = site.times_asked(site.path(0))
    assert (len(times), len(site.times_asked(site.path(1)))) == (4, 1)
    assert times[3] - times[2] >= 0.12


def test_retry_after_is_capped_and_rests_the_whole_host(site, crawl):
    site.pages[site.path(0)] = [lambda handler: handler.reply(429, headers={"Retry-After": 99999}), site.formula("方0")]
    assert crawl(site.source, max_wait=1, rate=8).failed == 0
    refused, retried = site.times_asked(site.path(0))
    assert retried - refused >= 1
    assert sum(refused < when < refused + 1 for _, when, _ in site.requests) <= 2  # some may be under way


def test_links_start_from_where_a_redirect_ended(site, crawl, extracted):
    site.pages["/zhongyaofang/index_1.html"] = site.listing(["f1/index.html"])
    site.pages["/"] = lambda handler: handler.reply(302, headers={"Location": "/zhongyaofang/index_1.html"})
    source = site.source.model_copy(update={"url": site.origin})
    assert [crawl(source).pages for _ in range(2)] == [2, 2]
    assert extracted(source).column("name") == ["方1"]


def test_a_compressed_page_is_unpacked(site, crawl, extracted):
    packed = gzip.compress(site.formula("方0", "甘草" * 50_000).encode())
    site.pages[site.path(0)] = lambda handler: handler.reply(200, packed, {"Content-Encoding": "gzip"})
    crawl(site.source)
    assert extracted(site.source).column("composition")[0] == "甘草" * 50_000
