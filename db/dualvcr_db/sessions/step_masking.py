"""Taking a secret out of one step: its page, its picture and its label. Nothing here touches the database."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from dualvcr_db.schema.tables import StepRow
from dualvcr_db.sessions.steps import captured_targets, description, outcome_of, set_outcome
from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture, Capture
from dualvcr_replay.episode.operations import CLICK, HOVER, PRESS, takes_element, takes_value
from dualvcr_replay.redaction.outcomes import map_outcome
from dualvcr_replay.redaction.redactor import Redactor, map_line, map_strings
from dualvcr_replay.sample.masks import Mask, Place, PlaceMask, covered, reached_nodes
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.sample.screenshot import Screenshot

WORD_COLUMNS = ("task", "details", "name", "caption", "value", "message", "descriptions", "warnings")
POINT_COLUMNS = ("point", "drop_point")

_FEWEST_KEYS = 3


@dataclass
class OpenStep:
    """A step's row with its page and picture at hand, which the caller stores afterwards."""

    row: StepRow
    capture: Capture
    picture: bytes | None

    def redact(self, redactor: Redactor) -> None:
        """Apply all that the redactor knows, to a step that has just arrived."""
        row = self.row
        row.value = redactor.typed(row.value, row.name or row.caption)
        row.suggestions = [
            suggestion | {"text": redactor.text(suggestion["text"]), "value": redactor.suggested(suggestion["value"])}
            for suggestion in row.suggestions
        ]
        for column in ("name", "caption", "message", "warnings"):
            setattr(row, column, redactor.strings(getattr(row, column)))
        for mask in redactor.masks_for(self.capture):
            self.mask(mask)

    def mask(self, mask: Mask, *, spares_stale_picture: bool = False) -> None:
        """Apply a mask to the step's page, screenshot and label.

        A stale screenshot is dropped, as the secret may stand anywhere in it. Set `spares_stale_picture` if someone has
        just drawn the region on that very screenshot.
        """
        row, before = self.row, self.capture
        self.capture, boxes = before.masked(mask)
        if isinstance(mask, PlaceMask):
            boxes += mask.boxes
            self._relabel(before, mask)
        else:
            for column in (name for name in WORD_COLUMNS if hasattr(row, name)):
                setattr(row, column, map_column(column, getattr(row, column), mask.applied))
            if outcome := outcome_of(row):
                set_outcome(row, map_outcome(outcome, mask.applied))
            row.suggestions = [
                suggestion | {key: mask.applied(suggestion[key]) for key in ("text", "value")}
                for suggestion in row.suggestions
            ]
        if self.capture != before:  # A suggestion's text may quote any part of the page, cut anywhere.
            row.suggestions = [suggestion | {"text": ""} for suggestion in row.suggestions]
        if self.picture and row.screenshot_state == "stale" and not spares_stale_picture:
            self.picture = None
        elif self.picture and boxes:
            picture = self.picture
            self.picture = covered(Screenshot(lambda: picture, Box.parse(row.screenshot_viewport or "")), boxes)
        row.screenshot_state = row.screenshot_state if self.picture else "missing"

    def _relabel(self, before: Capture, mask: PlaceMask) -> None:
        """Remove from the label what it took from the masked part of the page, and nothing else."""
        row = self.row
        for column in POINT_COLUMNS:
            setattr(row, column, blur_point(getattr(row, column), mask))
        is_inside = _is_inside(before, mask)
        row.suggestions = [
            suggestion
            for suggestion in row.suggestions
            if suggestion["node"] is None or not is_inside(str(suggestion["node"]))
        ]
        target = row.pointed or next(iter(captured_targets(row, before)), None)
        if target is None or not takes_element(row.op) or not before.markup(target):
            return
        parts = (
            {"value": MASK} if is_inside(target) and takes_value(row.op) and row.value and row.op != "SCROLL" else {}
        )
        if is_inside(target) and row.outcome:  # A class could tell which key of a keypad was pressed.
            row.outcome = row.outcome | {"state": {}}
        naming = self.capture.naming(target) if before.keeps(target) or isinstance(before, BrowserCapture) else None
        words = naming and (naming.name or naming.caption)
        if (words and MASK in words) or (is_inside(target) and not words and (row.name or row.caption)):
            parts["name"], row.caption = words or MASK, ""
        if row.op in (CLICK, HOVER, PRESS) and (keypad := _keypad_around(before, mask, target)) is not None:
            row.target, row.pointed, row.also, row.point = keypad, None, [], None
            parts |= {"role": self.capture.naming(str(keypad)).role, "name": MASK}
        if parts and row.descriptions and (past := description(row).action):
            row.descriptions = row.descriptions | {"own": str(replace(past, **parts))}
        for column, value in parts.items():
            setattr(row, column, value)


def map_column(column: str, value: Any, change: Callable[[str], str]) -> Any:
    """Return a column's value with `change` applied to its text. Imported lines of history keep their form."""
    if column == "descriptions":
        return map_strings(value, lambda line: map_line(line, change))
    return map_strings(value, change) if column in WORD_COLUMNS else value


def blur_point(point: list[float] | None, mask: PlaceMask) -> list[float] | None:
    """Move a point inside a masked region to the region's centre, as where a press fell could tell what stood there."""
    around = (box for box in mask.boxes if point and box.holds((point[0], point[1])))
    largest = max(around, key=lambda box: box.width * box.height, default=None)
    return list(largest.centre) if largest else point


def _is_inside(capture: Capture, mask: PlaceMask) -> Callable[[str], bool]:
    if isinstance(capture, BrowserCapture):
        return set(map(str, reached_nodes(capture.snapshot, mask))).__contains__
    return lambda element: bool(
        (markup := capture.markup(element)) and mask.reaches(Place(markup.box, shows_text=True))
    )


def _keypad_around(capture: Capture, mask: PlaceMask, target: str) -> int | None:
    """Return the container of the masked controls if the target is one of several, and otherwise None.

    Which of them was pressed would spell a PIN.
    """
    if not isinstance(capture, BrowserCapture):
        return None
    page, reached = PageIndex(capture.snapshot), reached_nodes(capture.snapshot, mask)
    key = page.names.control_around(int(target))
    keys = [control for control in page.siblings(key) if control in reached]
    if key not in keys or len(keys) < _FEWEST_KEYS or page.kind(key) not in ("control", "plain"):
        return None
    return next(ancestor for ancestor in page.ancestors(keys[0]) if keys[-1] in page.subtree(ancestor))
