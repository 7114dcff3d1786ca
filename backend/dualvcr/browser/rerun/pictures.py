"""The pictures of a rerun's report, with its secrets and masks painted over."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from playwright.sync_api import Error, Page

from dualvcr.browser.driver import ask
from dualvcr.browser.observing import Observation, look_with_picture
from dualvcr.browser.rerun.results import Picture
from dualvcr_replay.redaction.live import LiveRedactor
from dualvcr_replay.sample.model import Action
from dualvcr_replay.workflow.plan import Move


def photograph(tab: Page, redactor: LiveRedactor, elements: Sequence[int] = ()) -> Picture | None:
    """Take a picture of a tab, with boxes around some elements. Return None if none can be taken."""
    with suppress(Error):
        return _picture_of(look_with_picture(tab, redactor.masks_for), elements)
    return None


def photograph_target(seen: Observation, action: Action | None, redactor: LiveRedactor) -> Picture | None:
    """Bring an action's element into sight, and take a picture with a box around it."""
    if not (action and action.element):
        return photograph(seen.tab, redactor)
    element = seen.elements[int(action.element)]
    with suppress(Error):
        ask(element.frame, "reveal", element.handle)
    pictured = look_with_picture(seen.tab, redactor.masks_for)
    index = pictured.index_of(element)
    return _picture_of(pictured, [] if index is None else [index])


def recorded_picture(move: Move) -> Picture | None:
    """Return the demonstration's picture of a move."""
    box, screenshot = move.target and move.target.page.box(move.target.element), move.step.recorded.screenshot
    return Picture(screenshot, [box] if box else []) if screenshot else None


def _picture_of(seen: Observation, elements: Sequence[int]) -> Picture | None:
    boxes = (seen.index.box(element) for element in elements if element < len(seen.elements))
    return Picture(seen.screenshot, list(filter(None, boxes))) if seen.screenshot else None
