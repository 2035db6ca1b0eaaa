"""Which URLs belong to a site, and the path by which each is known."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urljoin, urlsplit

from requests.utils import requote_uri

from fangji.tasks.sources.pages import PageReading
from fangji.tasks.sources.profile import Profile

MAX_URL_LENGTH = 2000


def path_of(url: str) -> str:
    """One spelling of the URL's path and query."""
    parts = urlsplit(url)
    path = requote_uri((parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
    return re.sub("%[0-9a-f]{2}", lambda escape: escape[0].upper(), path, flags=re.IGNORECASE)


def host_of(url: str) -> str:
    """The host, with its port unless that is the usual one. "" for what is no plain web address."""
    try:
        parts = urlsplit(url)
        usual = {"http": 80, "https": 443}.get(parts.scheme)
        # Parsers disagree on where the host ends in http://a\@b, so no URL with a user name passes.
        if usual is None or not parts.hostname or "@" in parts.netloc or "\\" in parts.netloc:
            return ""
        return parts.hostname if parts.port in (None, usual) else f"{parts.hostname}:{parts.port}"
    except ValueError:
        return ""


def on_host_of(url: str, path: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}{path}"


def resolve(base: str, link: str) -> str:
    try:
        return urljoin(base, link).partition("#")[0]
    except ValueError:
        return ""


def is_sitemap(path: str) -> bool:
    return bool(re.search(r"sitemap[^?]*\.xml$", path, re.IGNORECASE))


class Site:
    def __init__(self, profile: Profile) -> None:
        self.start = {path_of(url): url for url in profile.start}
        self.hosts = {host_of(url) for url in profile.start} | {host_of(f"http://{host}") for host in profile.hosts}
        self.hosts.discard("")
        self._links = profile.links
        self.is_chained = not profile.links.lists  # with no lists, pages are found through one another

    def url_of(self, path: str) -> str:
        return on_host_of(next(iter(self.start.values())), path)

    def is_list(self, path: str) -> bool:
        """A page that is there for its links, and is not expected to hold a prescription."""
        return is_sitemap(path) or _matches(self._links.lists, path) or not _matches(self._links.prescriptions, path)

    def links(self, reading: PageReading, url: str) -> dict[str, str]:
        """The URLs to follow from the page at `url`, by path."""
        base, wanted = resolve(url, reading.base), (*self._links.prescriptions, *self._links.lists)
        found = self.own(resolve(base, link) for link in reading.links if len(link) <= MAX_URL_LENGTH)
        nested = is_sitemap(path_of(url))
        return {path: to for path, to in found.items() if _matches(wanted, path) or (nested and is_sitemap(path))}

    def own(self, urls: Iterable[str]) -> dict[str, str]:
        """Those on this site, by path."""
        return {path_of(url): url for url in urls if host_of(url) in self.hosts}


def _matches(patterns: Iterable[re.Pattern[str]], path: str) -> bool:
    return any(pattern.fullmatch(path) or pattern.fullmatch(unquote(path)) for pattern in patterns)
