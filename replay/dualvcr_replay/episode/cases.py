"""Steps as questions for a model, each with its answer kept apart."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dualvcr_replay.episode.episode import Episode, Step, step_key
from dualvcr_replay.episode.history import HistoryLine
from dualvcr_replay.episode.operations import (
    ANSWERS_TO_DIALOGS,
    PRESS,
    SCROLL,
    as_in_mind2web,
    is_in_mind2web,
    needs_element,
)
from dualvcr_replay.sample.model import Actions, Label, Sample, Targets
from dualvcr_replay.sample.page import Page


class History(NamedTuple):
    """The lines of the earlier steps: those that Mind2Web has an operation for, and all of them."""

    in_mind2web: tuple[str, ...] = ()
    full: tuple[str, ...] = ()

    @classmethod
    def of_lines(cls, lines: Iterable[str]) -> History:
        """Build a history from all its lines. A line that cannot be parsed is taken for one of Mind2Web's."""
        full = tuple(map(HistoryLine.of, lines))
        actions = (line.action for line in full)
        is_left_out = (past and not (is_in_mind2web(past.op) and (past.role or past.name)) for past in actions)
        return cls(tuple(line for line, left_out in zip(full, is_left_out, strict=True) if not left_out), full)

    def followed_by(self, lines: tuple[str, ...], *, are_in_mind2web: bool) -> History:
        """Return this history with further lines at its end."""
        return History(self.in_mind2web + lines if are_in_mind2web else self.in_mind2web, self.full + lines)


class Case(NamedTuple):
    """A step, what a model sees of it, and what the model should answer."""

    episode: Episode
    step: Step
    sample: Sample
    label: Label

    @property
    def has_target(self) -> bool:
        """Return whether a model can name the right element, or needs to name none."""
        candidates = self.sample.page.candidates
        return not self.label.needs_element or any(candidate.id in self.label.targets for candidate in candidates)

    def digest(self) -> str:
        """Return a hash of the question and its answer, by which runs are paired and resumed.

        Exports encode pictures anew, so only their presence counts.
        """
        sample, label, page = self.sample, self.label, self.sample.page
        question = sample.key, sample.task, sample.history, page.cleaned_html, bool(page.screenshot)
        candidates = [(candidate.id, candidate.box) for candidate in page.candidates]
        content: list[object] = [question, candidates, sorted(label.targets), label.op, label.value]
        if sample.actions == "all":
            content += [sample.full_history, sample.dialog, label.destinations and sorted(label.destinations.ids)]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def cases(episode: Episode, actions: Actions = "mind2web") -> Iterator[Case]:
    """Yield a case for each step that can be scored, with the true earlier actions as its history.

    A step with no page appears only in the history.
    """
    history = History()
    for step in episode.steps:
        if step.has_page if actions == "all" else step.is_in_mind2web:
            yield case(episode, step, history, actions)
        lines = (*step.absent_before, step.description, *step.absent_after)
        history = history.followed_by(lines, are_in_mind2web=step.is_in_mind2web)


def case(episode: Episode, step: Step, history: History, actions: Actions) -> Case:
    """Build the sample and the label of one step, given the history before it."""
    page, history = step.capture.page(step.screenshot), history.followed_by(step.absent_before, are_in_mind2web=True)
    dialog = step.message if step.action.op in ANSWERS_TO_DIALOGS else None
    sample = Sample(
        episode.task, history.in_mind2web, page, step_key(episode.id, step.id), history.full, dialog, actions
    )
    return Case(episode, step, sample, _label(step, page, actions))


def examples(episode: Episode) -> Iterator[tuple[Sample, Label]]:
    """Yield the sample and the label of each step that Mind2Web's format can hold."""
    return ((replayed.sample, replayed.label) for replayed in cases(episode))


def _label(step: Step, page: Page, actions: Actions) -> Label:
    action = step.action
    if action.op == SCROLL and action.element is not None:
        targets = _anywhere_in(action.element, step, page)
    else:
        ids = step.targets()
        targets = Targets(
            ids, tuple(candidate.box for candidate in page.candidates if candidate.id in ids and candidate.box)
        )
    # Keys go to the focused element whether or not a model names it.
    has_element = action.element is not None and action.op != PRESS
    return Label(
        targets=targets.ids,
        op=action.op if actions == "all" else as_in_mind2web(action.op),
        value=action.value,
        boxes=targets.boxes,
        needs_element=has_element or (needs_element(action.op) and not step.is_on_background),
        destinations=None if action.destination is None else _anywhere_in(action.destination, step, page),
        original_op=action.op,
    )


def _anywhere_in(element: str, step: Step, page: Page) -> Targets:
    """Return an element and every candidate inside it as targets.

    A box that scrolls, or that takes a drop, is often no candidate itself.
    """
    markup = step.capture.markup(element)
    box = markup.box if markup else None
    inside = {candidate.id for candidate in page.candidates if box and candidate.box and box.encloses(candidate.box)}
    return Targets(step.capture.targets_for(element) | inside, (box,) if box else ())
