"""Choosing the workflow and the inputs for a task, and asking the person where the reading is in doubt."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from dualvcr.cli.output import warn
from dualvcr.cli.questions import ask, can_ask
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError
from dualvcr_replay.text.words import dice, word_stems
from dualvcr_replay.workflow.binding import UnboundTaskError, bind_any
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.model import Workflow
from dualvcr_replay.workflow.paraphrases import Entailment, bind_by_meaning
from dualvcr_replay.workflow.readings import Binding, spoken

_MODEL_VARIABLE = "DUALVCR_ENTAILMENT_MODEL"
_MOST_WORKFLOWS = 12
"""Compiling reads every page, so only the episodes whose tasks share most words are tried."""


def stored_workflows(store: Store, ids: Sequence[str], task: str) -> list[Workflow]:
    """Compile the episodes that are nearest to a task, oldest first. Those that cannot be performed are left out."""
    if len(ids) == 1:
        return [workflow_of(store, ids[0])]
    wanted, outlines = set(word_stems(task)), store.outlines.read(list(store.reruns.versions(ids)))
    order = {id_: index for index, id_ in enumerate(ids)}
    nearest = sorted(outlines, key=lambda outline: (dice(wanted, set(word_stems(outline.task))), order[outline.id]))
    workflows = []
    for outline in sorted(nearest[-_MOST_WORKFLOWS:], key=lambda outline: order[outline.id]):
        with suppress(UserError):
            workflows.append(compile_workflow(store.episode(outline.id)))
    return workflows


def workflow_of(store: Store, episode_id: str) -> Workflow:
    """Compile a stored episode. Raise UserError if it cannot be performed."""
    episode = store.episode(episode_id)
    try:
        return compile_workflow(episode)
    except UserError as error:
        raise UserError(f"{episode.id} has no workflow: {error}") from error


def confirmed_binding(workflows: Sequence[Workflow], task: str, *, asks_chat_model: bool = False) -> Binding:
    """Bind a task. A reading with doubts needs a yes at the terminal, and otherwise raises UnboundTaskError."""
    try:
        binding = bind_any(workflows, task)
    except UnboundTaskError as refusal:
        if asks_chat_model and workflows:
            return _bound_by_chat(workflows, task)
        binding = _bound_by_meaning(workflows, task, refusal)
    if binding.doubts and asks_chat_model:
        return _bound_by_chat(workflows, task)
    if not binding.doubts:
        return binding
    reading = (
        f'it may mean "{binding.workflow.template}" with {inputs_in_words(binding)}, but {" and ".join(binding.doubts)}'
    )
    if not can_ask():
        raise UnboundTaskError(
            f"the task is not clear: {reading}; put its values in quotation marks, or give them by --input"
        )
    warn(f"The task is not clear: {reading}.")
    if ask("Is that what you mean? [y/N]") not in ("y", "yes"):
        raise UnboundTaskError("nothing was done; put the task's values in quotation marks, or give them by --input")
    return binding


def _bound_by_chat(workflows: Sequence[Workflow], task: str) -> Binding:
    from dualvcr.models.alltogether.task_binding import bind_by_chat

    return bind_by_chat(workflows, task)


def _bound_by_meaning(workflows: Sequence[Workflow], task: str, refusal: UnboundTaskError) -> Binding:
    """Bind a task whose words the rules cannot place. Raise their refusal if the entailment model cannot either."""
    name = os.environ.get(_MODEL_VARIABLE)
    try:
        binding = name != "none" and bind_by_meaning(workflows, task, lambda pairs: _entailment_model(name)(pairs))
    except UserError as error:
        cause = str(error).partition("; ")[0]
        raise UnboundTaskError(f"{refusal}. Its meaning was not compared: {cause}") from error
    if not binding:
        raise refusal
    return binding


@cache
def _entailment_model(name: str | None) -> Entailment:
    from dualvcr.models.entailment import EntailmentModel

    if can_ask():
        warn(f"Comparing the task's meaning. The first time, this downloads a model; {_MODEL_VARIABLE}=none skips it.")
    return EntailmentModel(name)


def inputs_in_words(binding: Binding) -> str:
    """List a binding's inputs, as in `user="Bob", count="3"`."""
    return ", ".join(f'{name}="{spoken(value)}"' for name, value in binding.inputs.items()) or "no inputs"
