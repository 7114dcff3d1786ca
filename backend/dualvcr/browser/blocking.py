"""Playwright's async objects as its sync ones, for code that runs in a thread beside their event loop."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any


class Bridge:
    """It must be made on the event loop."""

    def __init__(self) -> None:
        self._loop, self._thread = asyncio.get_running_loop(), threading.current_thread()
        self._listeners: dict[Callable[..., object], Callable[[object], object]] = {}

    def blocking(self, value: object) -> Any:
        if isinstance(value, list):
            return list(map(self.blocking, value))
        return _Blocking(value, self) if type(value).__module__.startswith("playwright.async_api") else value

    def call(self, method: Callable[..., Any], *arguments: object, **named: object) -> Any:
        """Listeners run on the loop itself, and call only what needs no waiting."""
        call = partial(method, *map(self._original, arguments), **{k: self._original(v) for k, v in named.items()})

        async def result() -> object:
            returned = call()
            return await returned if inspect.isawaitable(returned) else returned

        if threading.current_thread() is self._thread:
            return self.blocking(call())
        return self.blocking(asyncio.run_coroutine_threadsafe(result(), self._loop).result())

    def _original(self, value: object) -> object:
        if isinstance(value, list):
            return list(map(self._original, value))
        if callable(listener := value):
            return self._listeners.setdefault(listener, lambda news: listener(self.blocking(news)))
        return value.original if isinstance(value, _Blocking) else value


@dataclass(frozen=True)
class _Blocking:
    original: object
    bridge: Bridge = field(compare=False)

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.original, name)
        return partial(self.bridge.call, value) if inspect.ismethod(value) else self.bridge.blocking(value)
