"""The archive under a kill, a full disk, pruning and a later release."""

import errno
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from fangji.plumbing.errors import UserError
from fangji.warehouse.archive import open_archive
from fangji.warehouse.pruning import plan_pruning, prune

CRAWL = """
import sys, pathlib
import fangji.warehouse.archive
from fangji.tasks.sources.fetch import *
fangji.warehouse.archive.COMMIT_EVERY_SECONDS = 0
source = SourceOptions(name="site", profile="zysj", url=sys.argv[1])
fetch_source(Workspace(pathlib.Path(sys.argv[2])), source, CrawlOptions(rate=0, concurrency=1))
"""


def test_a_killed_crawl_resumes(site, crawl, extracted, workspace):
    reached = threading.Event()
    site.pages[site.path(5)] = [lambda handler: (reached.set(), handler.rfile.read(1)), site.formula("方5")]
    with subprocess.Popen([sys.executable, "-c", CRAWL, site.source.url, workspace.root]) as process:
        assert reached.wait(60)
        process.kill()
    with pytest.raises(UserError, match="not been crawled to the end"):
        extracted(site.source)
    summary = crawl(site.source)
    assert summary.resumed >= 4
    assert len(site.times_asked(site.path(0))) == 1
    assert len(extracted(site.source).records) == 6
    assert crawl(site.source).resumed == 0


def test_a_full_disk_is_named_and_loses_nothing(site, crawl, extracted, monkeypatch):
    def cramped(*args, connect=sqlite3.connect, **kwargs):
        database = connect(*args, **kwargs)
        database.execute("PRAGMA max_page_count = 1")  # which stops the file at its present size
        return database

    crawl(site.source)
    before = extracted(site.source).records
    site.pages[site.path(0)] = site.formula("方0", "".join(map(chr, range(0x4E00, 0x9000))))
    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"pages\.sqlite") as caught:
        patch.setattr(sqlite3, "connect", cramped)
        crawl(site.source)
    assert caught.value.errno == errno.ENOSPC
    assert extracted(site.source).records == before
    assert crawl(site.source).downloaded == 1


def test_every_body_stays_until_pruned_and_good_copies_stay_after(site, crawl, extracted, workspace):
    crawl(site.source)
    with open_archive(workspace, "site") as archive:
        first = next(archive.pages()).good
    site.pages |= {site.path(0): site.formula("新方"), site.path(1): "请登录"}
    crawl(site.source)
    with open_archive(workspace, "site") as archive:
        assert archive.body(first.sha256) == site.formula("方0").encode()
    assert first.url == site.origin + site.path(0)
    (kept := workspace.versions / "a").mkdir(parents=True)
    workspace.history.write_text('{"format": 2, "current": "a"}')
    assert not plan_pruning(workspace, 1).copies  # nothing says which pages that version needs
    (kept / "inputs.json").write_text(f'{{"format": 2, "pages": {{"site": ["{first.sha256[:16]}"]}}}}')
    assert not plan_pruning(workspace, 1).copies
    (kept / "inputs.json").write_text('{"format": 2, "pages": {}}')
    plan = plan_pruning(workspace, 1)
    assert list(plan.copies["site"].values()) == [site.path(0)]
    prune(workspace, plan)
    with open_archive(workspace, "site") as archive:
        assert archive.body(list(archive.pages())[1].good.sha256) == site.formula("方1").encode()
    assert extracted(site.source).column("name")[:2] == ["新方", "方1"]


def test_a_newer_format_and_a_damaged_file_are_refused(site, crawl, workspace):
    crawl(site.source)
    path = workspace.archive / "site" / "pages.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="upgrade fangji"):
        crawl(site.source)
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="damaged"):
        crawl(site.source)
