"""Polite requests: robots.txt, the rate limit, retries, and redirects that stay on the site."""

import string
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from importlib.metadata import version
from urllib.parse import quote, urlsplit

from protego import Protego
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from fangji.tasks.sources.options import CrawlOptions
from fangji.tasks.sources.pacing import Pacer
from fangji.tasks.sources.site import host_of, resolve
from fangji.tasks.sources.transport import FetchError, Reply, Transport, is_internal
from fangji.warehouse.workspace import Workspace

ROBOT_NAME = "fangji"
MAX_REDIRECTS = 8
MAX_TAGS = 500_000  # each takes some 500 bytes once parsed
_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_ROBOTS_BYTES = 2**20  # the rest is left unread, as RFC 9309 allows
ROBOTS_SECONDS = 24 * 3600


class Client:
    """Safe to share between threads. `hosts` is None for a file, whose checksum vouches for it wherever it lies."""

    def __init__(self, workspace: Workspace, options: CrawlOptions, hosts: Collection[str] | None) -> None:
        about = "; ".join(filter(None, ["crawler for a research corpus of prescriptions", options.contact]))
        self._transport = Transport(f"{ROBOT_NAME}/{version('fangji')} ({about})", options.concurrency)
        self._options, self._hosts, self._pacer = options, hosts, Pacer(workspace.archive / ".hosts")
        self._robots: dict[str, Protego | FetchError] = {}
        self._robots_read = time.monotonic()
        self._robots_lock = threading.Lock()
        self._crawl_delay = 0.0

    def get_page(self, url: str, validators: Mapping[str, str]) -> Reply:
        """A 200, or a 304 if there are validators. Anything else raises FetchError."""
        reply = self._follow(url, validators, self._options.timeout, int(self._options.max_page_mb * 2**20), True)
        if reply.body.count(b"<") > MAX_TAGS:
            raise FetchError("too_large", f"more than {MAX_TAGS:,} tags")
        return reply if reply.status == 304 and validators else _successful(reply)

    def sitemaps(self, url: str) -> list[str]:
        """Those that robots.txt names."""
        with suppress(FetchError):
            return list(self._robots_of(url).sitemaps)
        return []

    def get_file(self, url: str) -> bytes:
        limit = int(self._options.max_file_mb * 2**20)
        return _successful(self._follow(url, {}, self._options.file_timeout, limit, False)).body

    def close(self) -> None:
        self._pacer.stop()
        self._transport.close()

    def _follow(
        self,
        url: str,
        headers: Mapping[str, str],
        seconds: float,
        max_bytes: int,
        as_robot: bool,
        for_robots: bool = False,
    ) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            allowed = self._hosts is None or host_of(url) in self._hosts or (for_robots and self._may_leave_for(url))
            if not host_of(url) or not allowed:
                raise FetchError("off_site_redirect", f"a redirect to {url[:200]}, outside the profile's `hosts`")
            if as_robot and not self._robots_of(url).can_fetch(url, ROBOT_NAME):
                raise FetchError("disallowed_by_robots", "robots.txt forbids it")
            reply = self._retry(url, headers, seconds, max_bytes, for_robots)
            if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                return reply
            url = resolve(url, quote(reply.headers["Location"].encode("latin-1"), safe=string.punctuation))
        raise FetchError("redirect_loop", f"more than {MAX_REDIRECTS} redirects")

    def _may_leave_for(self, url: str) -> bool:
        """robots.txt may lie on another host, but a public site never sends us into the user's own network."""
        hosts = (urlsplit(f"//{host}").hostname or "" for host in self._hosts or ())
        return any(map(is_internal, hosts)) or not is_internal(urlsplit(url).hostname or "")

    def _retry(self, url: str, headers: Mapping[str, str], seconds: float, max_bytes: int, cut: bool) -> Reply:
        """Retry does the sums, but the loop is ours: every try must wait its turn, and a cut body needs one too."""
        options, host = self._options, urlsplit(url).hostname or ""
        retry = Retry(
            options.retries,
            backoff_factor=options.backoff,
            backoff_max=options.max_wait,
            retry_after_max=options.max_wait,
        )
        while True:
            self._pacer.pause(0)
            if interval := max(1 / options.rate if options.rate else 0, self._crawl_delay):
                self._pacer.take_turn(host, interval)
            asked = 0.0
            try:
                reply = self._transport.get(url, headers, seconds, max_bytes, cut)
                if reply.status not in (408, 429) and reply.status < 500:
                    return reply
                with suppress(InvalidHeader, ValueError, OverflowError):
                    asked = retry.parse_retry_after(reply.headers.get("Retry-After", "0"))
                if asked and interval:
                    self._pacer.hold(host, asked)
                raise FetchError(f"http_{reply.status}", f"HTTP status {reply.status}", transient=True)
            except FetchError as error:
                if not error.transient or not retry.total:
                    raise
            retry = retry.increment("GET", url)
            self._pacer.pause(max(asked, retry.get_backoff_time()))

    def _robots_of(self, url: str) -> Protego:
        origin = f"{urlsplit(url).scheme}://{host_of(url)}"
        with self._robots_lock:
            if time.monotonic() - self._robots_read > ROBOTS_SECONDS:
                self._robots, self._robots_read = {}, time.monotonic()
            if origin not in self._robots:
                try:
                    self._robots[origin] = self._read_robots(resolve(url, "/robots.txt"))
                except FetchError as error:
                    self._robots[origin] = error
            robots = self._robots[origin]
        if isinstance(robots, FetchError):
            raise FetchError("robots_unreadable", f"robots.txt: {robots}", transient=True)
        return robots

    def _read_robots(self, url: str) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and an unreachable one nothing."""
        reply = self._follow(url, {}, self._options.timeout, _MAX_ROBOTS_BYTES, False, for_robots=True)
        robots = Protego.parse(reply.body.decode("utf-8-sig", errors="replace"))
        rate = robots.request_rate(ROBOT_NAME)
        delay = max(robots.crawl_delay(ROBOT_NAME) or 0, rate.seconds / rate.requests if rate and rate.requests else 0)
        if delay > self._options.max_wait:
            raise FetchError("crawl_delay", f"it asks for {delay:g} s between pages, which is more than `max_wait`")
        if delay > self._crawl_delay:
            self._crawl_delay = delay
            self._pacer.hold(urlsplit(url).hostname or "", delay)
        return robots


def _successful(reply: Reply) -> Reply:
    if reply.status != 200:
        reason = "gone" if reply.status in (404, 410) else f"http_{reply.status}"
        raise FetchError(reason, f"HTTP status {reply.status}")
    return reply
