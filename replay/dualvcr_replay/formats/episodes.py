"""Our own format: JSON Lines, each line a whole episode with its pages and pictures. docs/formats.md lists the keys."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Distance, PagePoint, Viewport
from dualvcr_replay.episode.assistance import Assistance, Op, Text
from dualvcr_replay.episode.capture import Capture, MissingCapture
from dualvcr_replay.episode.episode import LABELLED_BY, Episode, Labeller, Step
from dualvcr_replay.episode.outcome import Outcome
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.formats.captures import CAPTURES
from dualvcr_replay.formats.har import archive_of, har_of
from dualvcr_replay.formats.json_stream import encoded, write_line
from dualvcr_replay.formats.mind2web.capture import Mind2WebCapture
from dualvcr_replay.formats.sources import Shard
from dualvcr_replay.formats.table import Columns, Observation, Written
from dualvcr_replay.sample.model import Action, Button, Modifier
from dualvcr_replay.sample.screenshot import Screenshot

FORMAT_VERSION = 2
_READABLE_VERSIONS = ("1", "2")

_ELEMENT_COLUMNS: Columns = {
    **dict.fromkeys(("id", "role", "name", "caption", "tag", "attributes"), str),
    "box": [float],
}


class _Element(BaseModel):
    """A step's element. Its tag, attributes and box are written for people, and read back from the page."""

    id: str | None = None
    role: Text = ""
    name: Text = ""
    caption: Text = ""


class _Page(BaseModel):
    format: str
    content: Any


class _Wording(BaseModel):
    own: Text
    before: tuple[Text, ...] = ()
    after: tuple[Text, ...] = ()


class _Step(BaseModel):
    id: Text | None = None
    op: Op
    value: Text = ""
    url: str = ""
    at: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    point: PagePoint | None = None
    element: _Element | None = None
    also_accepted: tuple[str, ...] = ()
    destination: _Element | None = None
    drop_point: PagePoint | None = None
    distance: Distance | None = None
    message: Text = ""
    modifiers: tuple[Modifier, ...] = ()
    button: Button = "left"
    click_count: Literal[1, 2] = 1
    outcome: Outcome | None = None
    assistance: Assistance | None = None
    warnings: tuple[Text, ...] = ()
    wording: _Wording | None = None
    page: _Page | None = None
    screenshot: Base64Bytes | None = None
    screenshot_area: Viewport | None = None


class _Episode(BaseModel):
    id: Text = Field(min_length=1)
    task: Text
    labelled_by: Labeller = "person"
    blind: bool = False
    details: dict[str, Any] = Field(default_factory=dict)
    archive: Any = None
    steps: list[_Step]


def write(episodes: Iterable[Episode], path: Path) -> Written:
    """Write one line for each episode, and return the counts."""
    written = Written()
    with path.open("wb") as file:
        for episode in episodes:
            written.episodes += 1
            header = {
                "format_version": FORMAT_VERSION,
                "id": episode.id,
                "task": episode.task,
                "labelled_by": episode.labelled_by,
                "blind": episode.blind,
                "details": {key: value for key, value in episode.details.items() if key != LABELLED_BY},
                "archive": episode.read_archive and har_of(episode.read_archive()),
            }
            write_line(file, header, "steps", _step_records(episode, written))
    return written


def episode_of(record: dict[str, Any], _shard: Shard) -> Episode:
    """Convert a line of an episode file to an episode. Raise UserError if it is invalid or of a newer format."""
    if (version := str(record["format_version"])) not in _READABLE_VERSIONS:
        raise UserError(f"it has version {version[:20]} of the episode format; upgrade dualvcr")
    try:
        line = _Episode.model_validate(record)
    except ValidationError as error:
        raise UserError(f"not an episode ({first_problem(error)})") from error
    steps = [_as_step(step, number) for number, step in enumerate(line.steps)]
    _check_order(steps)
    episode = Episode(line.id, line.task, line.details, steps, line.blind).relabelled_by(line.labelled_by)
    if line.archive is None:
        return episode
    archive = archive_of(line.archive)
    return replace(episode, read_archive=lambda: archive)


def columns(_observation: Observation | None) -> Columns:
    """Return the columns of a data set's Parquet table for this format."""
    return {
        "format_version": int,
        **dict.fromkeys(("id", "task", "labelled_by", "website", "details", "archive"), str),
        "blind": bool,
        "steps": [
            {
                **dict.fromkeys(
                    ("id", "op", "value", "url", "message", "button", "outcome", "assistance", "page"), str
                ),
                **{name: [float] for name in ("viewport", "point", "drop_point", "screenshot_area")},
                "at": int,
                "distance": float,
                "element": _ELEMENT_COLUMNS,
                "destination": _ELEMENT_COLUMNS,
                "also_accepted": [str],
                "modifiers": [str],
                "click_count": int,
            }
        ],
        "screenshots": [bytes],
    }


def row_of(record: dict[str, Any], _path: Path) -> dict[str, Any]:
    """Convert a written episode to a row of that table, with its screenshots decoded."""
    pictures = [step["screenshot"] and base64.b64decode(step["screenshot"]) for step in record["steps"]]
    return record | {"website": record["details"].get("website", ""), "screenshots": pictures}


def described(step: Step) -> dict[str, Any]:
    """Return as JSON what a step did, where and when. Other formats include this too."""
    action, capture = step.action, step.capture
    naming = {"role": step.role, "name": step.name, "caption": step.caption}
    has_element = action.element is not None or any(naming.values())
    destination = action.destination
    return {
        "id": step.id,
        "op": action.op,
        "value": action.value,
        "url": capture.url,
        "at": step.at,
        "viewport": capture.viewport,
        "point": action.point,
        "element": _element_record(capture, action.element, naming) if has_element else None,
        "also_accepted": step.also_accepted,
        "destination": destination and _element_record(capture, destination, capture.naming(destination)._asdict()),
        "drop_point": action.drop_point,
        "distance": step.distance,
        "message": step.message,
        "modifiers": action.modifiers,
        "button": action.button,
        "click_count": action.click_count,
        "outcome": step.outcome and step.outcome.model_dump(mode="json"),
    }


def _step_records(episode: Episode, written: Written) -> Iterator[dict[str, Any]]:
    for step in episode.steps:
        written.steps += 1
        written.without_picture += step.screenshot is None
        assistance, screenshot = step.assistance, step.screenshot
        wording = {"own": step.wording, "before": step.absent_before, "after": step.absent_after}
        yield described(step) | {
            "assistance": assistance
            and {
                "feedback": assistance.feedback,
                "model": assistance.model,
                "suggestions": [suggestion.model_dump() for suggestion in assistance.suggestions],
            },
            "warnings": step.warnings,
            "wording": None if step.wording is None else wording,
            "page": {"format": step.capture.FORMAT, "content": json.loads(step.capture.to_json())},
            "screenshot": screenshot and base64.b64encode(screenshot.read()).decode(),
            "screenshot_area": screenshot and screenshot.viewport,
        }


def _element_record(capture: Capture, element: str | None, naming: dict[str, str]) -> dict[str, Any]:
    markup = None if element is None else capture.markup(element)
    tag, attributes, box = markup or ("", {}, None)
    return {"id": element, **naming, "tag": tag, "attributes": attributes, "box": box}


def _as_step(line: _Step, number: int) -> Step:
    capture, element = _capture_of(line, number), line.element or _Element()
    destination = line.destination.id if line.destination else None
    for id_ in (element.id, destination, *line.also_accepted):
        if id_ is not None and capture.markup(id_) is None:
            raise UserError(f"the page of step {number} has no element {id_[:40]!r}")
    area = Box(*line.screenshot_area) if line.screenshot_area else None
    return Step(
        id=line.id or str(number),
        capture=capture,
        action=Action(
            element.id,
            line.op,
            line.value,
            point=line.point,
            destination=destination,
            drop_point=line.drop_point,
            modifiers=line.modifiers,
            button=line.button,
            click_count=line.click_count,
        ),
        role=element.role,
        name=element.name,
        caption=element.caption,
        also_accepted=line.also_accepted,
        screenshot=Screenshot(partial(bytes, line.screenshot), area) if line.screenshot else None,
        at=line.at,
        distance=line.distance,
        message=line.message,
        outcome=line.outcome,
        assistance=line.assistance,
        warnings=line.warnings,
        wording=line.wording.own if line.wording else None,
        absent_before=line.wording.before if line.wording else (),
        absent_after=line.wording.after if line.wording else (),
    )


def _capture_of(line: _Step, number: int) -> Capture:
    if line.page is None:
        return MissingCapture(line.url)
    if line.page.format not in CAPTURES:
        raise UserError(f"the page of step {number} has the format {line.page.format[:40]!r}; upgrade dualvcr")
    try:
        capture = CAPTURES[line.page.format].from_json(encoded(line.page.content))
        return capture.checked() if isinstance(capture, Mind2WebCapture) else capture
    except ValidationError as error:
        raise UserError(f"the page of step {number} is damaged ({first_problem(error)})") from error


def _check_order(steps: Sequence[Step]) -> None:
    """Raise UserError if the steps' times go backwards, as the store orders steps by their times."""
    times = [step.at for step in steps if step.at is not None]
    if any(later < earlier for earlier, later in pairwise(times)):
        raise UserError("the times of its steps go backwards; correct `at`, or set it to null")
