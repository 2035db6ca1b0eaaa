"""Servers that would hold a crawl for ever, or fill its memory."""

import re
import resource
import time
import tracemalloc
import zlib
from functools import cache
from pathlib import Path

import pytest

MEGABYTE = b" " * 2**20
STATUS = Path("/proc/self/status")


@pytest.fixture(autouse=True)
def memory_cap():
    """The system refuses 400 MB more than the process has now, and the test fails at 40."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    if STATUS.exists():
        in_use = int(re.search(r"VmData:\s*(\d+)", STATUS.read_text())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (in_use + 400 * 2**20, limits[1]))
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 40 * 2**20
    finally:
        tracemalloc.stop()
        resource.setrlimit(resource.RLIMIT_DATA, limits)


def gigabyte(status=200, **headers):
    def send(handler):
        handler.reply(status, headers={"Content-Length": None} | {k.replace("_", "-"): v for k, v in headers.items()})
        for _ in range(1024):
            handler.wfile.write(MEGABYTE)

    return send


@cache
def bomb():
    """A gigabyte as a megabyte of gzip: after a full flush, each megabyte packs to the same bytes."""
    packer = zlib.compressobj(wbits=31)
    first, later = (packer.compress(MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + later * 1023


def drip(start):
    def send(handler):
        handler.wfile.write(start)
        for _ in range(3000):
            handler.wfile.write(b"a")
            time.sleep(0.02)

    return send


REFUSED = {
    "1 GB announced": (gigabyte(Content_Length=2**30), "too_large"),
    "1 GB unannounced": (gigabyte(), "too_large"),
    "1 GB error page": (gigabyte(403), "http_403"),
    "bomb": (lambda handler: handler.reply(200, bomb(), {"Content-Encoding": "gzip"}), "too_large"),
    "a million tags": (b"<b>" * 10**6, "too_large"),
    "redirect loop": (lambda handler: handler.reply(302, headers={"Location": handler.path}), "redirect_loop"),
    "redirect loop of 1 GB": (gigabyte(302, Location="index.html"), "redirect_loop"),
    "redirect to a file": (lambda handler: handler.reply(302, headers={"Location": "file:///x"}), "off_site_redirect"),
    "dripping body": (drip(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n"), "timeout"),
    "dripping header": (drip(b"HTTP/1.1 200 OK\r\nServer: "), "timeout"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_page_is_refused_and_the_rest_is_kept(serve, crawl, extracted, case):
    site = serve().fill(2)
    site.pages[site.path(0)], reason = REFUSED[case]
    summary = crawl(site.source, retries=0, timeout=1 if reason == "timeout" else 30)
    assert summary.failures == {reason: 1}
    result = extracted(site.source)
    assert (result.column("name"), result.reasons) == (["方1"], [reason])


def test_another_host_is_never_asked(site, serve, crawl):
    other = serve().fill(9)
    address = other.origin + other.path(8)
    site.pages[site.path(0)] = lambda handler: handler.reply(302, headers={"Location": address})
    site.pages[site.START] += site.listing([address, address.replace("//", f"{site.origin[5:]}@"), address[5:]])
    assert crawl(site.source).failures == {"off_site_redirect": 1}
    assert not other.requests


def test_endless_pagination_is_cut(site, crawl, extracted):
    def endless(handler):
        following = int(re.search(r"\d+", handler.path)[0]) + 1
        handler.reply(200, site.listing([f"index_{following}.html", site.path(0)]).encode())

    site.other, site.pages["/robots.txt"] = endless, 404
    site.pages[site.START] += site.listing(["index_1.html"])
    summary = crawl(site.source)
    assert (summary.capped, summary.pages, summary.problem) == ("max_barren_depth", 29, "")
    assert len(extracted(site.source).records) == 6


def test_a_table_that_repeats_its_last_page_is_cut(serve, crawl):
    site, table = serve(), "<table><tr><th>组成<th>主治<tr><td>甘草<td>咳</table>"
    site.other = lambda handler: handler.reply(200, f'{table}<a rel="next" href="{handler.path}x">»</a>'.encode())
    summary = crawl(site.source.model_copy(update={"profile": "table"}), max_barren_depth=3)
    assert (summary.capped, summary.pages) == ("max_barren_depth", 5)
