import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from dualvcr import UserError
from dualvcr_db.review.edits import Aim, Delete, Judge, MaskRegion, MaskValue, Rewrite, SetOperation, Undo
from dualvcr_db.review.reviewing import ConflictError
from dualvcr_db.sessions.authors import OWNER, Member
from dualvcr_db.sessions.changes import Finish, RetractStep
from dualvcr_db.sessions.listing import Selection
from dualvcr_db.sessions.reruns import Rerun
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.cases import examples
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.formats.mind2web.masking import masked_action
from dualvcr_replay.sample.masks import ValueMask
from tests.support import data
from tests.support.data import element, exported_click
from tests.support.review_session import ReviewSession

SECRET = "R&D <4711> Ünï"
ACCOUNT = data.snapshot(
    element("button", (10, 10, 80, 30), "Buy"),
    element("input", (10, 60, 200, 30), placeholder="City", value=SECRET),
    element("a", (10, 200, 300, 30), f"Hello {SECRET.upper()}", title=SECRET),
    element("a", (10, 400, 80, 30), "Help", href="/help"),
)


@pytest.fixture(params=["recorded", "imported"])
def review(request, any_store, tmp_path):
    shared = {"snapshot": ACCOUNT, "picture": data.picture("white")}
    typed = data.click(**shared, target=3, role="textbox", name="City", op="TYPE", value=SECRET)
    for change in (data.start(task=f"Order for {SECRET}"), typed, data.click(**shared), Finish(**data.stamp())):
        any_store.apply(change)
    if request.param == "imported":
        write_episodes(any_store.episodes(), tmp_path / "in.parquet")
        any_store.delete(["s"])
        any_store.import_episodes(read_episodes([tmp_path / "in.parquet"]))
    return ReviewSession(any_store)


def test_edits_reach_the_export_and_undoing_them_restores_it(review):
    original, (first, second) = review.export(), review.steps
    for edit in (
        SetOperation(step=first, op="SELECT", value="Oslo"),
        Aim(kind="point", step=first, element="6"),
        Aim(kind="accept", step=first, element="1"),
        Rewrite(task="Get help", website="help.example", domain="Service"),
    ):
        review.edit(edit)
    (sample, label), (later, _) = examples(review.task)
    assert (label.targets, label.op, label.value, sample.task) == ({"6", "1"}, "SELECT", "Oslo", "Get help")
    assert later.history == ("[link]  Help -> SELECT: Oslo",)
    action = review.export()[1][0][1]
    assert action["cleaned_html"] == original[1][0][1]["cleaned_html"]
    (marked,) = (line for line in action["raw_html"].splitlines() if "data_pw_testid_buckeye=" in line)
    assert 'backend_node_id="6"' in marked

    review.edit(Delete(kind="delete", step=first))
    assert [(sample.history, sample.key) for sample, _ in examples(review.task)] == [((), f"s_{second}")]
    log = review.visit().edits
    assert [(edit.kind, edit.author) for edit in log][::4] == [("delete", "owner"), ("operation", "owner")]
    for entry in log:
        review.edit(Undo(edit=entry.number))
    assert review.export() == original


def test_an_edit_that_a_later_one_has_overwritten_is_not_undone(review):
    review.edit(Rewrite(task="First"))
    review.edit(Rewrite(task="Second"))
    with pytest.raises(UserError, match="later edit"):
        review.edit(Undo(edit=review.visit().edits[-1].number))


def test_of_simultaneous_edits_one_wins_and_the_others_are_told(review):
    session = review.visit().session

    def rewrite(words):
        try:
            review.store.review.edit(OWNER, session.number, session.version, Rewrite(task=words))
        except ConflictError:
            return None
        return words

    with ThreadPoolExecutor(6) as pool:
        assert list(filter(None, pool.map(rewrite, "abcdef"))) == [review.task.task]


def test_a_masked_value_is_gone_from_text_pixels_log_and_file(review):
    review.edit(SetOperation(step=review.steps[0], op="TYPE", value=f"{SECRET}!"))
    review.edit(MaskValue(secret=SECRET))
    review.edit(Undo(edit=review.visit().edits[-1].number))
    assert "4711" not in json.dumps(review.export())
    (sample, label), _ = examples(review.task)
    assert (sample.task, label.value, label.targets) == ("Order for [masked]", "[masked]", {"3"})
    assert [sample.page.words(candidate.id) for candidate in sample.page.candidates[-2:]] == ["Hello [masked]", "Help"]
    assert [review.brightness(1, point) > 128 for point in ((50, 75), (50, 215), (50, 415))] == [False, False, True]
    if (path := Path(review.store.name)).is_file():
        assert b"<4711>" not in b"".join(file.read_bytes() for file in path.parent.glob("store.db*"))
    with pytest.raises(UserError, match="cannot be undone"):
        review.edit(Undo(edit=review.visit().edits[1].number))
    with pytest.raises(UserError, match="nowhere"):
        review.edit(MaskValue(secret=SECRET))


def test_a_masked_region_hides_its_words_and_pixels_in_that_step_alone(review):
    review.edit(MaskRegion(step=review.steps[0], region=(0, 50, 400, 200)))
    first, second = review.export()[1]
    assert ["Hello" in json.dumps(first), "Hello" in json.dumps(second), "Help" in json.dumps(first)] == [
        False,
        True,
        True,
    ]
    assert "4711" not in json.dumps([first, second])  # What a field held goes everywhere.
    assert [review.brightness(step, (350, 120)) > 128 for step in (0, 1)] == [False, True]
    assert first[1]["pos_candidates"]
    review.edit(MaskRegion(step=review.steps[0], region=(0, 50, 400, 200), in_every_step=True))
    assert "Hello" not in json.dumps(review.export()[1])


@given(st.text("ab1 &<>\"'é", min_size=1, max_size=8).filter(str.strip), st.text('xy <&"', max_size=5))
def test_masking_an_action_changes_words_and_no_structure(secret, other):
    def page(words):
        return data.snapshot(element("button", (1, 1, 80, 30), f"x {words} y {other}", title=f"x {words} y"))

    def read(action):
        ((sample, label),) = examples(data.episode({**data.task(steps=1), "actions": [action]}))
        return (
            label.targets,
            [(candidate.id, candidate.box) for candidate in sample.page.candidates],
            sample.page.node("1").get("title"),
        )

    masked, boxes = masked_action(exported_click(page(secret), 1), ValueMask(secret.strip()))
    assert read(masked) == read(exported_click(page("[masked]"), 1))
    assert set(boxes) == {(1, 1, 80, 30)}


@given(
    st.tuples(*[st.integers(-3, 3)] * 2, *[st.integers(0, 3)] * 2) | st.none(),
    st.booleans(),
    st.sampled_from(["a", "div"]),
)
def test_the_quick_check_for_a_lost_target_agrees_with_cleaning(box, clickable, tag):
    page = data.snapshot(element("li", (-5, -5, 20, 20), element(tag, box, clickable=clickable)))
    assert BrowserCapture(page).keeps("2") == bool(exported_click(page, 2)["pos_candidates"])


def test_suspect_steps_are_flagged_until_they_are_mended(any_store):
    empty = data.snapshot(element("button", (10, 10, 80, 30), "Buy"), element("div", (0, 100, 50, 50)))
    steps = [
        data.click(),
        data.click(),
        data.click(words="Old", picture=data.picture(fresh=False)),
        data.click(name="Cut", snapshot=data.shop().model_copy(update={"truncated": True})),
        data.click(name="", snapshot=empty, target=3),
    ]
    for change in (data.start(), *reversed(steps), data.start("clean"), data.click("clean")):
        any_store.apply(change)
    review = ReviewSession(any_store)
    assert review.flags() == [[], ["duplicate"], ["stale picture"], ["truncated page"], ["target lost in cleaning"]]
    assert [(session.id, session.flagged_steps) for session in any_store.sessions(Selection(flagged=True))] == [
        ("s", 4)
    ]
    review.edit(Delete(kind="delete", step=steps[0].id))
    review.edit(Aim(kind="point", step=steps[4].id, element="1"))
    assert review.flags() == [[], ["stale picture"], ["truncated page"], []]
    review.edit(Delete(kind="restore", step=steps[0].id))
    assert review.flags()[:2] == [[], ["duplicate"]]
    any_store.apply(RetractStep(**data.stamp(), step=steps[0].id))
    assert review.flags()[0] == []


def test_an_imported_step_may_have_no_target_or_a_lost_one(any_store):
    task = data.task(steps=3)
    task["actions"][0]["pos_candidates"], task["actions"][1]["pos_candidates"] = [], [data.candidate(77)]
    any_store.import_episodes([data.episode(task)])
    assert ReviewSession(any_store).flags() == [["no target"], ["target lost in cleaning"], []]


def test_verdicts_are_for_reviewers_and_decide_what_is_exported(any_store):
    author, review = Member("one", is_reviewer=False), ReviewSession(any_store)
    for change in (data.start(), data.click()):
        any_store.apply(change, author)
    with pytest.raises(UserError, match="Only a reviewer"):
        review.edit(Judge(kind="approve"), author)
    review.edit(Judge(kind="reject"))
    assert list(any_store.episodes()) == []
    review.edit(Judge(kind="approve"))
    assert [task.id for task in any_store.episodes(Selection("approved"))] == ["s"]
    with pytest.raises(UserError, match="only a reviewer"):
        review.edit(Rewrite(task="Other"), author)
    any_store.apply(data.click(), author)
    assert list(any_store.episodes(Selection("approved"))) == []


@pytest.mark.parametrize(
    ("search", "found"),
    [("ÉCOLE", "a"), ("100%", "b"), ("%", "b"), ("_", ""), ("shop find", "ba"), ("' OR 1=1 --", "")],
)
def test_a_search_is_for_words_in_any_case(any_store, search, found):
    for session, task in (("a", "Find an école"), ("b", "Find 100% wool")):
        any_store.apply(data.start(session, task))
    assert "".join(session.id for session in any_store.sessions(Selection(search=search), range(10))) == found


def test_an_edit_changes_only_the_fields_that_it_names(review):
    review.edit(Rewrite(website="other.example", domain="Travel"))
    review.edit(Rewrite(task="New words"))
    assert (review.task.task, review.task.website, review.task.domain) == ("New words", "other.example", "Travel")
    with pytest.raises(ValidationError, match="empty"):
        Rewrite(task=" \u200b")


def test_an_imported_step_that_is_pointed_elsewhere_is_named_by_words(store):
    task = data.task(steps=1)
    (action,) = task["actions"]
    for key in ("raw_html", "cleaned_html"):
        action[key] = action[key].replace('<a backend_node_id="0"', '<a class="btn-primary" backend_node_id="0"')
    action["neg_candidates"][0]["attributes"] = '{"backend_node_id": "0", "class": "btn-primary"}'
    store.import_episodes([data.episode(task)])
    review = ReviewSession(store)
    review.edit(Aim(kind="point", step=review.steps[0], element="0"))
    assert review.export()[1][0][0] == "[link]  Home -> CLICK"


def test_a_verdict_during_a_rerun_keeps_its_result_and_an_edit_does_not(review):
    def rerun_during(edit):
        (revision,) = review.store.reruns.versions(["s"]).values()
        review.edit(edit)
        review.store.reruns.keep("s", revision, Rerun("failed", 0, "it is gone", ""), None)
        return review.store.sessions()[0].rerun

    assert rerun_during(Judge(kind="approve")) == "failed"
    assert rerun_during(Undo(edit=review.visit().edits[0].number)) == "failed"
    assert rerun_during(Rewrite(task="Other")) is None


def test_a_value_for_an_operation_that_takes_none_is_refused(review):
    with pytest.raises(UserError, match="CLICK takes no value"):
        review.edit(SetOperation(step=review.steps[1], value="Oslo"))
    review.edit(SetOperation(step=review.steps[0], op="CLICK", value=SECRET))
    assert review.visit().step.value == ""


def test_the_preview_of_a_region_names_its_words_and_changes_nothing(review):
    before, edit = review.export(), MaskRegion(step=review.steps[0], region=(0, 380, 400, 60), in_every_step=True)
    assert review.store.review.preview_region(OWNER, review.visit().session.number, edit) == (["Help"], 2, False)
    assert (review.export(), review.visit().edits) == (before, [])
