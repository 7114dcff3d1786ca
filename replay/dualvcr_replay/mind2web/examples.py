"""From Mind2Web's records to what a model sees, with the answer kept apart."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from dualvcr_replay.mind2web.schema import CandidateRecord, Step, Task
from dualvcr_replay.sample.cleaning import BOX, TARGET_MARKER
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Label, Sample
from dualvcr_replay.sample.page import NODE_ID, Candidate, Page

_MARKER_IN_HTML = re.compile(rf' {TARGET_MARKER}="[^"<>]*"')


def examples(task: Task) -> Iterator[tuple[Sample, Label]]:
    """Each step of the task, with the true earlier actions as its history."""
    history: tuple[str, ...] = ()
    for step in task.steps:
        operation = step.action["operation"]
        targets = frozenset(candidate["backend_node_id"] for candidate in step.action["pos_candidates"])
        sample = Sample(task.instruction, history + step.absent_before, _page(step), task.key_of(step))
        yield sample, Label(targets, operation["op"], operation["value"])
        history += step.descriptions()


def _page(step: Step) -> Page:
    candidates = map(_candidate, step.action["pos_candidates"] + step.action["neg_candidates"])
    return Page(_MARKER_IN_HTML.sub("", step.action["cleaned_html"]), candidates, step.screenshot)


def _candidate(record: CandidateRecord) -> Candidate:
    attributes = {
        name: str(value)
        for name, value in json.loads(record["attributes"]).items()
        if name != NODE_ID and not name.startswith(TARGET_MARKER)
    }
    return Candidate(record["backend_node_id"], record["tag"], Box.parse(attributes.pop(BOX, "")), attributes)
