"""What the server tells the extension to do next in a workflow, and whose workflows it offers."""

import pytest

from dualvcr.models.memory.library import Library
from dualvcr.models.memory.sources import StoredDemonstrations
from dualvcr.server.panel_runs.answers import WorkflowAnswers
from dualvcr.server.panel_runs.writes import write_warning
from dualvcr.server.protocol import Attempt, Bind, ListWorkflows, NextMove
from dualvcr_db.review.edits import Delete
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.sessions.changes import Start
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.plan import recorded_plan
from tests.support.admin_pages import adding
from tests.support.orders import record_order

AUTHOR, COLLEAGUE = Member("one", is_reviewer=False), Member("two", is_reviewer=False)


class Client:
    """A member who has begun a task of the same kind as the stored order."""

    def __init__(self, store, member):
        self.store, self.session = store, member.name
        self.answer = WorkflowAnswers(store, Library([StoredDemonstrations(store)]), member).answer
        self.revision = store.outlines.revisions()["s"]
        task = "Order 5 of the part Cork for bob@example.org"
        store.apply(Start(id=f"start-{member.name}", session=self.session, at=1, task=task), member)

    def bound(self):
        return self.answer(Bind(type="bind", id="1", session=self.session, episode="s")).workflow

    def instruction(self, attempts=(), **page):
        snapshot = next(iter(self.store.episode("s").steps)).capture.snapshot.model_copy(update=page)
        run = {"episode": "s", "revision": self.revision, "inputs": {"quantity": ["5"]}, "attempts": attempts}
        return self.answer(
            NextMove(type="next_move", id="2", session=self.session, snapshot=snapshot, waited=0, **run)
        ).instruction


@pytest.fixture
def steps(store):
    return record_order(store, AUTHOR)


@pytest.mark.parametrize("member", [AUTHOR, OWNER])
def test_a_workflow_is_offered_to_its_author_and_to_reviewers(store, steps, member):
    client = Client(store, member)
    assert [listed.episode for listed in client.answer(ListWorkflows(type="list_workflows", id="1")).workflows] == ["s"]
    assert [input_.values for input_ in client.bound().inputs] == [("5",), ("Cork",), ("bob@example.org",)]


def test_another_annotator_can_neither_see_nor_perform_it(store, steps):
    client = Client(store, COLLEAGUE)
    assert client.answer(ListWorkflows(type="list_workflows", id="1")).workflows == []
    assert client.bound() is None
    with pytest.raises(UserError, match="no longer there"):
        client.instruction()


def test_a_move_that_was_attempted_and_left_no_step_is_not_handed_out_again(store, steps):
    client = Client(store, AUTHOR)
    first = client.instruction()
    assert (first.kind, first.move, first.suggestion.value) == ("perform", 0, "5")
    again = client.instruction([Attempt(move=0, at=2)])
    assert (again.kind, again.suggestion) == ("wait", None)


def test_nothing_is_done_on_another_site_or_after_the_workflow_was_edited(store, steps):
    client = Client(store, AUTHOR)
    assert client.instruction(url="https://other.example/").kind == "stop"
    store.review.edit(OWNER, 1, store.review.visit(OWNER, 1, 1).session.version, Delete(kind="delete", step=steps[0]))
    with pytest.raises(UserError, match="has been edited"):
        client.instruction()


def test_with_unknown_writes_every_press_is_confirmed_but_not_the_fields_of_a_form():
    plan = recorded_plan(compile_workflow(adding("ann")))
    is_confirmed = {move.target.name: bool(write_warning(plan, index)) for index, move in enumerate(plan.moves[:5])}
    assert is_confirmed == {"People": True, "New": True, "Login": False, "Contact": False, "Keep": True}
