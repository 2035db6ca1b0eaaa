"""What is slow to open, kept between requests and opened anew when the workspace changes."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, Protocol, Self, TypeVar

from fangji.companions.hypertension.advisor import Advisor
from fangji.companions.triage.router import Router
from fangji.plumbing.errors import UserError
from fangji.settings import load_settings
from fangji.tools.annotate.todo import list_todo
from fangji.tools.browse.search import open_catalogue
from fangji.tools.suggest.suggester import Suggester
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace


class Refreshable(Protocol):
    def refreshed(self) -> Self: ...


Tool = TypeVar("Tool", bound=Refreshable)


class _Shelf(Generic[Tool]):
    def __init__(self) -> None:
        self._tools: dict[Hashable, Tool] = {}
        self._lock = threading.Lock()

    def take(self, key: Hashable, open_tool: Callable[[], Tool]) -> Tool:
        with self._lock:
            self._tools[key] = self._tools[key].refreshed() if key in self._tools else open_tool()
            return self._tools[key]


class Tools:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._suggesters, self._advisors, self._routers = _Shelf[Suggester](), _Shelf[Advisor](), _Shelf[Router]()

    def suggester(self, model: str | None = None) -> Suggester:
        return self._suggesters.take(model, lambda: Suggester(self.workspace, model))

    def advisor(self) -> Advisor:
        options = load_settings(self.workspace).hypertension
        return self._advisors.take(options, lambda: Advisor(self.workspace, options))

    def router(self) -> Router:
        options = load_settings(self.workspace).triage
        return self._routers.take(options, lambda: Router(self.workspace, options))

    def warm_up(self) -> None:
        """So that the first visitor need not wait. What is missing or faulty, its own page explains."""
        for open_tool in (
            lambda: open_catalogue(current_version(self.workspace).folder),
            lambda: list_todo(self.workspace, 1),
            self.suggester,
        ):
            with suppress(UserError):
                open_tool()
