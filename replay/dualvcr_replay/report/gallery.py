"""Some of a run's failures, each with a picture of where the target and the model's choice lie."""

from __future__ import annotations

import base64
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from dualvcr_replay.dom.geometry import Box, hull
from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.sample.model import Actions
from dualvcr_replay.sample.page import Page, innermost
from dualvcr_replay.scoring.records import StepRecord

_MOST_FAILURES = 24
_LEAST_WIDTH = 720
_ASPECT = 1.6
_MARGIN = 60
_PICTURE_PIXELS = 900
_MOST_OUTLINES = 300
_POINT_RADIUS = 5


@dataclass(frozen=True)
class Spot:
    """An element or a point to draw, with the words that label it."""

    words: str
    box: Box | None


@dataclass(frozen=True)
class Failure:
    """What the report shows of one wrong step."""

    record: StepRecord
    task: str
    last_action: str
    target: Spot | None
    chosen: Spot | None
    area: Box | None
    """The part of the page that is drawn, if there are boxes."""
    picture: tuple[str, Box] | None
    """A JPEG in base64, and its place."""
    outlines: list[Spot]
    """The elements that stand in where there is no picture."""


def failures(records: Sequence[StepRecord], episodes: Iterable[Episode], actions: Actions) -> list[Failure]:
    """Draw some failures from the replayed episodes, read again. A step that has changed since is left out."""
    wanted = {record.digest: record for record in _picked(records)}
    episode_ids = {record.annotation_id for record in wanted.values()}
    found: list[Failure] = []
    for episode in episodes:
        if not wanted:
            break
        for case in cases(episode, actions) if episode.id in episode_ids else ():
            if record := wanted.pop(case.digest(), None):
                found.append(_failure(record, case))
    return found


def _picked(records: Sequence[StepRecord]) -> list[StepRecord]:
    """Pick some failures at random, from each class of error in turn."""
    wrong, seen, turns = [record for record in records if record.error], Counter[object](), {}
    Random(0).shuffle(wrong)
    for record in wrong:
        turns[record.place] = seen[record.error] = seen[record.error] + 1
    return sorted(wrong, key=lambda record: turns[record.place])[:_MOST_FAILURES]


def _failure(record: StepRecord, case: Case) -> Failure:
    page, history = case.sample.page, case.sample.full_history if case.sample.actions == "all" else case.sample.history
    spots = {
        candidate.id: Spot(page.words(candidate.id) or f"<{candidate.tag}>", candidate.box)
        for candidate in page.candidates
    }
    target, chosen = (
        next((spots[candidate_id] for candidate_id in spots if candidate_id in record.targets), None),
        spots.get(record.element or ""),
    )
    if chosen is None and record.point:
        x, y = record.point
        chosen = Spot(
            f"at {x:.0f}, {y:.0f}", Box(x - _POINT_RADIUS, y - _POINT_RADIUS, 2 * _POINT_RADIUS, 2 * _POINT_RADIUS)
        )
    area = _framing([spot.box for spot in (target, chosen) if spot and spot.box])
    picture = _picture(page, area) if area else None
    inner = innermost(page)
    leaves = (spot for id_, spot in spots.items() if id_ in inner)
    outlines = [spot for spot in leaves if area and spot.box and area.intersection(spot.box)]
    if picture:
        outlines = [spot for spot in outlines if spot.box and not picture[1].intersection(spot.box)]
    last_action = history[-1] if history else ""
    return Failure(record, case.sample.task, last_action, target, chosen, area, picture, outlines[:_MOST_OUTLINES])


def _framing(boxes: Sequence[Box]) -> Box | None:
    if not boxes:
        return None
    both = hull(boxes)
    width = max(_LEAST_WIDTH, both.width + 2 * _MARGIN, (both.height + 2 * _MARGIN) * _ASPECT)
    height, (x, y) = width / _ASPECT, both.centre
    return Box(max(x - width / 2, min(both.x, 0)), max(y - height / 2, min(both.y, 0)), width, height)


def _picture(page: Page, area: Box) -> tuple[str, Box] | None:
    if not (opened := page.screenshot and page.screenshot.open()) or not (part := opened[1].intersection(area)):
        return None
    image, shown = opened
    cropped, file = image.crop(part.in_pixels(shown, image.size)), io.BytesIO()
    cropped.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS))
    cropped.save(file, "JPEG", quality=75)
    return base64.b64encode(file.getvalue()).decode(), part
