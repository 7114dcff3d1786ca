"""From Mind2Web's records to what a model sees, with the answer kept apart."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from dualvcr_replay.mind2web.schema import CandidateRecord, Step, Task
from dualvcr_replay.sample.cleaning import BOX, TARGET_MARKER
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Label, Sample
from dualvcr_replay.sample.page import NODE_ID, Candidate, Page

MARKER_IN_HTML = re.compile(rf' {TARGET_MARKER}="[^"<>]*"')


class Case(NamedTuple):
    task: Task
    step: Step
    sample: Sample
    label: Label

    @property
    def has_target(self) -> bool:
        return any(candidate.id in self.label.targets for candidate in self.sample.page.candidates)

    def digest(self) -> str:
        """A hash of the question and its answer. Exports encode pictures anew, so only their presence counts."""
        sample, label, page = self.sample, self.label, self.sample.page
        question = sample.key, sample.task, sample.history, page.cleaned_html, bool(page.screenshot)
        candidates = [(each.id, each.box) for each in page.candidates]
        content = json.dumps([question, candidates, sorted(label.targets), label.op, label.value])
        return hashlib.sha256(content.encode()).hexdigest()


def cases(task: Task) -> Iterator[Case]:
    """Each step of the task, with the true earlier actions as its history."""
    history: tuple[str, ...] = ()
    for step in task.steps:
        yield case(task, step, history)
        history += step.descriptions()


def case(task: Task, step: Step, history: tuple[str, ...]) -> Case:
    operation = step.action["operation"]
    targets = frozenset(candidate["backend_node_id"] for candidate in step.action["pos_candidates"])
    sample = Sample(task.instruction, history + step.absent_before, _page(step), task.key_of(step))
    return Case(task, step, sample, Label(targets, operation["op"], operation["value"]))


def examples(task: Task) -> Iterator[tuple[Sample, Label]]:
    return ((each.sample, each.label) for each in cases(task))


def _page(step: Step) -> Page:
    candidates = map(_candidate, step.action["pos_candidates"] + step.action["neg_candidates"])
    return Page(MARKER_IN_HTML.sub("", step.action["cleaned_html"]), candidates, step.screenshot)


def _candidate(record: CandidateRecord) -> Candidate:
    attributes = {
        name: str(value)
        for name, value in json.loads(record["attributes"]).items()
        if name != NODE_ID and not name.startswith(TARGET_MARKER)
    }
    return Candidate(record["backend_node_id"], record["tag"], Box.parse(attributes.pop(BOX, "")), attributes)
