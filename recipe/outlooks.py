"""Endings, wrong pages and wrong clicks for sources that have none, so that none is taken for a mark of Go-Browse."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from dualvcr.models.page.elements import elements_of, words_in
from dualvcr.models.page.stems import stems
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import CLICK, DONE
from dualvcr_replay.sample.model import Action

_ENDED_SHARE = 0.3
_STRAYED_SHARE = 0.1
_MISCLICKED_SHARE = 0.25


def ending_on(step: Step) -> Step:
    """The end of a task, on this step's page."""
    return Step("end", step.capture, Action(None, DONE), screenshot=step.screenshot)


def with_endings(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """What the last action led to is not known, so the ending has that action's page."""
    for episode in episodes:
        steps = list(episode.steps)
        is_ended = steps[-1].action.op != DONE and Random(f"end {episode.id}").random() < _ENDED_SHARE
        yield replace(episode, steps=[*steps, ending_on(steps[-1])] if is_ended else steps)


def with_misclicks(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Also some steps again, after a click on another element. Without them, any click seems to end a short task."""
    for episode in episodes:
        yield episode
        chance, steps = Random(f"misclick {episode.id}"), list(episode.steps)
        place = chance.randrange(len(steps))
        if steps[place].is_in_mind2web and chance.random() < _MISCLICKED_SHARE:
            earlier = [line for step in steps[:place] for line in (*step.absent_before, step.description)]
            if wrong := _misclick(episode.task, steps[place], chance):
                step = replace(steps[place], absent_before=(*earlier, *steps[place].absent_before, wrong))
                yield replace(episode, id=f"{episode.id} misclick", steps=[step])


def _misclick(task: str, step: Step, chance: Random) -> str | None:
    """Its line of history. An element that has words of the task is likelier."""
    elements, asked, targets = elements_of(step.capture.page(None)), set(stems(task)), step.targets()
    # A click on a label would have done what one on its box does.
    holders = (node for each in elements if each.id in targets for node in each.node.iterancestors("label"))
    right = {each.label for each in elements if each.id in targets} | set(map(words_in, holders))
    others = [each for each in elements if each.op == CLICK and each.has_own_words and each.label not in right]
    if not others:
        return None
    (wrong,) = chance.choices(others, [(1 + 10 * (not asked.isdisjoint(stems(each.label)))) for each in others])
    return str(PastAction(wrong.role or str(wrong.node.tag), wrong.label, CLICK))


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
