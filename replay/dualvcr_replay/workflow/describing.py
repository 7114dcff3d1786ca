"""A workflow in words and as JSON, for people to read."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from dualvcr_replay.episode.operations import DONE, SCROLL
from dualvcr_replay.workflow.model import OutputValue, Use, Workflow, WorkflowStep, Write
from dualvcr_replay.workflow.named_outputs import recorded_value, summary_of
from dualvcr_replay.workflow.outputs import label_of
from dualvcr_replay.workflow.plan import Move
from dualvcr_replay.workflow.substitution import Substitution, Swap


def workflow_json(workflow: Workflow) -> dict[str, Any]:
    """Describe a workflow by the keys that `dualvcr workflow --json` prints."""
    return {
        "id": workflow.episode.id,
        "template": str(workflow.template),
        "inputs": [
            {
                "name": input_.name,
                "type": input_.type,
                "example": input_.example,
                "options": input_.options if input_.type == "choice" else (),
            }
            for input_ in workflow.inputs
        ],
        "outputs": [
            {
                "name": output.name,
                "kind": output.kind,
                "step": output.step,
                "summary": summary_of(output),
                "example": recorded_value(output),
                "after": label_of(output.page, output.nodes[0]),
            }
            for output in workflow.outputs
        ],
        "steps": [_step_json(step) for step in workflow.steps],
        "evidence": evidence_of(workflow),
    }


def evidence_of(workflow: Workflow) -> str:
    """Say what decides whether a run has passed."""
    if workflow.has_writes:
        return "Its writes must succeed, and the page must end as recorded."
    if workflow.knows_writes:
        when = " after signing in" * bool(workflow.sign_in_length)
        return f"The demonstration sent no write{when}, so the page alone decides."
    return "Its writes were not recorded, so the page alone decides."


def output_text(value: OutputValue | None) -> str:
    """Write an output's value on one line: a text as it is, and a list or a table as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def sent_by(move: Move) -> list[str]:
    """Describe the writes that a move must send, with this run's values."""
    required = (expected for expected in move.writes if expected.write.is_required)
    return [_write_words(one.write, (f'"{spellings[0]}"' for _, spellings, _ in one.values)) for one in required]


def _step_json(step: WorkflowStep) -> dict[str, Any]:
    target = _with_names(str(step.target), step.identified_by) if step.target and step.op != SCROLL else ""
    value, source = "" if step.op == DONE else step.recorded.action.value, step.value
    return {
        "number": step.number,
        "id": step.recorded.id,
        "op": step.op,
        "target": f"the day {_name(step.day.use) if step.day.use else step.day.day}" if step.day else target,
        "value": _name(source.uses[0]) if source.is_whole else _with_names(value, source.uses),
        "optional": step.is_optional,
        "notes": list(_notes(step)),
        "writes": [_write_words(write, map(_name, write.carried)) for write in step.writes if write.is_required],
    }


def _notes(step: WorkflowStep) -> Iterator[str]:
    action = step.recorded.action
    presses = [
        *action.modifiers,
        *[f"{action.button} button"] * (action.button != "left"),
        *["double click"] * (action.click_count > 1),
    ]
    if presses:
        yield "with " + " and ".join(presses)
    if step.position:
        yield f"at the position {_name(step.position)}"
    if step.state:
        yield "to reach " + ", ".join(f"{name}={value}" for name, value in step.state.items())
    if step.repeats_for:
        yield f"for each further item of {{{step.repeats_for}}}"
    if step.pager:
        yield f'pressing "{step.pager.name}" until it shows'
    if step.created:
        yield f"of the record that step {step.created.step} creates"
    for name in step.recorded.outcome.downloads if step.recorded.outcome else ():
        yield f"downloads a file like {name}"


def _write_words(write: Write, values: Iterable[str]) -> str:
    carried = ", ".join(dict.fromkeys(values))
    return " ".join(
        filter(
            None,
            (
                write.request.method,
                urlsplit(write.request.url).path,
                *write.request.operations[-1:],
                carried and f"with {carried}",
            ),
        )
    )


def _name(use: Use) -> str:
    return f"{{{use.input}}}" if use.item in (None, "all") else f"{{{use.item} of {use.input}}}"


def _with_names(text: str, uses: tuple[Use, ...]) -> str:
    places = Substitution([Swap(use.example, _name(use)) for use in uses]).places(text)
    for start, end, swap in sorted(places, reverse=True):
        text = text[:start] + swap.new + text[end:]
    return text
