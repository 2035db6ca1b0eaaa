"""One crawl of one site: breadth first, a level at a time, so that the same site always gives the same pages."""

from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future
from dataclasses import replace
from queue import SimpleQueue

from fangji.plumbing.digest import digest
from fangji.plumbing.progress import Bar
from fangji.tasks.sources.client import Client
from fangji.tasks.sources.options import CrawlOptions
from fangji.tasks.sources.readings import Readings
from fangji.tasks.sources.site import Site, is_sitemap
from fangji.tasks.sources.summary import FetchSummary
from fangji.tasks.sources.transport import FetchError, Reply
from fangji.tasks.sources.visits import PageVisit, address_of, settle, validators
from fangji.warehouse.archive import Archive, ArchivedPage


class Crawl:
    """Threads only wait for the network. Parsing and storing happen in the caller's."""

    def __init__(
        self, site: Site, options: CrawlOptions, archive: Archive, readings: Readings, client: Client, threads: Executor
    ) -> None:
        self._site, self._options, self._archive, self._readings = site, options, archive, readings
        self._client, self._threads = client, threads
        self._number = archive.begin_crawl()
        self._known = {page.path: page for page in archive.pages()}
        self._visits: dict[str, PageVisit] = {}
        self._entries_seen: set[str] = set()
        self._failures_in_a_row = 0

    def run(self, summary: FetchSummary, bar: Bar) -> FetchSummary:
        self._walk(summary, bar)
        # With a list unread, a page may only seem unlinked, so it is asked for directly.
        complete = not summary.capped and not any(map(self._hides_links, self._visits.values()))
        if not complete and not summary.problem and summary.capped != "max_pages":
            unseen = {page.path: page for page in self._known.values() if page.path not in self._visits}
            targets = {path: self._site.url_of(path) for path, page in unseen.items() if self._is_prescription(page)}
            self._visit_all(targets, summary, bar)
        finished = not summary.problem
        summary.problem = summary.problem or self._loss(summary)
        leaving = [] if summary.problem else list(self._leaving(complete))
        self._count(summary, leaving)
        self._readings.save()
        self._archive.end_crawl(self._number, finished, leaving, summary.model_dump_json())
        if not summary.problem:
            pages = self._archive.pages()
            self._readings.keep_only(copy.sha256 for page in pages for copy in (page.good, page.newer) if copy)
        return summary

    def _walk(self, summary: FetchSummary, bar: Bar) -> None:
        level, barren_depth = dict(self._site.start), 0
        while level and not summary.problem and not summary.capped:
            room = self._options.max_pages - len(self._visits)
            if barren_depth > self._options.max_barren_depth:
                summary.capped = "max_barren_depth"
                return
            if len(level) > room:
                summary.capped, level = "max_pages", dict(sorted(level.items())[:room])
            entries_before = len(self._entries_seen)
            links = self._visit_all(level, summary, bar)
            if len(self._visits) <= len(self._site.start) and not self._site.is_chained:  # or it would match any page
                maps = self._site.own(self._client.sitemaps(next(iter(self._site.start.values()))))
                links |= {path: url for path, url in maps.items() if is_sitemap(path)}
            level = {path: url for path, url in sorted(links.items()) if path not in self._visits}
            barren_depth = 0 if len(self._entries_seen) > entries_before else barren_depth + 1

    def _visit_all(self, targets: Mapping[str, str], summary: FetchSummary, bar: Bar) -> dict[str, str]:
        """The links on those pages."""
        links: dict[str, str] = {}
        total = len(self._visits) + len(targets)
        for visit in self._requested(targets):
            page = visit.page
            self._visits[page.path] = visit
            bar.update(len(self._visits), total)
            if page.path in self._site.start and page.failure:
                summary.start_reached = False
                summary.problem = f"Its start page {page.url} cannot be used ({visit.detail})."
            elif self._failures_in_a_row >= self._options.max_failures:
                summary.problem = f"It is down: {self._failures_in_a_row} pages in a row failed ({visit.detail})."
            if summary.problem:
                break
            if page.good and visit.outcome not in ("missing", "disallowed"):
                reading = self._readings.of(page.good.sha256, self._archive.body)
                self._entries_seen.update(map(digest, reading.entries))
                if len(links) <= 2 * self._options.max_pages:  # more could never be asked for
                    links |= self._site.links(reading, address_of(page.good, page))
        return links

    def _requested(self, targets: Mapping[str, str]) -> Iterator[PageVisit]:
        """In the order of the replies, with few enough under way to bound the memory."""
        replies: SimpleQueue[Future[tuple[ArchivedPage, Reply | FetchError]]] = SimpleQueue()
        under_way = 0
        for path, url in targets.items():
            page = replace(self._known.get(path) or ArchivedPage(path, url), url=url)
            if page.crawl == self._number and page.good and not page.failure and path not in self._site.start:
                yield PageVisit(page, "resumed")
                continue
            self._threads.submit(self._get, page).add_done_callback(replies.put)
            under_way += 1
            while under_way >= 2 * self._options.concurrency or not replies.empty():
                under_way -= 1
                yield self._store(*replies.get().result())
        for _ in range(under_way):
            yield self._store(*replies.get().result())

    def _get(self, page: ArchivedPage) -> tuple[ArchivedPage, Reply | FetchError]:
        try:
            return page, self._client.get_page(page.url, validators(page, self._site))
        except FetchError as error:
            return page, error.with_traceback(None)  # whose frames hold the refused body

    def _store(self, page: ArchivedPage, result: Reply | FetchError) -> PageVisit:
        visit = settle(replace(page, crawl=self._number), result, self._site, self._archive, self._readings)
        self._archive.save(visit.page)
        if isinstance(result, Reply):
            self._failures_in_a_row = 0
        elif visit.outcome == "failed" and not page.failure:
            # Pages that failed before do not count, or a run of broken ones would end every crawl at the same place.
            self._failures_in_a_row += 1
        return visit

    def _hides_links(self, visit: PageVisit) -> bool:
        page = visit.page
        if visit.outcome in ("missing", "disallowed") and not page.good:
            return False
        if is_sitemap(page.path):
            return bool(page.failure and page.good)
        if self._site.is_list(page.path):
            return bool(page.failure) or not page.good
        return self._site.is_chained and bool(page.failure)

    def _is_prescription(self, page: ArchivedPage) -> bool:
        """Whether the corpus has rows from this page."""
        return page.standing == "kept" and page.good is not None and not self._site.is_list(page.path)

    def _loss(self, summary: FetchSummary) -> str:
        visits = [visit for visit in self._visits.values() if not self._site.is_list(visit.page.path)]
        readable = sum(visit.page.good is not None and not visit.page.failure for visit in visits)
        before = [page for page in self._known.values() if self._is_prescription(page)]
        if summary.capped == "max_pages":
            before = [page for page in before if page.path in self._visits]
        expected = max(len(before), readable + sum(visit.outcome == "failed" for visit in visits))
        if readable < (1 - self._options.max_loss) * expected:
            return (
                f"Only {readable} of its {expected} prescription pages could be read: a login page, or a new design? "
                "If the site has really shrunk, raise `max_loss` for one run."
            )
        if not self._entries_seen:
            cause = f"`{summary.capped}` ended the crawl" if summary.capped else "check its profile and encoding"
            return f"None of its {len(self._visits)} pages gave a prescription: {cause}."
        return ""

    def _leaving(self, complete: bool) -> Iterator[ArchivedPage]:
        for visit in self._visits.values():
            if visit.outcome in ("missing", "disallowed") and visit.page.standing != "gone":
                yield replace(visit.page, standing="gone")
        for page in self._known.values() if complete else ():
            if page.path not in self._visits and page.standing != "unlinked":
                yield replace(page, standing="unlinked")

    def _count(self, summary: FetchSummary, leaving: list[ArchivedPage]) -> None:
        visits = self._visits.values()
        for outcome, count in Counter(visit.outcome for visit in visits).items():
            setattr(summary, outcome, count)
        summary.failures = dict(Counter(visit.page.failure for visit in visits if visit.outcome == "failed"))
        summary.gone = sum(self._is_prescription(self._known.get(page.path, page)) for page in leaving)
        summary.pages, summary.parsed = len(visits), self._readings.parsed
