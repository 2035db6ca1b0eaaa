"""What is slow to open. When the workspace changes, the new state loads beside the old, which answers meanwhile."""

import gc
import sys
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import pyarrow as pa

from fangji.companions.hypertension.advisor import Advisor
from fangji.companions.hypertension.casebook import added_cases_path
from fangji.companions.triage.router import Router
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.registry import SEARCH, TABLES
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.settings import load_settings
from fangji.tools.annotate import diff, reach
from fangji.tools.annotate.phrases import PhraseQueue
from fangji.tools.annotate.queue import Queue
from fangji.tools.annotate.todo import describe_name
from fangji.tools.browse import lineage
from fangji.tools.loaded import load_version
from fangji.tools.select.collection import open_collection
from fangji.tools.suggest.suggester import Suggester
from fangji.warehouse.history import read_history
from fangji.warehouse.versions import current_version, has_current
from fangji.warehouse.workspace import Workspace
from fangji.web.learning import Learner
from fangji.web.shelf import Shelf
from fangji.web.uploads import Uploads

SMALL = 5000  # records. Such a corpus opens so quickly that a request may as well wait for it
WATCH_SECONDS = 1
SWITCH_SECONDS = 0.0002  # after each call to Arrow, a request waits this long for the thread that is loading


class Corpus:
    """The current version, with all that its pages read already in memory, and the rules for looking things up."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._rulebook = workspace, open_rulebook(workspace.rules).part_for(SEARCH)
        self.version, self.fault, self.rulebook = current_version(workspace), "", self._rulebook
        try:
            self.rules: RecordRules = load_record_rules(self._rulebook)
        except UserError as error:  # one faulty row must not stop those who only read
            self.rules, self.fault, self.rulebook = load_record_rules(), str(error), Rulebook()
        open_collection(self.version)
        if self.is_large:
            self._warm_up()

    @property
    def is_large(self) -> bool:
        return self.version.manifest.counts["records"] > SMALL

    def refreshed(self) -> "Corpus":
        now = read_history(self._workspace).current, open_rulebook(self._workspace.rules).part_for(SEARCH)
        return self if now == (self.version.id, self._rulebook) else Corpus(self._workspace)

    def _warm_up(self) -> None:
        loaded = load_version(self.version)
        for make in (*reach.INDEXES, diff.rows_by_name, *lineage.INDEXES):
            loaded.derived(make)
        collection = open_collection(self.version)
        collection.once_each(collection.usable)
        collection.readings(self.rules.findings)
        with suppress(UserError):
            for queue in (Queue(self._workspace, self.version), PhraseQueue(self._workspace, self.version)):
                for found in islice(queue.names(), 1):
                    describe_name(queue, found, [])


class Tools:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.learner = workspace, Learner(workspace)
        self._corpora, self._suggesters = Shelf[Corpus](), Shelf[Suggester]()
        self._advisors, self._routers = Shelf[Advisor](), Shelf[Router]()
        self.uploads = Uploads()
        self._small = True

    def corpus(self) -> Corpus:
        corpus = self._corpora.take("", "", lambda: Corpus(self.workspace), self._small)
        self._small = not corpus.is_large
        return corpus

    def suggester(self, model: str | None = None) -> Suggester:
        return self._suggesters.take(model, self._guards(), lambda: Suggester(self.workspace, model), self._small)

    def advisor(self) -> Advisor:
        options, cases = load_settings(self.workspace).hypertension, added_cases_path(self.workspace)
        stamp = options, self._guards(), cases.exists() and cases.read_bytes()
        return self._advisors.take("", stamp, lambda: Advisor(self.workspace, options), self._small)

    def router(self) -> Router:
        options = load_settings(self.workspace).triage
        return self._routers.take("", (options, self._guards()), lambda: Router(self.workspace, options), self._small)

    def warm_up(self) -> None:
        """So that the first visitor need not wait. What is missing or faulty, its own page explains."""
        for open_tool in (self.corpus, self.suggester):
            with suppress(UserError):
                open_tool()

    @contextmanager
    def watching(self) -> Iterator[None]:
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(WATCH_SECONDS):
                self.uploads.discard_idle()
                with suppress(UserError, OSError):
                    self._refresh()

        sys.setswitchinterval(SWITCH_SECONDS)
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _refresh(self) -> None:
        if not has_current(self.workspace) or current_version(self.workspace).manifest.counts["records"] <= SMALL:
            self._small = True
            return
        self._small, serving = False, load_version(self.corpus().version)
        replaced = [shelf.refresh() for shelf in (self._corpora, self._suggesters, self._advisors, self._routers)]
        if any(replaced) and serving.version.id != self.corpus().version.id:
            serving.release()
            gc.collect()  # the engines hold cycles, and Arrow keeps what was freed
            pa.default_memory_pool().release_unused()

    def _guards(self) -> Hashable:
        """The workspace's rules for safety and for the companions. No answer may lag behind one of those."""
        rulebook = open_rulebook(self.workspace.rules)
        return Rulebook(tuple(row for row in rulebook.own if not SEARCH.reads(TABLES[row.table])), rulebook.unreadable)
