"""Endings, wrong pages, wrong clicks and prohibitions, from which a model learns the step types.

They are added to every source, so that a model cannot tell a step's type from its source.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from dualvcr.models.page.elements import elements_of, words_in
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import CLICK, DONE
from dualvcr_replay.sample.model import Action
from dualvcr_replay.text.stems import stems
from recipe.wording import PROHIBITIONS

_ENDED_SHARE = 0.3
_UNRELATED_SHARE = 0.15
_UNRELATED_LATER_SHARE = 0.3
_FORBIDDEN_SHARE = 0.08
_MISCLICKED_SHARE = 0.25
_COMMAND_VERBS = ("click", "open", "go", "press", "select", "choose", "close", "sign", "log", "download", "add", "buy")


def done_step_on(step: Step) -> Step:
    """Return a DONE step on this step's page."""
    return Step("end", step.capture, Action(None, DONE), screenshot=step.screenshot)


def back_step_on(step: Step) -> Step:
    """Return a step on the same page at which nothing fits. Going back stands for that."""
    return Step("leave", step.capture, Action(None, "BACK"), screenshot=step.screenshot)


def with_endings(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Yield the episodes, some with a DONE step added.

    What the last action led to is not known, so the ending has that action's page.
    """
    for episode in episodes:
        steps = list(episode.steps)
        is_ended = steps[-1].is_in_mind2web and Random(f"end {episode.id}").random() < _ENDED_SHARE
        yield replace(episode, steps=[*steps, done_step_on(steps[-1])] if is_ended else steps)


def with_misclicks(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Yield the episodes, and some steps again after a click on a wrong element.

    Without them, any click seems to end a short task.
    """
    for episode in episodes:
        yield episode
        rng, steps = Random(f"misclick {episode.id}"), list(episode.steps)
        index = rng.randrange(len(steps))
        is_chosen = steps[index].is_in_mind2web and rng.random() < _MISCLICKED_SHARE
        if is_chosen and (wrong := _misclick(episode.task, steps[index], rng)):
            step = replace(steps[index], absent_before=(*_history_at(steps, index), wrong))
            yield replace(episode, id=f"{episode.id} misclick", steps=[step])


def _misclick(task: str, step: Step, rng: Random) -> str | None:
    """Draw a wrong click, and return its line of history. An element that has words of the task is likelier."""
    elements, asked, targets = elements_of(step.capture.page(None)), set(stems(task)), step.targets()
    # A click on a label would have done what one on its box does.
    holders = (node for element in elements if element.id in targets for node in element.node.iterancestors("label"))
    right = {element.label for element in elements if element.id in targets} | set(map(words_in, holders))
    others = [
        element for element in elements if element.op == CLICK and element.has_own_words and element.label not in right
    ]
    if not others:
        return None
    (wrong,) = rng.choices(others, [(1 + 10 * (not asked.isdisjoint(stems(other.label)))) for other in others])
    return PastAction(wrong.role or str(wrong.node.tag), wrong.label, CLICK).line


def with_unrelated_tasks(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Add some first pages again with another site's task, at its start or under way."""
    listed = [replace(episode, steps=list(episode.steps)) for episode in episodes]
    for episode in listed:
        yield episode
        rng, first = Random(f"stray {episode.id}"), next(iter(episode.steps))
        other = rng.choice(listed)
        if other.website == episode.website or rng.random() >= _UNRELATED_SHARE:
            continue
        steps = list(other.steps)
        index = rng.randrange(len(steps)) if rng.random() < _UNRELATED_LATER_SHARE else 0
        names = {stems(element.label) for element in elements_of(first.capture.page(None))} - {()}
        # Many sites have an About link, so the other site's task may fit here as well.
        if steps[index].is_in_mind2web and stems(steps[index].name) not in names:
            step = replace(back_step_on(first), absent_before=_history_at(steps, index))
            yield replace(episode, id=f"{episode.id} stray", task=other.task, steps=[step])


def with_prohibitions(episodes: Iterable[Episode]) -> Iterator[Episode]:
    """Add some one-step commands again as prohibitions, for which nothing on the page is right."""
    for episode in episodes:
        yield episode
        rng, (first, *later) = Random(f"prohibition {episode.id}"), episode.steps
        verb, _, rest = episode.task.partition(" ")
        if not later and not first.absent_before and verb.lower() in _COMMAND_VERBS and rng.random() < _FORBIDDEN_SHARE:
            task = rng.choice(PROHIBITIONS).format(f"{verb.lower()} {rest}")
            yield replace(episode, id=f"{episode.id} prohibition", task=task, steps=[back_step_on(first)])


def _history_at(steps: Sequence[Step], index: int) -> tuple[str, ...]:
    earlier = (
        line for step in steps[:index] if step.is_in_mind2web for line in (*step.absent_before, step.description)
    )
    return (*earlier, *steps[index].absent_before)
