"""Ways to do a demonstration's task right, right by another route, or wrong, made from the task's own function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from typing import NamedTuple

from playwright.sync_api import Error, Locator, Page

from benchmarks.workflows.app import App
from benchmarks.workflows.tasks import Task, Values
from benchmarks.workflows.user import User

_MOST_WRONG_VALUES = 4
_FIRST_LINK = """() => [...document.links].find((link) => link.checkVisibility() && link.origin === location.origin
    && link.pathname !== location.pathname && !/log|sign/i.test(link.href))?.href"""


class Route(NamedTuple):
    kind: str
    """What it is meant to be. The app's database says whether it was right."""
    take: Callable[[Page], str]
    """Acts from the app's first page, and returns its answer."""


class _GivingUpError(Exception):
    pass


class _Hesitant(User):
    """Fills each text field wrongly at first, and then types it anew key by key."""

    def fill(self, field: Locator, text: str) -> None:
        if field.get_attribute("type") in (None, "text", "search"):
            field.fill("oops")
            field.clear()
            field.press_sequentially(text)
        else:
            field.fill(text)


def routes_of(app: App, task: Task) -> Iterator[Route]:
    """Yield the routes for a task. They must be taken in this order, since the first counts the steps."""
    steps: list[None] = []

    def take(
        page: Page, user: Callable[[Page], User] = User, values: Values = task.values, detours: bool = False
    ) -> str:
        with suppress(Error, _GivingUpError):  # An agent that is stuck just ends.
            if app.sign_in:
                with page.expect_navigation():
                    app.sign_in(User(page))
            if detours:
                _look_around(page)
            return task.perform(user(page), **values) or ""
        return ""

    def counting(page: Page) -> User:
        steps.clear()
        return User(page, lambda: steps.append(None))

    def giving_up(page: Page) -> User:
        numbers = count(1)

        def before_step() -> None:
            if next(numbers) == len(steps):
                raise _GivingUpError

        return User(page, before_step)

    yield Route("as shown", partial(take, user=counting))
    yield Route("with corrections", partial(take, user=_Hesitant))
    yield Route("with a detour", partial(take, detours=True))
    yield Route("without its last step", partial(take, user=giving_up))
    others = ({**task.values, name: case[name]} for case in (task.other_values, task.rewording.values) for name in case)
    for values in islice((values for values in others if values != task.values), _MOST_WRONG_VALUES):
        yield Route("with one other value or row", partial(take, values=values))


def _look_around(page: Page) -> None:
    """Follow the page's first link, and come back."""
    page.wait_for_load_state("networkidle")
    if link := page.evaluate(_FIRST_LINK):
        page.goto(link)
        page.go_back()
