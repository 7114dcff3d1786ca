"""Letting a chat model bind a task that the rules cannot. Its values must stand in the task."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from dualvcr.models.alltogether.calls import CallFailedError
from dualvcr.models.alltogether.remote import RemoteChat
from dualvcr.models.settings import ChatSettings
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.task_secrets import redact_task
from dualvcr_replay.text.words import has_phrase, words
from dualvcr_replay.workflow.binding import UnboundTaskError, bind_inputs
from dualvcr_replay.workflow.model import Workflow
from dualvcr_replay.workflow.readings import Binding
from dualvcr_replay.workflow.vocabulary import RESTRICTIONS

_PROMPT = """These are the templates of the tasks that a program can do, with an example for each of their inputs:
{templates}

The task is: {task}

If one template does exactly this task, with nothing left out and nothing added, answer with JSON such as
{{"template": 1, "inputs": {{"name": "words of the task", "a_list": ["item", "item"]}}}}.
Copy each value from the task, letter for letter. If the task has another verb, a negation, a condition, a further
request or a missing value, answer {{"template": null}}."""


class _Answer(BaseModel, coerce_numbers_to_str=True):
    template: int | None
    inputs: dict[str, str | list[str]] = {}


def bind_by_chat(workflows: Sequence[Workflow], task: str) -> Binding:
    """Ask the chat model that the environment names. Raise UserError if it finds no workflow, or answers unsoundly."""
    task, distinct = redact_task(task), list({str(workflow.template): workflow for workflow in workflows}.values())
    lines = (
        f"{number}. {json.dumps([str(workflow.template), workflow.examples], ensure_ascii=False)}"
        for number, workflow in enumerate(distinct, 1)
    )
    prompt = _PROMPT.format(templates="\n".join(lines), task=json.dumps(task, ensure_ascii=False))
    try:
        reply = RemoteChat(ChatSettings(), seed=0).reply(prompt)
    except CallFailedError as error:
        raise UserError(f"the chat model gave no answer: {error}") from error
    try:
        answer = _Answer.model_validate_json("".join(re.findall(r"\{.*\}", reply.text, re.DOTALL)))
    except ValidationError as error:
        raise UserError("the chat model's answer is no binding; word the task like a known one") from error
    if answer.template is None or not 1 <= answer.template <= len(distinct):
        raise UnboundTaskError("the chat model finds no episode of the same kind as this task")
    workflow = distinct[answer.template - 1]
    given = [
        (name, item) for name, value in answer.inputs.items() for item in ([value] if isinstance(value, str) else value)
    ]
    missing = {slot.input for slot in workflow.template.slots if slot.input in workflow.examples} - {
        name for name, _ in given
    }
    if missing or not all(has_phrase(task, value) for _, value in given):
        raise UnboundTaskError("the chat model left out an input, or gave a value that the task does not have")
    placed = words(" ".join((workflow.template.task, *(value for _, value in given))))
    if restriction := next((word for word in words(task) if word in RESTRICTIONS and word not in placed), None):
        raise UnboundTaskError(f'the task has a negation or a condition ("{restriction}"), which no workflow follows')
    return bind_inputs(workflow, given)
