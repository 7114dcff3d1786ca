"""Choosing the workflow and the inputs for a task, and asking the person where the reading is in doubt."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from dualvcr.cli.output import warn
from dualvcr.cli.questions import ask, can_ask
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError
from dualvcr_replay.text.words import dice, word_stems
from dualvcr_replay.workflow.binding import UnboundTaskError, bind_any
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.model import Workflow
from dualvcr_replay.workflow.readings import Binding, spoken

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
    except UnboundTaskError:
        if not (asks_chat_model and workflows):
            raise
        binding = None
    if binding and not binding.doubts:
        return binding
    if binding is None or asks_chat_model:
        from dualvcr.models.alltogether.task_binding import bind_by_chat

        return bind_by_chat(workflows, task)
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


def inputs_in_words(binding: Binding) -> str:
    """List a binding's inputs, as in `user="Bob", count="3"`."""
    return ", ".join(f'{name}="{spoken(value)}"' for name, value in binding.inputs.items()) or "no inputs"
