"""Extraction, one shard at a time. Nothing here touches the network."""

import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from fangji.normalization_rules.records import effects, segmenter
from fangji.normalization_rules.records.persons import load_persons
from fangji.normalization_rules.registry import (
    COMPOSITIONS,
    LAYOUTS,
    PERSON_WORDS,
    PERSONS,
    SYMPTOMS,
    TABLE_WORDS,
    TRANSCRIPTIONS,
)
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.plumbing.cores import run_in_process
from fangji.plumbing.digest import code_digest, digest, file_digest
from fangji.plumbing.discretion import discretion
from fangji.plumbing.errors import UserError
from fangji.tasks.sources.books.reader import read_book
from fangji.tasks.sources.locations import SourceFile, read_saved_page, source_files
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.pages import outcomes_of
from fangji.tasks.sources.patients import deidentify
from fangji.tasks.sources.privacy import has_private_files, is_private
from fangji.tasks.sources.profile import Profile, profile_of
from fangji.tasks.sources.readings import Readings, mend_readings, open_readings, parser_fingerprint
from fangji.tasks.sources.records import Outcome, Record, Reject, write_extracted
from fangji.tasks.sources.site import Site
from fangji.tasks.sources.tables.outcomes import read_tables
from fangji.warehouse.archive import SHORT_HASH, Archive, ArchivedPage, Copy, has_archive, open_archive
from fangji.warehouse.patients import read_register, stored_key_check
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.workspace import Workspace

SHARD_SIZE = 2000
VOLUME_BYTES = 2**20
FEW_BYTES = 2**21  # starting a process would cost more than it saves
_COLUMNS = "columns.txt"
_READING_OPTIONS = {"name", "encoding", "sheet", "columns", "corrections", "by"}

Item = TypeVar("Item")


@dataclass(frozen=True)
class Shard:
    source: SourceOptions
    number: int
    first: str = ""  # the paths of its first and last page
    last: str = ""
    rows: Path | None = None  # in their place, the folder of a file's rows
    files: tuple[SourceFile, ...] = ()  # or those of a book
    columns: str = ""  # which column became which field


@dataclass(frozen=True)
class Extracted:
    folder: Path  # holds records.parquet and rejects.parquet
    parsed: int  # pages that neither a crawl nor an earlier extraction had parsed


def plan_shards(workspace: Workspace, source: SourceOptions, rules: RuleSource = None) -> list[Shard]:
    if source.profile is None:
        folder = _split_rows(workspace, source, open_rulebook(rules))
        parts, columns = sorted(folder.glob("[0-9]*")), (folder / _COLUMNS).read_text("utf-8")
        return [Shard(source, number, rows=part, columns=columns) for number, part in enumerate(parts)]
    if (profile := profile_of(workspace, source)).reads_text:
        volumes = _volumes(source_files(workspace, source))
        return [Shard(source, number, files=tuple(files)) for number, files in enumerate(volumes)]
    mend_readings(workspace, source.name, profile, has_private_files(workspace, source))
    if source.is_site:
        paths = _crawled_paths(workspace, source)
    else:
        paths = [found.path for found in source_files(workspace, source)]
    return [Shard(source, number, chunk[0], chunk[-1]) for number, chunk in enumerate(_chunks(paths, str))]


def extract_shard(workspace: Workspace, shard: Shard, rules: RuleSource = None) -> Extracted:
    if (rows := shard.rows) is not None:
        content = digest([file_digest(file) for file in sorted(rows.iterdir())])
        folder = cached_stage(workspace, "extract", content, lambda to: shutil.copytree(rows, to, dirs_exist_ok=True))
        return Extracted(folder, 0)
    source, profile = shard.source, profile_of(workspace, shard.source)
    if shard.files:
        hashed = [_book_inputs(found, profile) for found in shard.files]
        rulebook = open_rulebook(rules)
        own_rules = rulebook.fingerprint(TRANSCRIPTIONS), rulebook.fingerprint(COMPOSITIONS)
        weights = [file_digest(model.WEIGHTS) for model in (segmenter, effects)]
        contents = hashed, own_rules, Rulebook().fingerprint(SYMPTOMS), weights
        outcomes = (outcome for found in shard.files for outcome in read_book(found, profile, rulebook, source.name))
        return Extracted(_stage(workspace, source, profile, contents, outcomes), 0)
    with open_readings(workspace, source.name, profile, has_private_files(workspace, source)) as readings:
        extract = _extract_crawled if source.is_site else _extract_saved
        return Extracted(extract(workspace, shard, profile, readings), readings.parsed)


def _book_inputs(found: SourceFile, profile: Profile) -> tuple[str, ...]:
    """All that is read of a book's file. Its title may come from a file beside it, or from its folder's name."""
    about = found.file.with_name(profile.book.title_file) if profile.book and profile.book.title_file else None
    title = file_digest(about) if about and about.is_file() else ""
    return found.path, found.url, file_digest(found.file), title, found.file.resolve().parent.name


def source_kind(workspace: Workspace, source: SourceOptions) -> str:
    profile = profile_of(workspace, source) if source.profile else None
    return profile.book.kind if profile and profile.book else "site" if profile and profile.records else "table"


def source_inputs(workspace: Workspace, source: SourceOptions) -> tuple[str, list[str]]:
    """A hash of the source's bytes and of how the user has them read, and the hashes of its archived pages."""
    options = source.model_dump(mode="json", include=_READING_OPTIONS)
    own_profile = workspace.profiles / f"{source.profile}.toml"
    how = options, source.profile, own_profile.is_file() and file_digest(own_profile)
    if not source.is_site:
        return digest(how, [file_digest(found.file) for found in source_files(workspace, source)]), []
    with open_archive(workspace, source.name) as archive:
        pages = sorted(copy.sha256[:SHORT_HASH] for page in archive.pages() for copy in _copies(page))
    return digest(how, pages), pages


def _volumes(files: Sequence[SourceFile]) -> Iterator[list[SourceFile]]:
    """Files of one folder, of about VOLUME_BYTES together."""
    for _, together in groupby(files, key=lambda found: found.file.parent):
        volume: list[SourceFile] = []
        for found in together:
            volume.append(found)
            if sum(one.file.stat().st_size for one in volume) >= VOLUME_BYTES:
                yield volume
                volume = []
        if volume:
            yield volume


def _chunks(items: Iterable[Item], key: Callable[[Item], str]) -> Iterator[list[Item]]:
    """Cut after an item whose own hash says so, which an item added elsewhere seldom changes."""
    chunk: list[Item] = []
    for item in items:
        chunk.append(item)
        is_boundary = zlib.crc32(key(item).encode()) % (SHARD_SIZE // 2) == 0
        if (is_boundary and len(chunk) >= SHARD_SIZE // 2) or len(chunk) >= SHARD_SIZE * 3:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def _split_rows(workspace: Workspace, source: SourceOptions, rulebook: Rulebook) -> Path:
    """A file can only be read from its start, so it is read once, here, into a folder for each shard."""
    files = source_files(workspace, source)
    if source.corrections.shift and len(files) > 1:
        raise UserError(f"Source {source.name} has a `shift` and {len(files)} files: make that file its own source.")

    # Only these, so that an edit to another table reads no file again.
    rules = Rulebook((*rulebook.own_rows(PERSON_WORDS), *rulebook.own_rows(TABLE_WORDS)))

    def split(folder: Path) -> None:
        if sum(found.file.stat().st_size for found in files) < FEW_BYTES:
            _write_shards(workspace, source, files, rules, folder)
        else:
            run_in_process(_write_shards, workspace, source, files, rules, folder)

    options = source.model_dump(mode="json", include=_READING_OPTIONS)
    contents = [(found.path, found.url, file_digest(found.file)) for found in files]
    known = rules.fingerprint(PERSONS), rules.fingerprint(LAYOUTS)
    fingerprint = digest(options, contents, _privacy(workspace, source), known, code_digest(__name__))
    return cached_stage(workspace, "rows", fingerprint, split)


def _privacy(workspace: Workspace, source: SourceOptions) -> list[object]:
    """All that decides what is stored of a source's patients."""
    forgotten = [one.model_dump() for one in read_register(workspace).patients]
    return [is_private(workspace, source), stored_key_check(workspace), forgotten]


def _write_shards(
    workspace: Workspace, source: SourceOptions, files: Sequence[SourceFile], rules: Rulebook, folder: Path
) -> None:
    read = read_tables(workspace, source, files, rules)
    if not read.outcomes:
        where = source.path or source.url
        raise UserError(f"{where} has no rows under a header: fill it, or remove source {source.name}.")
    for number, chunk in enumerate(_chunks(read.outcomes, _place)):
        write_extracted(folder / f"{number:06}", source.name, source.corrections.empty, chunk)
    (folder / _COLUMNS).write_text(read.description, encoding="utf-8")


def _place(outcome: Outcome) -> str:
    if isinstance(outcome, Reject):
        return outcome.raw
    return f"{outcome.path} {outcome.position}" if isinstance(outcome, Record) else ""


def _crawled_paths(workspace: Workspace, source: SourceOptions) -> list[str]:
    if has_archive(workspace, source.name):
        with open_archive(workspace, source.name) as archive:
            if archive.was_crawled():
                return [page.path for page in archive.pages() if page.standing != "unlinked"]
    raise UserError(f"Source {source.name} has not been crawled to the end: run `fangji crawl`.")


def _stage(
    workspace: Workspace, source: SourceOptions, profile: Profile, contents: object, outcomes: Iterable[Outcome]
) -> Path:
    empty, private = source.corrections.empty, is_private(workspace, source)

    def produce(folder: Path) -> None:
        with discretion(private):
            read = list(outcomes if profile.book else map(_with_identifier, outcomes))
            if private or any(isinstance(one, Record) and one.identifiers for one in read):
                read = deidentify(workspace, source.name, read, load_persons()).outcomes
            write_extracted(folder, source.name, empty, read)

    privacy = private if profile.book else _privacy(workspace, source)
    fingerprint = digest(source.name, empty, privacy, parser_fingerprint(profile), contents, code_digest(__name__))
    return cached_stage(workspace, "extract", fingerprint, produce)


def _with_identifier(outcome: Outcome) -> Outcome:
    if isinstance(outcome, Record) and "patient" in outcome.entry:
        return replace(outcome, identifiers=tuple(outcome.entry["patient"].split("\n")))
    return outcome


def _extract_saved(workspace: Workspace, shard: Shard, profile: Profile, readings: Readings) -> Path:
    def outcomes(found: SourceFile, sha256: str) -> Iterator[Record | Reject]:
        return outcomes_of(readings.of(sha256, lambda _: read_saved_page(found.file)), found.url, found.path)

    files = [found for found in source_files(workspace, shard.source) if shard.first <= found.path <= shard.last]
    hashed = [(found, file_digest(found.file)) for found in files]
    contents = [(found.path, found.url, sha256) for found, sha256 in hashed]
    return _stage(workspace, shard.source, profile, contents, (each for pair in hashed for each in outcomes(*pair)))


def _extract_crawled(workspace: Workspace, shard: Shard, profile: Profile, readings: Readings) -> Path:
    site = Site(profile)
    with open_archive(workspace, shard.source.name) as archive:
        pages = [page for page in archive.pages(shard.first, shard.last) if page.standing != "unlinked"]
        contents = [
            (page.path, site.is_list(page.path), [(copy.url, copy.sha256) for copy in _copies(page)] or page.failure)
            for page in pages
        ]
        outcomes = (outcome for page in pages for outcome in _crawled_outcomes(page, site, archive, readings))
        return _stage(workspace, shard.source, profile, contents, outcomes)


def _copies(page: ArchivedPage) -> list[Copy]:
    """Newest first: a new profile may read what the old one could not."""
    return [copy for copy in (page.newer, page.good) if copy and page.standing == "kept"]


def _crawled_outcomes(
    page: ArchivedPage, site: Site, archive: Archive, readings: Readings
) -> Iterator[Record | Reject]:
    read = [(readings.of(copy.sha256, archive.body), copy) for copy in _copies(page)]
    if not read:
        yield Reject(page.url, page.failure, page.path, stage="crawl")
        return
    reading, copy = next((pair for pair in read if pair[0].has_prescription), read[0])
    if reading.entries or not site.is_list(page.path):
        yield from outcomes_of(reading, copy.url, page.path)
