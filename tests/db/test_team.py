import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from dualvcr import UserError
from dualvcr_db.review.edits import Judge
from dualvcr_db.review.reviewing import NotFoundError
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.sessions.changes import Finish, RetractStep
from dualvcr_replay.formats.task_lists.tasks import ListedTask
from tests.support import admin_pages as office
from tests.support import command, data
from tests.support.team import ENDING, ONE, TWO, demonstrate, listed


def test_a_task_stays_with_its_annotator_until_it_is_done_or_skipped(any_store):
    assert (listed(any_store, "A", "B", "A"), listed(any_store, "B", "C")) == (2, 1)
    assert [any_store.assignments.next_for(name).task for name in ("one", "two", "one")] == ["A", "B", "A"]
    assert [demonstrate(any_store, ONE, {}, rejected=rejected) for rejected in (True, False)] == ["A", "A"]
    any_store.assignments.skip("two", any_store.assignments.next_for("two").number, "The site is down")
    assert [demonstrate(any_store, member, {}) for member in (TWO, ONE)] == ["C", "B"]
    assert any_store.assignments.next_for("two") is None
    progress = any_store.progress()
    assert (progress.done, progress.wanted, progress.skips) == (3, 3, [("B", "two", "The site is down")])
    assert {(task.website, task.domain) for task in any_store.episodes()} == {("shop.example", "Shopping")}


def test_simultaneous_requests_never_overfill_a_task(any_store):
    listed(any_store, "A", "B", people=2)
    with ThreadPoolExecutor(8) as pool:
        given = [assignment.task for assignment in pool.map(any_store.assignments.next_for, "12345678") if assignment]
    assert sorted(given) == ["A", "A", "B", "B"]


def test_agreement_is_step_by_step_and_an_extra_step_shifts_nothing(any_store):
    listed(any_store, "A", people=2)
    city = {"target": 3, "role": "textbox", "name": "City", "op": "TYPE"}
    demonstrate(
        any_store, ONE, {**city, "value": "Oslo", "feedback": "accepted"}, {"feedback": "ignored"}, {"name": "Pay"}
    )
    demonstrate(any_store, TWO, {"name": "Cookies"}, {**city, "value": "Bergen"}, {}, {"name": "Cancel"})
    progress = any_store.progress()
    assert [pairing.verdict for pairing in progress.agreements[0].steps] == [
        "only one",
        "same element",
        "same",
        "different",
    ]
    assert progress.agreement == 0.25
    assert [(person.acceptance, person.seconds_per_step) for person in progress.people.values()] == [
        (0.5, 2),
        (None, 2),
    ]


def test_annotators_cannot_read_or_change_each_others_sessions(any_store):
    step = data.click()
    for change in (data.start(), step):
        any_store.apply(change, ONE)
    for change in (data.click(), RetractStep(**data.stamp(), step=step.id), Finish(**data.stamp()), data.start()):
        with pytest.raises(UserError):
            any_store.apply(change, TWO)
    with pytest.raises(UserError, match="no session"):
        any_store.context("s", TWO)
    with pytest.raises(NotFoundError):
        any_store.review.visit(TWO, 1, 1)
    lines = ("[button]  Buy -> CLICK",)
    assert any_store.context("s", ONE) == any_store.context("s", OWNER) == ("Buy it", (lines, lines))


def test_revoking_ends_a_token_and_frees_its_task(any_store):
    token = any_store.members.invite("one", "annotator")
    assert any_store.members.identify(token) == ONE
    for name in ("one", " Owner ", ""):
        with pytest.raises(UserError):
            any_store.members.invite(name, "reviewer")
    listed(any_store, "A", "B")
    demonstrate(any_store, ONE, {})
    any_store.assignments.next_for("one")
    any_store.members.revoke("one")
    assert any_store.assignments.next_for("two").task == "B"
    assert any_store.members.identify(any_store.members.invite("one", "annotator")) == ONE
    assert any_store.members.identify(token) is None


def test_a_task_is_not_done_by_finishing_it_with_nothing(any_store):
    listed(any_store, "A", "B")
    demonstrate(any_store, ONE, ENDING)
    assert (any_store.progress().done, any_store.assignments.next_for("one").task) == (0, "A")
    demonstrate(any_store, ONE, ENDING | {"value": "It costs $5"})
    assert (any_store.progress().done, any_store.assignments.next_for("one").task) == (1, "B")


def test_the_rejected_work_of_someone_who_has_left_goes_back_into_the_queue(any_store):
    any_store.members.invite("one", "annotator")
    listed(any_store, "A")
    demonstrate(any_store, ONE, {})
    any_store.members.revoke("one")
    assert any_store.assignments.next_for("two") is None
    session = any_store.sessions()[0]
    any_store.review.edit(OWNER, session.number, session.version, Judge(kind="reject"))
    assert any_store.assignments.next_for("two").task == "A"


@pytest.mark.parametrize(
    ("names", "row", "verdict"),
    [(office.PEOPLE, "ann", "same"), (office.PEOPLE[::-1], "ann", "same"), (office.PEOPLE, "bob", "different")],
)
def test_agreement_is_on_the_element_and_not_on_its_name(any_store, names, row, verdict):
    def removing(names, row):
        page = office.people(names)
        return {"snapshot": page, "target": int(office.node_of(page, "Remove", row)), "name": "Remove"}

    listed(any_store, "Remove the newest user", people=2)
    demonstrate(any_store, ONE, removing(office.PEOPLE, "ann"))
    demonstrate(any_store, TWO, removing(names, row))
    assert [pairing.verdict for pairing in any_store.progress().agreements[0].steps] == [verdict]


def test_the_commands_set_a_team_up(store, tmp_path):
    (tmp_path / "tasks.json").write_text(json.dumps(["A", "B"]))
    assert "Added 2 tasks" in command.output_of(
        "team", "add-tasks", tmp_path / "tasks.json", "--people=2", "--db", store.name
    )
    link = command.output_of("team", "--db", store.name, "invite", "one", "--address", "https://team.example/")
    assert store.members.identify(link.strip().removeprefix("https://team.example/#token=")) == ONE
    command.output_of("team", "revoke", "one", "--db", store.name)
    output = command.output_of("team", "--db", store.name)
    assert "revoked" in output
    assert "0 of 4 demonstrations" in output


@pytest.mark.parametrize("has_started", [False, True])
@pytest.mark.parametrize("how", ["offer again", "revoke"])
def test_a_task_that_was_taken_back_counts_when_it_is_finished(any_store, how, has_started):
    any_store.members.invite("one", "annotator")
    listed(any_store, "A")
    number = any_store.assignments.next_for("one").number
    start = data.start(task="A", assignment=number)
    if has_started:
        any_store.apply(start, ONE)
    any_store.assignments.offer_again(number) if how == "offer again" else any_store.members.revoke("one")
    for change in start, data.click(), data.finish():
        any_store.apply(change, ONE)
    assert (any_store.progress().done, any_store.assignments.standings("", range(9))[0].done) == (1, ["one"])
    assert [any_store.assignments.next_for(name) for name in ("one", "two")] == [None, None]


def test_extra_sessions_of_one_task_do_not_stand_in_for_another(any_store):
    listed(any_store, "A", "B")
    number = any_store.assignments.next_for("one").number
    any_store.assignments.offer_again(number)
    demonstrate(any_store, TWO, {})
    for change in data.start(task="A", assignment=number), data.click(), data.finish():
        any_store.apply(change, ONE)
    progress = any_store.progress()
    assert (progress.done, progress.wanted, len(progress.agreements)) == (1, 2, 1)


def test_no_recording_of_the_old_words_counts_for_a_reworded_task(any_store):
    def change(number, task):
        return any_store.assignments.change(number, ListedTask(task=task, url="www.shop.example"))

    listed(any_store, "Buy a hat", "Held", "Untouched")
    demonstrate(any_store, ONE, {})
    any_store.assignments.next_for("two")
    assert [change(1, "Buy a  HAT"), change(1, "Buy a cap"), change(2, "Reworded"), change(3, "New")] == [1, 4, 5, 3]
    for late in data.start(task="Held", assignment=2), data.click(), data.finish():
        any_store.apply(late, TWO)
    assert [(standing.task.task, standing.done) for standing in any_store.assignments.standings("", range(9))] == [
        ("Buy a  HAT", ["one"]), ("New", []), ("Buy a cap", []), ("Reworded", [])
    ]  # fmt: skip
    with pytest.raises(UserError, match="on the list already"):
        change(3, "Buy a cap")


def test_a_name_is_one_member_in_any_case(any_store):
    any_store.members.invite("Ann", "annotator")
    with pytest.raises(UserError, match="Ann has a token"):
        any_store.members.invite("ann", "annotator")
    any_store.members.revoke("ANN")
    assert any_store.members.identify(any_store.members.invite("ann", "annotator")).name == "Ann"
