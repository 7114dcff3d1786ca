"""What the formats that are written for models show of a step's page, and its action in the same terms."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from dualvcr_replay.dom.geometry import Box, Point
from dualvcr_replay.episode.cases import Case
from dualvcr_replay.episode.prompting import PictureGrid
from dualvcr_replay.formats.table import PICTURE_FOLDER, Observation
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.page import Page


class SavedPicture(NamedTuple):
    """A screenshot that was written to a file, and the area of the page that it shows."""

    path: str
    """Relative to the folder of the file that names it."""
    area: Box


def page_in_words(case: Case, observation: Observation) -> str:
    """Return the page as HTML or as an accessibility tree, or an empty string if the model sees only a screenshot."""
    if observation == "axtree":
        return case.step.capture.accessibility_tree()
    return case.sample.page.cleaned_html if observation == "html" else ""


def save_picture(case: Case, file: Path) -> SavedPicture | None:
    """Write the step's screenshot into the folder beside the file, if it has one."""
    if not (seen := case.step.screenshot and case.step.screenshot.as_seen()):
        return None
    path = file.with_suffix(PICTURE_FOLDER) / f"{quote(case.sample.key, safe='')}.jpg"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(seen[0])
    return SavedPicture(path.relative_to(file.parent).as_posix(), seen[1])


def action_by_id(case: Case) -> Action | None:
    """Return the action with the ids of candidates, or None if one of its elements has no candidate."""
    action, label, page = case.step.action, case.label, case.sample.page
    element = _candidate(action.element, label.targets, page)
    destination = _candidate(action.destination, label.destinations.ids if label.destinations else (), page)
    if (label.needs_element and element is None) or (action.destination is not None and destination is None):
        return None
    return Action(element, action.op, action.value, destination=destination)


def action_by_point(case: Case, area: Box) -> Action | None:
    """Return the action with points in pixels of a screenshot of this area, or None if an element is outside it."""
    action, label = case.step.action, case.label
    grid = PictureGrid(area, (area.width, area.height))
    point = _point(action.point, label.boxes if label.needs_element else (), area)
    drop_point = _point(action.drop_point, label.destinations.boxes if label.destinations else (), area)
    if (label.needs_element and point is None) or (action.destination is not None and drop_point is None):
        return None
    return replace(
        Action(None, action.op, action.value),
        point=point and grid.from_page(point),
        drop_point=drop_point and grid.from_page(drop_point),
    )


def _candidate(element: str | None, targets: Collection[str], page: Page) -> str | None:
    """Return the element itself if it is a candidate, or else the outermost candidate that counts as right for it."""
    right = [candidate.id for candidate in page.candidates if candidate.id in targets]
    return element if element in right else next(iter(right), None)


def _point(pressed: Point | None, boxes: Collection[Box], area: Box) -> Point | None:
    """Return the point that was pressed, or else the middle of what the picture shows of the element."""
    if pressed and area.holds(pressed):
        return pressed
    return next((part.centre for part in map(area.intersection, boxes) if part), None)
