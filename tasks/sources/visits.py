"""What one request's result means for a page's copies in the archive."""

from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urlsplit

from fangji.tasks.sources.readings import Readings
from fangji.tasks.sources.site import Site, host_of, on_host_of, path_of
from fangji.tasks.sources.transport import FetchError, Reply
from fangji.warehouse.archive import Archive, ArchivedPage, Copy

Outcome = Literal["downloaded", "unchanged", "resumed", "failed", "missing", "disallowed"]
_PERMANENT_OUTCOMES: dict[str, Outcome] = {"gone": "missing", "disallowed_by_robots": "disallowed"}


@dataclass(frozen=True)
class PageVisit:
    page: ArchivedPage
    outcome: Outcome
    detail: str = ""


def validators(page: ArchivedPage, site: Site) -> dict[str, str]:
    """The good copy's: by a login page's date, the real page would never seem to have changed."""
    copy = page.good or page.newer
    if not copy or (host_of(copy.url) not in site.hosts and urlsplit(copy.url).hostname != urlsplit(page.url).hostname):
        return {}
    headers = {"If-None-Match": copy.etag, "If-Modified-Since": copy.last_modified if page.good else ""}
    return {name: value for name, value in headers.items() if value}


def address_of(copy: Copy, page: ArchivedPage) -> str:
    """Where the copy's links start from today, though the site had another port when it was fetched."""
    return on_host_of(page.url, path_of(copy.url))


def settle(
    page: ArchivedPage, result: Reply | FetchError, site: Site, archive: Archive, readings: Readings
) -> PageVisit:
    """A good copy gives way only to another good copy."""
    if isinstance(result, FetchError):
        standing = "gone" if page.standing == "unlinked" else page.standing
        page = replace(page, failure=result.reason, standing=standing)
        return PageVisit(page, _PERMANENT_OUTCOMES.get(result.reason, "failed"), str(result))
    known = page.good or page.newer
    if result.status == 304 and known:
        copy = known
    else:
        etag, last_modified = (_header(result, name) for name in ("ETag", "Last-Modified"))
        copy = archive.add_copy(page, result.url, result.body, etag, last_modified)
    outcome: Outcome = "unchanged" if copy.id in [old.id for old in (page.good, page.newer) if old] else "downloaded"
    if _is_good(copy, page, site, archive, readings):
        return PageVisit(replace(page, good=copy, newer=None, failure="", standing="kept"), outcome)
    if not page.good and page.path not in site.start:
        return PageVisit(replace(page, newer=copy, failure="", standing="kept"), outcome)
    page = replace(page, newer=None if page.good and copy.id == page.good.id else copy, failure="unreadable")
    return PageVisit(page, "failed", "the profile finds no link or prescription there: a login page, or a new design?")


def _is_good(copy: Copy, page: ArchivedPage, site: Site, archive: Archive, readings: Readings) -> bool:
    def links(of: Copy) -> set[str]:
        return site.links(readings.of(of.sha256, archive.body), address_of(of, page)).keys() - {page.path}

    if readings.of(copy.sha256, archive.body).has_prescription:
        return True
    if not site.is_list(page.path) or not (found := links(copy)):
        return False
    # A login page may carry the site's menu, so a list of prescriptions must still list some.
    if page.good and page.path not in site.start and all(map(site.is_list, found)):
        return all(map(site.is_list, links(page.good)))
    return True


def _header(reply: Reply, name: str) -> str:
    value = reply.headers.get(name, "").strip()
    return value if value.isprintable() and len(value) < 500 else ""
