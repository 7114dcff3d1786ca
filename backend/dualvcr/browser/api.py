"""`observe` and `act`, on the caller's own Playwright page."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, overload
from weakref import WeakKeyDictionary

from playwright.async_api import Page as AsyncPage
from playwright.sync_api import Error, Page

from dualvcr.browser.acting import Actor
from dualvcr.browser.blocking import Bridge
from dualvcr.browser.observing import Observation, look_with_picture
from dualvcr.browser.tabs import Tabs, message_of
from dualvcr_replay.episode.cases import History
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.sample import page as sample_page
from dualvcr_replay.sample.model import Action, Sample

SECONDS_FOR_AN_ELEMENT = 4

_Result = TypeVar("_Result")


class _Blocked(NamedTuple):
    """A page cannot be read while it shows a dialog, so the last look at it stands in."""

    tabs: Tabs
    seen: Observation


_OBSERVATIONS: WeakKeyDictionary[sample_page.Page, Observation] = WeakKeyDictionary()
_BLOCKED: dict[Page, _Blocked] = {}


@overload
def observe(page: Page, task: str, history: Iterable[str] = ()) -> Sample: ...
@overload
def observe(page: AsyncPage, task: str, history: Iterable[str] = ()) -> Coroutine[Any, Any, Sample]: ...
def observe(page: Page | AsyncPage, task: str, history: Iterable[str] = ()) -> Sample | Coroutine[Any, Any, Sample]:
    """What a model sees of the page now. `history` holds the lines that `act` gave. For an async page, await it."""
    if isinstance(history, str):
        raise UserError("history is one string; give a list of lines")
    return _on(page, partial(_observe, task=task, history=History.of_lines(history)))


@overload
def act(page: Page, sample: Sample, action: Action | None, *, files: str | Path | None = None) -> str: ...
@overload
def act(
    page: AsyncPage, sample: Sample, action: Action | None, *, files: str | Path | None = None
) -> Coroutine[Any, Any, str]: ...
def act(
    page: Page | AsyncPage, sample: Sample, action: Action | None, *, files: str | Path | None = None
) -> str | Coroutine[Any, Any, str]:
    """Perform an action on an element of the sample, wait for the page's answer, and give the next line of history.

    An upload takes its files from the folder `files`. For an async page, await it.
    """
    if action is None:
        raise UserError("the action is None, as it is when a model abstains; check for that before acting")
    if action.op == "UPLOAD" and files is None:
        raise UserError("an upload needs `files`, the folder that its files may be taken from")
    return _on(page, partial(_act, sample=sample, action=action, files=Path(files) if files else None))


def sample_of(seen: Observation, task: str, history: History, dialog: str | None) -> Sample:
    page = seen.capture.page(seen.screenshot)
    return Sample(task, history.in_mind2web, page, full_history=history.full, dialog=dialog, actions="all")


def _on(page: Page | AsyncPage, work: Callable[[Page], _Result]) -> _Result | Coroutine[Any, Any, _Result]:
    async def in_thread() -> _Result:
        return await asyncio.to_thread(work, Bridge().blocking(page))

    if not isinstance(page, Page | AsyncPage):
        raise UserError(f"page is a {type(page).__name__}; give a Playwright Page")
    return in_thread() if isinstance(page, AsyncPage) else work(page)


def _observe(page: Page, task: str, history: History) -> Sample:
    blocked = _still_blocked(page)
    dialog = blocked and blocked.tabs.waiting_dialog()
    try:
        if not blocked:
            page.wait_for_load_state("domcontentloaded")
        seen = blocked.seen if blocked else look_with_picture(page)
    except Error as error:
        raise UserError(f"cannot observe the page ({first_line(error)})") from error
    sample = sample_of(seen, task, history, message_of(dialog) if dialog else None)
    _OBSERVATIONS[sample.page] = seen
    return sample


def _act(page: Page, sample: Sample, action: Action, files: Path | None) -> str:
    seen = _OBSERVATIONS.get(sample.page)
    if seen is None or seen.tab != page:
        raise UserError("the sample is not of this page; give one that `observe` made of it")
    blocked = _still_blocked(page)
    tabs = blocked.tabs if blocked else Tabs(page)
    try:
        step = Actor(tabs, SECONDS_FOR_AN_ELEMENT, files).perform(seen, action.aimed_on(sample.page))
        tabs.settle()
        return step.description
    finally:
        _BLOCKED[page] = _Blocked(tabs, seen)
        _still_blocked(page)


def _still_blocked(page: Page) -> _Blocked | None:
    """Our listeners stay on the page only while a dialog waits. Without them, Playwright would dismiss it."""
    blocked = _BLOCKED.get(page)
    if blocked and (page.is_closed() or not blocked.tabs.waiting_dialog()):
        _BLOCKED.pop(page).tabs.stop_listening()
        return None
    return blocked
