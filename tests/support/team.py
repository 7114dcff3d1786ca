"""Two annotators who work through a task list."""

from dualvcr_db.sessions.authors import Member
from dualvcr_db.sessions.changes import Finish
from dualvcr_replay.formats.task_lists.tasks import ListedTask
from tests.support import data

ONE, TWO = Member("one", is_reviewer=False), Member("two", is_reviewer=False)
ENDING = {"op": "DONE", "target": None, "role": "", "name": ""}


def listed(store, *tasks, people=1):
    return store.assignments.add(
        [ListedTask(task=task, url="www.shop.example", domain="Shopping") for task in tasks], people
    )


def demonstrate(store, member, *steps, rejected=False):
    assignment, session = store.assignments.next_for(member.name), data.stamp()["id"]
    store.apply(data.start(session, assignment.task, assignment=assignment.number).model_copy(update={"at": 0}), member)
    for number, fields in enumerate(steps, start=1):
        store.apply(data.click(session, at=2000 * number, **fields), member)
    store.apply(Finish(**data.stamp(session), rejected=rejected), member)
    return assignment.task
