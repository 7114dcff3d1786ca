"""Steps as questions for a model, each with its answer kept apart."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

from dualvcr_replay.episode.episode import Episode, Step, step_key
from dualvcr_replay.episode.operations import as_in_mind2web, is_in_mind2web
from dualvcr_replay.sample.model import Label, Sample


class Case(NamedTuple):
    """A step, what a model sees of it, and what the model should answer."""

    episode: Episode
    step: Step
    sample: Sample
    label: Label

    @property
    def has_target(self) -> bool:
        return any(candidate.id in self.label.targets for candidate in self.sample.page.candidates)

    def digest(self) -> str:
        """A hash of the question and its answer, by which runs are paired and resumed.

        Exports encode pictures anew, so only their presence counts.
        """
        sample, label, page = self.sample, self.label, self.sample.page
        question = sample.key, sample.task, sample.history, page.cleaned_html, bool(page.screenshot)
        candidates = [(each.id, each.box) for each in page.candidates]
        content = json.dumps([question, candidates, sorted(label.targets), label.op, label.value])
        return hashlib.sha256(content.encode()).hexdigest()


def cases(episode: Episode) -> Iterator[Case]:
    """Each step that Mind2Web can score, with the true earlier actions as its history."""
    history: tuple[str, ...] = ()
    for step in episode.steps:
        if is_in_mind2web(step.action.op):
            yield case(episode, step, history)
            history += (*step.absent_before, step.description, *step.absent_after)


def case(episode: Episode, step: Step, history: tuple[str, ...]) -> Case:
    page = step.capture.page(step.screenshot)
    sample = Sample(episode.task, history + step.absent_before, page, step_key(episode.id, step.id))
    label = Label(step.targets(), as_in_mind2web(step.action.op), step.action.value)
    return Case(episode, step, sample, label)


def examples(episode: Episode) -> Iterator[tuple[Sample, Label]]:
    return ((each.sample, each.label) for each in cases(episode))
