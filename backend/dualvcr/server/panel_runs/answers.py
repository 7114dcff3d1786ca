"""Answering the extension's messages about workflows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from dualvcr.models.memory.library import Library, TaskIndex
from dualvcr.server.panel_runs.catalogue import Catalogue, binding_of, describe_binding
from dualvcr.server.panel_runs.guide import Guide
from dualvcr.server.panel_runs.progress import progress_of
from dualvcr.server.protocol import (
    Bind,
    Bound,
    CheckOutput,
    Instructed,
    ListWorkflows,
    NextMove,
    OutputChecked,
    WorkflowAnswer,
    WorkflowRequest,
    Workflows,
)
from dualvcr_db.sessions.authors import Member
from dualvcr_db.store import Store
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.errors import UserError
from dualvcr_replay.redaction.episodes import redact_page
from dualvcr_replay.workflow.named_outputs import page_of, pointed_output, summary_of
from dualvcr_replay.workflow.plan import make_plan


@dataclass(frozen=True)
class WorkflowAnswers:
    store: Store
    library: Library | None
    """None on a server without memory, which offers no workflows."""
    member: Member

    def answer(self, message: WorkflowRequest) -> WorkflowAnswer:
        """Return the answer to a message. Raise UserError if it is refused."""
        catalogue = Catalogue(self.library.index() if self.library else TaskIndex([]), self.member)
        match message:
            case ListWorkflows():
                return Workflows(id=message.id, workflows=catalogue.listed())
            case Bind():
                return self._bound(message, catalogue)
            case NextMove():
                return self._instructed(message, catalogue)
            case CheckOutput():
                return _checked(message)

    def _bound(self, message: Bind, catalogue: Catalogue) -> Bound:
        task, _ = self.store.context(message.session, self.member)
        if message.episode and message.inputs is not None:
            binding = binding_of(catalogue.workflow(message.episode), message.inputs)
            make_plan(binding)  # It refuses a value that its field cannot take.
        elif not (found := catalogue.bind(task, message.episode)):
            return Bound(id=message.id, workflow=None)
        else:
            binding = found
        episode = binding.workflow.episode.id
        revision = self.store.outlines.revisions([episode]).get(episode)
        return Bound(id=message.id, workflow=revision and describe_binding(binding, revision))

    def _instructed(self, message: NextMove, catalogue: Catalogue) -> Instructed:
        store, session = self.store, message.session
        steps, workflow = store.steps_without_pages(session, self.member), catalogue.workflow(message.episode)
        # Moves are counted by their indices, so after an edit one of them could be performed again.
        if store.outlines.revisions([message.episode]).get(message.episode) != message.revision:
            raise UserError("The workflow has been edited since this task began.")
        plan = make_plan(binding_of(workflow, message.inputs))
        capture, _ = redact_page(BrowserCapture(message.snapshot), None, store.redactor(session))
        assert isinstance(capture, BrowserCapture)
        page = PageIndex(capture.snapshot)

        @cache
        def stored_page(step_id: str) -> PageIndex | None:
            step = store.outlines.step(session, step_id)
            return page_of(step) if step else None

        progress = progress_of(plan.moves, steps, message.attempts)
        guide = Guide(plan, progress, message.attempts, page, message.waited / 1000, lambda step: stored_page(step.id))
        return Instructed(id=message.id, instruction=guide.instruction(), moves=len(plan.moves))


def _checked(message: CheckOutput) -> OutputChecked:
    try:
        output = pointed_output("", message.kind, PageIndex(message.snapshot), message.node)
    except UserError as error:
        raise UserError(f"Nothing was named: {error}.") from error
    return OutputChecked(id=message.id, summary=summary_of(output))
