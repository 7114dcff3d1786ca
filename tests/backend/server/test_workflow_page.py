"""The page on which a person reads and corrects a workflow."""

from html import unescape

import pytest
from playwright.sync_api import expect

from dualvcr import create_app
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr_db.review.edits import CorrectWorkflow, Delete, Judge
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.corrections import Corrections
from tests.support.orders import record_order
from tests.support.review_session import ReviewSession
from tests.support.web import OWN, press, signed_in

PAGE = "/review/sessions/1/workflow"
RECORDED = {"quantity": "3", "part": "Felt", "email": "ann@example.org"}


@pytest.fixture
def steps(store):
    return record_order(store, Member("one", is_reviewer=False))


@pytest.fixture
def app(store, steps):
    return create_app(db=store.name, model="lexical", token="token")


@pytest.fixture
def save(app, store):
    def save(fields, client=None):
        form = {"version": ReviewSession(store).visit().session.version, **fields}
        return (client or signed_in(app, "token")).post(PAGE, data=form, headers=OWN)

    return save


def examples(store):
    return dict(compile_workflow(store.episode("s")).examples)


def test_each_correction_is_kept_by_later_saves_and_can_be_taken_back(store, steps, save):
    assert examples(store) == RECORDED
    for fields in {"name of quantity": " count "}, {"use of part": "Constant"}, {f"need of {steps[0]}": "Optional"}:
        assert save(fields).status_code == 303
    workflow = compile_workflow(store.episode("s"))
    assert str(workflow.template) == "Order {count} of the part Felt for {email}"
    assert [step.is_optional for step in workflow.steps] == [True, False, False, False]

    save({"name of quantity": "quantity", "use of part": "Input", f"need of {steps[0]}": "Required"})
    assert "workflow" not in store.episode("s").details


@pytest.mark.parametrize("name", ["email", "buyer"])
def test_a_name_stays_with_its_input_when_a_field_of_the_same_label_becomes_one(store, steps, save, name):
    save({"name of email": name})
    save({f"value of {steps[2]}": "Input"})
    assert examples(store) == {
        "quantity": "3",
        "part": "Felt",
        name: "ann@example.org",
        "email_2": "the.stockroom@example.org",
    }
    save({f"value of {steps[2]}": "Constant"})
    assert examples(store) == {"quantity": "3", "part": "Felt", name: "ann@example.org"}


@pytest.mark.parametrize("name", ["", "2nd", "two words", "<b>", "x" * 41, "part", "PART"])
def test_a_bad_name_is_explained_and_what_was_typed_comes_back(store, save, name):
    response = save({"name of quantity": name, "name of email": "buyer"})
    assert response.status_code == 400
    assert f"“{name}”".casefold() in unescape(response.text).casefold()
    assert 'value="buyer"' in response.text
    assert examples(store) == RECORDED


def test_a_form_that_is_sent_twice_is_one_edit(store, save):
    form = {"version": ReviewSession(store).visit().session.version, "name of part": "item"}
    assert [save(form).status_code for _ in range(2)] == [303, 303]
    assert len(ReviewSession(store).visit().edits) == 1


@pytest.mark.parametrize("edit", ["", "x", 99, 10**30])
def test_an_unknown_edit_cannot_be_undone(save, edit):
    assert "cannot be undone" in save({"kind": "undo", "edit": edit}).text


def test_an_annotator_corrects_their_own_workflow_until_it_is_approved(app, store, save):
    annotator = signed_in(app, store.members.invite("one", "annotator"))
    assert save({"name of part": "item"}, annotator).status_code == 303
    ReviewSession(store).edit(Judge(kind="approve"))
    assert "only a reviewer" in save({"name of part": "thing"}, annotator).text
    assert "item" in examples(store)


def test_corrections_that_no_longer_apply_can_be_mended(app, store, save):
    ReviewSession(store).edit(CorrectWorkflow(corrections=Corrections(names={"part": "email"})))
    assert "cannot be applied" in signed_in(app, "token").get(PAGE).text
    save({"name of part": "item"})
    assert "item" in examples(store)


def test_a_session_with_no_steps_left_says_so(app, store, steps):
    for step in steps:
        ReviewSession(store).edit(Delete(kind="delete", step=step), OWNER)
    assert "has no workflow" in signed_in(app, "token").get(PAGE).text


def test_two_tabs_lose_neither_correction_and_undo_takes_back_the_latest(app, store, tab):
    def press_save(page):
        with page.expect_navigation():
            page.get_by_role("button", name="Save corrections").dblclick()

    with hosted(app) as address, tab.context.new_page() as other:
        tab.goto(pairing_link(address, "token"))
        tab.wait_for_url(f"{address}/review/")
        for page in tab, other:
            page.goto(address + PAGE)
        tab.get_by_label("Use of part").select_option("Constant")
        tab.reload()
        other.get_by_label("Name of quantity").fill("count")
        press_save(other)

        press_save(tab)
        expect(tab.get_by_role("alert")).to_contain_text("Someone changed this session")
        expect(tab.get_by_label("Name of count")).to_have_value("count")
        press_save(tab)
        expect(tab.locator("h1")).to_have_text("Order {count} of the part Felt for {email}")

        press(tab, "u")
        expect(tab.locator("h1")).to_have_text("Order {count} of the part {part} for {email}")
        expect(tab.get_by_label("Use of part")).to_have_value("Input")
