"""Things that are slow to open, kept between requests."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, Protocol, Self, TypeVar


class Refreshable(Protocol):
    def refreshed(self) -> Self: ...


Tool = TypeVar("Tool", bound=Refreshable)


class Shelf(Generic[Tool]):
    def __init__(self) -> None:
        self._tools: dict[Hashable, tuple[Hashable, Tool]] = {}  # by name, each with its stamp
        self._opening = threading.Lock()

    def take(self, name: Hashable, stamp: Hashable, open_tool: Callable[[], Tool], wait: bool) -> Tool:
        """Without `wait`, a stale tool answers until `refresh` has replaced it, but never one with another stamp."""
        if not wait and (kept := self._tools.get(name)) and kept[0] == stamp:
            return kept[1]
        with self._opening:
            kept = self._tools.get(name)
            tool = kept[1].refreshed() if kept and kept[0] == stamp else open_tool()
            self._tools[name] = stamp, tool
            return tool

    def refresh(self) -> bool:
        """Load each stale tool beside the old one. Returns whether there was any."""
        replaced = False
        for name, kept in list(self._tools.items()):
            try:
                fresh = kept[1].refreshed()
            except Exception:  # the next request opens it again, and shows why that fails
                fresh = None
            if fresh is not kept[1]:
                replaced = True
                with self._opening:
                    if self._tools.get(name) is kept and fresh:
                        self._tools[name] = kept[0], fresh
                    elif self._tools.get(name) is kept:
                        del self._tools[name]
        return replaced
