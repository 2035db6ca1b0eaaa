"""Uploaded tables. Each is held in memory for the browser that sent it, and worked on beside the requests."""

import hmac
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.settings import load_settings
from fangji.tasks.sources.options import CrawlOptions
from fangji.tasks.sources.tables.table import FileTable, UnclearTableError
from fangji.tools.own.upload import Choices, ReadUpload, UploadedFile
from fangji.warehouse.workspace import Workspace
from fangji.web.failures import sentence_for

UPLOAD_PATH, OWNER_COOKIE = "/study/upload", "fangji_uploads"
IDLE_MINUTES = 120
MOST_FOR_ONE_BROWSER, MOST_IN_ALL = 3, 20
QUICK_SECONDS = 2.0  # work that ends so soon needs no page of progress


class UploadTerms(NamedTuple):
    megabytes: float  # as much as a source's file may have
    idle_minutes: int = IDLE_MINUTES


def upload_terms(workspace: Workspace) -> UploadTerms:
    try:
        return UploadTerms(load_settings(workspace).crawl.max_file_mb)
    except UserError:  # faulty settings are for the pages that need them to explain
        return UploadTerms(CrawlOptions().max_file_mb)


class Progress(NamedTuple):
    step: str
    done: int = 0
    total: int = 0  # 0 if it is unknown


class _DiscardedError(Exception):
    """Ends the work on an upload that no one holds any more."""


class Upload:
    def __init__(self, file: UploadedFile, owner: str) -> None:
        self.key, self.file, self.owner = secrets.token_urlsafe(16), file, owner
        self.choices = Choices()
        self.read: ReadUpload | None = None  # none while the choices give no reading
        self.table: FileTable | None = None  # the rows, which even an unclear table has
        self.sheets: Sequence[str] = ()
        self.problem = ""
        self.progress: Progress | None = None  # none at rest
        self.used_at, self.is_discarded = time.monotonic(), False
        self._busy = threading.Lock()

    def reread(self, choices: Choices, rulebook: Rulebook, then: Callable[[], object] | None = None) -> None:
        """Read the file with these choices, unless it has been; and `then` run its study."""

        def work() -> None:
            if self.read is None or choices != self.choices:
                self._read(choices, rulebook)
            if then:
                self._report(Message("Running the study"), 0, 0)
                then()

        if not self._busy.acquire(blocking=False):
            raise UserError(Message("This table is still being worked on: wait for that to end."))
        self.progress, self.problem = Progress(Message("Reading the file")), ""
        worker = threading.Thread(target=self._run, args=(work,), daemon=True)
        worker.start()
        worker.join(QUICK_SECONDS)

    def _read(self, choices: Choices, rulebook: Rulebook) -> None:
        if (choices.sheet, choices.encoding) != (self.choices.sheet, self.choices.encoding):
            self.table = None
        self.choices, self.read = choices, None
        try:
            self.read = self.file.read(choices, rulebook, self._report)
        except UnclearTableError as error:
            self.table, self.sheets = error.table, error.sheets or self.sheets
            raise
        reading = self.read.table.reading
        self.table, self.sheets = reading.table, reading.sheets or self.sheets

    def _run(self, work: Callable[[], None]) -> None:
        try:
            work()
        except _DiscardedError:
            pass
        except Exception as error:
            self.problem = sentence_for(error)
        finally:
            self._busy.release()
            self.progress = None

    def _report(self, step: str, done: int, total: int) -> None:
        if self.is_discarded:
            raise _DiscardedError
        self.progress, self.used_at = Progress(step, done, total), time.monotonic()


class Uploads:
    def __init__(self) -> None:
        self._held: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def add(self, file: UploadedFile, owner: str) -> Upload:
        """One browser's oldest gives way to its newest, and never to another's."""
        for old in self.of(owner)[: 1 - MOST_FOR_ONE_BROWSER]:
            self.discard(old)
        with self._lock:
            if len(self._held) >= MOST_IN_ALL:
                raise UserError(Message("The server holds {count} tables already: try again later.", count=MOST_IN_ALL))
            upload = Upload(file, owner)
            self._held[upload.key] = upload
        return upload

    def of(self, owner: str) -> list[Upload]:
        """The oldest first."""
        with self._lock:
            return [one for one in self._held.values() if hmac.compare_digest(one.owner.encode(), owner.encode())]

    def find(self, key: str, owner: str) -> Upload | None:
        """An address alone, as a history or a proxy's log has it, opens nothing."""
        found = next((upload for upload in self.of(owner) if upload.key == key), None)
        if found:
            found.used_at = time.monotonic()
        return found

    def discard(self, upload: Upload) -> None:
        upload.is_discarded = True
        with self._lock:
            self._held.pop(upload.key, None)

    def discard_idle(self) -> None:
        with self._lock:
            idle = [one for one in self._held.values() if time.monotonic() - one.used_at > IDLE_MINUTES * 60]
        for upload in idle:
            self.discard(upload)
