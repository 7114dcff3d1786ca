"""The web app when things go wrong around it: a stopped server, a sign-out, a colleague, a small screen."""

from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from dualvcr import create_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr_db.review.edits import Rewrite, SetOperation
from dualvcr_db.sessions.authors import Member
from dualvcr_db.sessions.reruns import Rerun
from tests.support import data
from tests.support.review_session import ReviewSession
from tests.support.team import ENDING, ONE, TWO, demonstrate, listed
from tests.support.web import press

COLLEAGUE = Member("rita", is_reviewer=True)
TYPING = {"target": 3, "role": "textbox", "name": "City", "op": "TYPE", "value": "Oslo"}

OVERFLOWING = """() => [...document.querySelectorAll("header *, main *:not(svg *, option)")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth + 1).map((each) => each.outerHTML.slice(0, 80))"""


@pytest.fixture
def app(store):
    listed(store, "Find the cheapest direct train to Oslo on a Friday, and say what it costs", people=2)
    for member, answer in (ONE, "12 euros"), (TWO, "45 euros"):
        demonstrate(store, member, TYPING | {"picture": data.picture("white")}, ENDING | {"value": answer})
    return create_app(db=store.name, model="lexical", token="token")


@pytest.fixture
def visit(tab, app):
    def visit(path):
        tab.goto(f"{address}/review/{path}")
        return tab

    problems = []
    tab.on("pageerror", lambda error: problems.append(error))
    with hosted(app) as address:
        tab.goto(pairing_link(address, "token"))
        tab.wait_for_url(f"{address}/review/")
        yield visit
    assert problems == []


def test_typed_text_is_kept_until_the_save_is_confirmed(visit, store):
    page = visit("sessions/1/1")
    page.get_by_label("Value").fill("Bergen")
    page.route("**/sessions/1/1", lambda route: route.abort("connectionrefused"), times=1)
    with page.expect_event("framenavigated"):
        page.keyboard.press("Enter")
    page.wait_for_load_state()
    expect(visit("sessions/1/1").get_by_label("Value")).to_have_value("Bergen")

    page.context.clear_cookies()
    page.get_by_label("Value").focus()
    press(page, "Enter")
    page.get_by_label("Pairing link").fill("token")
    press(page, "Enter")
    expect(page.get_by_label("Value")).to_have_value("Bergen")

    page.get_by_label("Value").focus()
    press(page, "Enter")
    review = ReviewSession(store)
    assert review.visit().step.value == "Bergen"
    review.edit(SetOperation(step=review.steps[0], value="Rome"), COLLEAGUE)
    expect(visit("sessions/1/1").get_by_label("Value")).to_have_value("Rome")


def test_a_kept_draft_does_not_overwrite_a_colleague_unasked(visit, store):
    page, review, questions = visit("sessions/1/1"), ReviewSession(store), []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    page.get_by_label("Value").fill("Bergen")
    review.edit(SetOperation(step=review.steps[0], value="Rome"), COLLEAGUE)
    expect(visit("sessions/1/1").get_by_text("someone changed this to “Rome”")).to_be_visible()
    page.get_by_role("button", name="Save", exact=True).click()
    assert (len(questions), review.visit().step.value) == (1, "Rome")
    page.get_by_role("button", name="Use that").click()
    expect(visit("sessions/1/1").get_by_label("Value")).to_have_value("Rome")


def test_u_undoes_your_own_edit_and_p_works_from_the_list(visit, store):
    page, review = visit("sessions/1/1"), ReviewSession(store)
    page.get_by_label("Element").select_option("1")
    page.get_by_label("Element").focus()
    press(page, "p")
    assert review.visit().step.pointed == "1"
    review.edit(Rewrite(task="Theirs"), COLLEAGUE)
    press(visit("sessions/1/1"), "u")
    assert (review.visit().step.pointed, review.task.task) == (None, "Theirs")


def test_a_list_that_a_rerun_empties_stops_saying_running(visit, store, monkeypatch):
    process, session = Mock(**{"poll.return_value": None}), store.sessions()[0]
    monkeypatch.setattr("dualvcr.server.reruns.start_command", lambda *_: process)
    store.reruns.keep(session.id, session.revision, Rerun("failed", 0, "it is gone", ""), None)
    page = visit("?rerun=failed")
    page.get_by_role("button", name="Run these again").click()
    page.get_by_role("button", name="Start rerun").click()
    expect(page.get_by_text("running", exact=True)).to_be_visible()
    store.reruns.keep(session.id, session.revision, Rerun("passed", 0, "", ""), None)
    expect(page.get_by_text("No session matches")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sessions 0")


def test_an_invitation_outlasts_a_reload_until_it_is_dismissed(visit):
    page = visit("team")
    page.get_by_label("Name").fill("Ann")
    press(page, "Enter")
    link = page.locator("#link").input_value()
    assert page.reload().request.method == "GET"
    expect(page.locator("#link")).to_have_value(link)
    page.get_by_role("button", name="Dismiss").click()
    expect(visit("team").locator("#link")).to_have_count(0)


def test_rewording_a_recorded_task_warns_and_makes_a_new_one(visit):
    page = visit("team/tasks")
    page.get_by_role("button", name="Edit").click()
    expect(page.get_by_text("This task has been handed out")).to_be_visible()
    page.get_by_role("textbox", name="Task").fill("Find a bus")
    page.get_by_role("button", name="Save task").click()
    expect(page.get_by_role("status")).to_contain_text("a new task")
    expect(page.get_by_role("row", name="Find a bus")).to_contain_text("0 of 2")


@pytest.mark.parametrize(("width", "font"), [(360, 16), (900, 16), (1024, 32)])
def test_nothing_runs_off_a_small_screen_and_the_menu_keeps_its_words_whole(visit, tab, width, font):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.context.new_cdp_session(tab).send("Page.setFontSizes", {"fontSizes": {"standard": font}})
    for path in "", "sessions/1/1", "team", "team/tasks", "data", "runs":
        assert visit(path).evaluate(OVERFLOWING) == [], path
    assert len({link.bounding_box()["height"] for link in tab.locator("header nav a").all()}) == 1
