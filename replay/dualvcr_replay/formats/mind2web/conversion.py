"""Mind2Web's tasks as episodes, and episodes as Mind2Web sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Rect
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import HistoryLine
from dualvcr_replay.formats.mind2web.capture import Mind2WebCapture
from dualvcr_replay.formats.mind2web.from_snapshot import action_record, action_record_without_boxes
from dualvcr_replay.formats.mind2web.records import Task, TaskStep
from dualvcr_replay.formats.mind2web.relabelling import also_accepting, relabel_record
from dualvcr_replay.formats.table import Written
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.screenshot import Screenshot


def as_episode(task: Task) -> Episode:
    """Convert a Mind2Web task to an episode."""
    return Episode(task.id, task.instruction, task.details, list(map(as_step, task.steps)))


def as_step(step: TaskStep) -> Step:
    """Convert one action of a Mind2Web task to a step, which keeps the file's own line of history."""
    capture, value = Mind2WebCapture(step.action), step.action["operation"]["value"]
    line = HistoryLine.of(step.description, capture.op, value)
    past, positives = line.action, capture.positives
    return Step(
        id=step.action["action_uid"],
        capture=capture,
        action=Action(next(iter(positives), None), capture.op, value),
        role=past.role if past else "",
        name=past.name if past else "",
        also_accepted=tuple(positives[1:]),
        screenshot=step.screenshot,
        wording=line,
        absent_before=step.absent_before,
        absent_after=step.absent_after,
    )


def as_task(episode: Episode) -> Task:
    """Convert an episode to a Mind2Web task, without the steps that Mind2Web has no operation for."""
    steps = [as_task_step(step) for step in episode.steps if step.is_in_mind2web]
    return Task(episode.id, episode.task, episode.details, steps, episode)


def as_task_step(step: Step) -> TaskStep:
    """Convert a step to a Mind2Web action, with its candidates and its line of history."""
    match step.capture:
        case Mind2WebCapture():
            record = relabel_record(step.capture, step)
        case BrowserCapture():
            record = action_record(step.id, step.capture.cleaned, step.action)
        case _:
            record = action_record_without_boxes(step.id, step.capture.page(None), step.action)
    record = also_accepting(record, step.also_accepted)
    return TaskStep(record, step.description, step.screenshot, step.absent_before, step.absent_after)


def exported_tasks(episodes: Iterable[Episode], written: Written) -> Iterator[Task]:
    """Yield tasks for a writer, with page-aligned screenshots. Each step is converted and counted only as it is
    reached.

    An episode is left out if all its steps are.
    """
    for episode in episodes:
        left_out_before = written.left_out.total()
        steps = _exported_steps(episode, written)
        first = list(islice(steps, 1))
        if first or written.left_out.total() == left_out_before:
            written.episodes += 1
            yield Task(episode.id, episode.task, episode.details, chain(first, steps))


def _exported_steps(episode: Episode, written: Written) -> Iterator[TaskStep]:
    for step in episode.steps:
        if not step.is_in_mind2web:
            written.left_out[step.action.op] += 1
            continue
        step = _from_the_corner(step)
        converted, picture = as_task_step(step), step.screenshot and step.screenshot.page_aligned()
        written.steps += 1
        written.without_target += not converted.action["pos_candidates"]
        written.without_picture += not picture
        yield replace(converted, screenshot=Screenshot(partial(bytes, picture)) if picture else None)


def _from_the_corner(step: Step) -> Step:
    """Shift a step's page so that its viewport does not begin left of the origin.

    A right-to-left page extends there, where a page-aligned screenshot has no pixels.
    """
    picture = step.screenshot
    if not isinstance(step.capture, BrowserCapture) or (left := step.capture.snapshot.viewport[0]) >= 0:
        return step

    def shifted(rect: Rect) -> Box:
        return Box(round(rect[0] - left, 2), *rect[1:])

    snapshot = step.capture.snapshot
    nodes = [replace(node, box=node.box and shifted(node.box)) for node in snapshot.nodes]
    capture = BrowserCapture(snapshot.model_copy(update={"nodes": nodes, "viewport": shifted(snapshot.viewport)}))
    if picture and picture.viewport:
        picture = replace(picture, viewport=shifted(picture.viewport))
    return replace(step, capture=capture, screenshot=picture)
