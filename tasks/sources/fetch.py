"""The only step that uses the network: it brings a source's bytes into the archive."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

from fangji.plumbing.atomic import discard
from fangji.plumbing.digest import content_digest
from fangji.plumbing.errors import UserError
from fangji.plumbing.progress import progress_bar
from fangji.tasks.sources.client import Client
from fangji.tasks.sources.crawl import Crawl
from fangji.tasks.sources.locations import downloaded_file
from fangji.tasks.sources.options import CrawlOptions, SourceOptions
from fangji.tasks.sources.profile import profile_of
from fangji.tasks.sources.readings import mend_readings, open_readings
from fangji.tasks.sources.site import Site
from fangji.tasks.sources.summary import FetchSummary
from fangji.tasks.sources.transport import FetchError
from fangji.warehouse.archive import open_archive, save_download
from fangji.warehouse.workspace import Workspace


def fetch_source(workspace: Workspace, source: SourceOptions, crawl: CrawlOptions) -> FetchSummary:
    """A site in trouble raises nothing: its summary has a `problem`, and its good copies stay."""
    if source.is_site:
        return _crawl(workspace, source, source.crawling(crawl))
    if source.is_download:
        return _download(workspace, source, source.crawling(crawl))
    return FetchSummary(source=source.name)


def _crawl(workspace: Workspace, source: SourceOptions, options: CrawlOptions) -> FetchSummary:
    profile = profile_of(workspace, source)
    site = Site(profile)
    mend_readings(workspace, source.name, profile)
    with (
        open_archive(workspace, source.name) as archive,
        open_readings(workspace, source.name, profile) as readings,
        ThreadPoolExecutor(options.concurrency) as threads,
        closing(Client(workspace, options, site.hosts)) as client,  # closed first, which wakes the threads
        progress_bar(f"Crawling {source.name}") as bar,
    ):
        return Crawl(site, options, archive, readings, client, threads).run(FetchSummary(source=source.name), bar)


def _download(workspace: Workspace, source: SourceOptions, options: CrawlOptions) -> FetchSummary:
    path, expected = downloaded_file(workspace, source), (source.sha256 or "").lower()
    if path.exists() and content_digest(path) == expected:
        return FetchSummary(source=source.name, pages=1, unchanged=1)
    base, incoming = source.url or "", path.with_name(f".incoming-{path.name}")  # a broken-off download resumes there
    wanted = {incoming / name: f"{base.rstrip('/')}/{quote(name)}" for name in source.file_names} or {incoming: base}
    with (
        closing(Client(workspace, options, hosts=None)) as client,
        progress_bar(f"Downloading {source.name}", len(wanted)) as bar,
    ):
        for file, url in wanted.items():
            try:
                if not file.exists():
                    save_download(file, client.get_file(url))
            except FetchError as error:
                raise UserError(
                    f"Source {source.name} cannot be downloaded from {url} ({error}): "
                    "check the address, or save the file and give it as `path`."
                ) from None
            bar.advance()
    if (found := content_digest(incoming)) != expected:
        discard(incoming)
        raise UserError(
            f"{source.url} has the SHA-256 {found}, not the one that source {source.name} gives: "
            "check the address, and change `sha256` only if you trust the new file."
        )
    discard(path)
    incoming.rename(path)
    return FetchSummary(source=source.name, pages=len(wanted), downloaded=len(wanted))
