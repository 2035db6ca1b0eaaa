"""What a fetch did, for gates and for people."""

from typing import Literal

from pydantic import BaseModel


class FetchSummary(BaseModel):
    """pages = downloaded + unchanged + resumed + failed + missing + disallowed."""

    source: str
    pages: int = 0  # start pages and followed links, lists too
    downloaded: int = 0  # new or changed
    unchanged: int = 0
    resumed: int = 0  # fetched before this crawl was broken off, and not asked for again
    failed: int = 0  # no good copy this time; the last good one stays
    missing: int = 0  # 404 or 410
    disallowed: int = 0  # by robots.txt
    gone: int = 0  # prescription pages that left the corpus in this crawl
    parsed: int = 0
    failures: dict[str, int] = {}  # `failed`, by reason
    start_reached: bool = True
    capped: Literal["", "max_pages", "max_barren_depth"] = ""  # the option that ended the crawl early
    problem: str = ""  # why the site cannot be believed today; if there is one, no page left the corpus
