"""Endings and wrong pages for sources that have none, so that neither is taken for a mark of Go-Browse's sites."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.sample.model import Action

_ENDED_SHARE = 0.3
_STRAYED_SHARE = 0.1


def ending_on(step: Step) -> Step:
    """The end of a task, on this step's page."""
    return Step("end", step.capture, Action(None, DONE), screenshot=step.screenshot)


def with_endings(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """What the last action led to is not known, so the ending has that action's page."""
    for episode in episodes:
        steps = list(episode.steps)
        is_ended = steps[-1].action.op != DONE and Random(f"end {episode.id}").random() < _ENDED_SHARE
        yield replace(episode, steps=[*steps, ending_on(steps[-1])] if is_ended else steps)


def with_strays(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Also some first pages with a task that was meant for an earlier site. The way on is back."""
    tasks: list[tuple[str, str]] = []
    for episode in episodes:
        yield episode
        chance, first = Random(f"stray {episode.id}"), next(iter(episode.steps))
        if first.absent_before:
            continue
        tasks.append((episode.website, episode.task))
        website, task = chance.choice(tasks)
        if website != episode.website and chance.random() < _STRAYED_SHARE:
            step = Step("stray", first.capture, Action(None, "BACK"), screenshot=first.screenshot)
            yield replace(episode, id=f"{episode.id} stray", task=task, steps=[step])
