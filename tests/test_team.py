import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr import UserError
from dualvcr_db.changes import Finish, RetractStep
from dualvcr_db.members import OWNER, Member
from dualvcr_db.review import NotFoundError
from dualvcr_db.task_list import MAX_LIST_BYTES, ListedTask, read_task_list
from tests.support import command, data

ONE, TWO = Member("one", is_reviewer=False), Member("two", is_reviewer=False)


def read(content, name="tasks.csv"):
    return read_task_list(io.BytesIO(content.encode() if isinstance(content, str) else content), name)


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


@pytest.mark.parametrize(
    "content",
    [
        'task,url\n"Buy a café table, small",https://a.example/\nSell it,\n',
        '\ufeffTask ,Start URL\r\n"Buy a café table, small", a.example\r\nSell it\r\n,\r\n\r\n',
        "task;url\nBuy a\N{NO-BREAK SPACE}café table, small;a.example\nSell it;-\n---;---\n",
        "sep=;\ntask;url;notes\nBuy a café table, small;https://a.example/;x\nSell it;;\n",
        "Tasks for May\t\n\nURL\tINSTRUCTION\rhttps://a.example/\tBuy a café table, small\r\t Sell it \r",
        '\ufeff[{"confirmed_task": "Buy a café table, small", "website": "https://a.example"}, "Sell it"]',
        '{"tasks": [{"task": "Buy a café table, small", "url": "a.example"}, {"task": "Sell it", "url": null}]}',
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(content):
    tasks = read(content, "tasks.json" if "[" in content else "tasks.csv")
    assert [(each.task, each.url, each.details()["website"]) for each in tasks] == [
        ("Buy a café table, small", "https://a.example/", "a.example"),
        ("Sell it", "", ""),
    ]


@given(
    st.lists(
        st.text("ab ,;|\t\"'\né東🛒=", min_size=1).map(str.strip).filter(lambda task: set(task) & set("abé東🛒")),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_any_task_survives_a_spreadsheet(tasks, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("task", "people"), *((task, 2) for task in tasks)])
    assert [(each.task, each.people) for each in read(file.getvalue())] == [(task, 2) for task in tasks]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,url\nx,y", "no column is headed"),
        ("task\n\n", "lists no task"),
        ("task,url\n,a.example", "line 2: task"),
        ("task,url\nBuy,javascript:alert(1)", "line 2: url"),
        ("task,people\nBuy,3", "line 2: people"),
        ("task,domain\nBuy this, and that,Shopping", "more cells"),
        ('task\n"Buy\nSell', "not valid CSV"),
        ("task\nCafé".encode("cp1252"), "not UTF-8"),
        ("task\nBuy".encode("utf-16-le"), "not UTF-8"),
        pytest.param(b"task\n" + b"x" * MAX_LIST_BYTES, "at most 10 MB", id="large"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(content, cause):
    with pytest.raises(UserError, match=f"tasks.csv: .*{cause}"):
        read(content)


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
        given = [each.task for each in pool.map(any_store.assignments.next_for, "12345678") if each]
    assert sorted(given) == ["A", "A", "B", "B"]


def test_agreement_is_step_by_step_and_an_extra_step_shifts_nothing(any_store):
    listed(any_store, "A", people=2)
    city = {"target": 3, "role": "textbox", "name": "City", "op": "TYPE"}
    demonstrate(
        any_store, ONE, {**city, "value": "Oslo", "feedback": "accepted"}, {"feedback": "ignored"}, {"name": "Pay"}
    )
    demonstrate(any_store, TWO, {"name": "Cookies"}, {**city, "value": "Bergen"}, {}, {"name": "Cancel"})
    progress = any_store.progress()
    assert [each.verdict for each in progress.agreements[0].steps] == ["only one", "same element", "same", "different"]
    assert progress.agreement == 0.25
    assert [(each.acceptance, each.seconds_per_step) for each in progress.people.values()] == [(0.5, 2), (None, 2)]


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
