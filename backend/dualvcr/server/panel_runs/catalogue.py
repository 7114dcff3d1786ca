"""The workflows that a member may perform: listing them, and binding a task to one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from dualvcr.browser.rerun.addresses import first_address
from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr.models.memory.library import TaskIndex
from dualvcr.server.protocol import BoundInput, BoundWorkflow, ListedWorkflow
from dualvcr_db.sessions.authors import Member
from dualvcr_db.sessions.outlines import Revision
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.binding import UnboundTaskError, bind, bind_any, bind_inputs
from dualvcr_replay.workflow.model import Workflow
from dualvcr_replay.workflow.readings import Binding
from dualvcr_replay.workflow.values import items_of

_MOST_LISTED = 200
_WORKFLOWS_TRIED = 4


@dataclass(frozen=True)
class Catalogue:
    index: TaskIndex
    reader: Member

    def listed(self) -> list[ListedWorkflow]:
        """Return the newest demonstration of each task, newest first."""
        by_task: dict[str, ListedWorkflow] = {}
        for demonstration in reversed(self._originals()):
            outline = demonstration.outline
            listed = ListedWorkflow(episode=outline.id, task=outline.task, steps=len(outline.steps))
            by_task.setdefault(demonstration.wording, listed)
        return list(islice(by_task.values(), _MOST_LISTED))

    def workflow(self, episode: str) -> Workflow:
        """Return an episode's workflow. Raise UserError if it has none, or if the reader may not open it."""
        found = (shown.workflow() for shown in self._readable() if shown.outline.id == episode)
        if workflow := next(found, None):
            return workflow
        raise UserError("That workflow is no longer there, or cannot be performed.")

    def bind(self, task: str, preferred: str | None) -> Binding | None:
        """Bind a task to the preferred episode's workflow, or else to the best. Return None if none fits."""
        if preferred:
            with suppress(UserError):
                return bind(self.workflow(preferred), task)
        nearest = islice(self.index.nearest(task, set(self._originals()).__contains__), _WORKFLOWS_TRIED)
        workflows = [workflow for demonstration in nearest if (workflow := demonstration.workflow())]
        with suppress(UnboundTaskError):
            return bind_any(workflows[::-1], task)
        return None

    def _readable(self) -> list[Demonstration]:
        performable = (shown for shown in self.index.demonstrations if shown.outline.has_snapshots)
        return [shown for shown in performable if self.reader.may_open(shown.outline.annotator)]

    def _originals(self) -> list[Demonstration]:
        """Return the readable ones without the runs of other ones, since a run lacks its source's corrections."""
        readable = self._readable()
        ids = {shown.outline.id for shown in readable}
        return [shown for shown in readable if shown.outline.follows not in ids]


def binding_of(workflow: Workflow, inputs: Mapping[str, Sequence[str]]) -> Binding:
    """Bind the values from the panel's fields. Raise UserError if one is missing or not of its input's type."""
    examples = {name: items_of(example) for name, example in workflow.examples.items()}
    changed = {name: values for name, values in inputs.items() if tuple(values) != examples.get(name)}
    return bind_inputs(workflow, ((name, value) for name, values in changed.items() for value in values or [""]))


def describe_binding(binding: Binding, revision: Revision) -> BoundWorkflow:
    """Return a binding as the panel shows it."""
    workflow = binding.workflow
    inputs = [
        BoundInput(
            name=input_.name,
            type=input_.type,
            values=items_of(binding.inputs[input_.name]),
            options=input_.options if input_.type == "choice" else (),
        )
        for input_ in workflow.inputs
        if input_.type != "secret"
    ]
    return BoundWorkflow(
        episode=workflow.episode.id,
        revision=revision,
        template=str(workflow.template),
        task=binding.task,
        start=first_address(list(workflow.episode.steps)),
        inputs=inputs,
        doubts=binding.doubts,
    )
