"""What a program knows of the demonstration's writes, to wait for them and to hold back others."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from dualvcr.browser.script.expressions import literal, source_of
from dualvcr_replay.episode.operations import TYPE
from dualvcr_replay.episode.outcome import SentRequest
from dualvcr_replay.text.words import has_phrase
from dualvcr_replay.workflow.model import Use, Workflow, WorkflowStep, Write
from dualvcr_replay.workflow.values import items_of
from dualvcr_replay.workflow.writes import PATH, path_segments, record_keys


def sending_arguments(workflow: Workflow, step: WorkflowStep, write: Write) -> str:
    """Write the method of a write, a pattern for its path, how its answer is judged, and the inputs it must carry."""
    request = write.request
    redirects = request.kind == "form" and 300 <= (request.status or 0) < 400
    carrying = ", ".join(dict.fromkeys(map(source_of, _checked_uses(workflow, step, write))))
    examples = [use.example for use, fields in write.carried.items() if PATH in fields]
    arguments = (
        _method_and_path(request, [*examples, *_keys_in(workflow)]),
        "redirects=True" * redirects,
        carrying and f"carrying=({carrying},)",
    )
    return ", ".join(filter(None, arguments))


def recorded_requests(workflow: Workflow) -> list[str]:
    """Write the method and a pattern for the path of each request that the recorder noted."""
    examples = [item for value in workflow.examples.values() for item in items_of(value)] + _keys_in(workflow)
    outcomes = filter(None, (step.outcome for step in workflow.episode.steps))
    return list(dict.fromkeys(_method_and_path(sent, examples) for outcome in outcomes for sent in outcome.requests))


def _keys_in(workflow: Workflow) -> list[str]:
    return [key for step in workflow.steps for key in record_keys(step)]


def _checked_uses(workflow: Workflow, step: WorkflowStep, write: Write) -> Iterator[Use]:
    """Yield the inputs that a write carries as they are given."""
    # A page saves drafts while one types, and an address with many operations serves reads too.
    if step.op == TYPE or write.request.operations:
        return
    rewritten = {use.input for other in workflow.steps if other.value.format for use in other.value.uses}
    for use in write.carried:
        if use.input not in rewritten and workflow.input(use.input).type in ("text", "choice", "number"):
            yield use


def _method_and_path(request: SentRequest, examples: Sequence[str]) -> str:
    segments = path_segments(request.url)

    def pattern(index: int, segment: str) -> str:
        # With other inputs, any name in the middle of a path may be another record's.
        is_open = re.search(r"\d|\[masked", segment) or 0 < index < len(segments) - (request.method == "POST")
        return (
            "[^/]+"
            if is_open or any(has_phrase(re.sub(r"[\W_]", " ", segment), example) for example in examples)
            else re.escape(segment).replace("\\-", "-")
        )

    path = "/" + "/".join(pattern(index, segment) for index, segment in enumerate(segments))
    return f"{literal(request.method)}, {literal(path)}"
