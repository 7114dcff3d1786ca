"""How a step was pressed and what followed it: in the store, in episode files, in review and under masks."""

import json
from dataclasses import replace

import pytest

from dualvcr import create_app
from dualvcr_db.review.edits import Aim, MaskRegion, MaskValue
from dualvcr_db.sessions.changes import RetractStep, SetOutcome
from dualvcr_db.store import Store
from dualvcr_replay.episode.outcome import Outcome, SentField
from dualvcr_replay.formats.files import read_episodes, write_episodes
from tests.db.test_masks import stored_bytes
from tests.support import data
from tests.support.review_session import ReviewSession

DIGEST = "0123456789abcdef"
SAVED = Outcome.model_validate(
    {
        "requests": [
            {
                "method": "POST",
                "url": "https://shop.example/people/Quillon",
                "fields": [
                    {"name": "to", "words": "quillon example org"},
                    {"name": "note", "words": "buy * it", "digest": DIGEST},
                ],
                "operations": ["mutation addUser"],
                "status": 201,
                "delay": 12,
            }
        ],
        "announcements": [{"role": "status", "text": "Sent to quillon@example.org"}],
        "downloads": ["receipt.pdf"],
        "state": {"aria-pressed": "true"},
    }
)


def record(store, outcome=SAVED):
    """Record a TYPE and a double click with Shift held, whose outcome arrives after the end of the task."""
    typed = data.click(op="TYPE", target=3, name="City", value="Quillon@example.org", outcome={})
    pressed = data.click(modifiers=["Shift"], click_count=2, outcome={})
    for change in data.start(), typed, pressed, data.finish():
        store.apply(change)
    store.apply(SetOutcome(**data.stamp(), step=pressed.id, outcome=outcome))
    return typed, pressed


def outcomes(store):
    return [step.outcome for step in store.episode("s").steps]


def test_an_outcome_replaces_the_last_one_exactly_once(any_store):
    step, unwatched, undone = data.click(outcome={}), data.click(), data.click(outcome={})
    first, second = (SetOutcome(**data.stamp(), step=step.id, outcome={"downloads": [name]}) for name in "ab")
    late = SetOutcome(**data.stamp(), step=undone.id, outcome=SAVED)
    retraction = RetractStep(**data.stamp(), step=undone.id)
    for change in data.start(), step, unwatched, undone, retraction, late, first, second, first:
        any_store.apply(change)
    assert outcomes(any_store) == [Outcome(downloads=("b",)), None]


@pytest.mark.parametrize("way_in", [Store.add_run, lambda store, episode: store.import_episodes([episode])])
def test_presses_and_outcomes_survive_a_file_and_another_store(store, tmp_path, way_in):
    record(store)
    write_episodes([store.episode("s")], tmp_path / "first.jsonl")
    with Store(tmp_path / "other.db") as other:
        way_in(other, *read_episodes([tmp_path / "first.jsonl"]))
        write_episodes([other.episode("s")], tmp_path / "second.jsonl")
        typed, pressed = other.episode("s").steps
    assert (tmp_path / "second.jsonl").read_bytes() == (tmp_path / "first.jsonl").read_bytes()
    assert (typed.outcome, pressed.outcome) == (Outcome(), SAVED)
    assert (pressed.action.modifiers, pressed.action.button, pressed.action.click_count) == (("Shift",), "left", 2)
    assert pressed.description == "[button]  Buy -> CLICK"


def test_a_request_keeps_only_the_words_that_the_session_holds(store):
    fields = (SentField(name="note", words="buy two lamps * it it", digest=DIGEST),)
    record(store, Outcome(requests=(SAVED.requests[0].model_copy(update={"fields": fields}),)))
    assert outcomes(store)[1].requests[0].fields == (SentField(name="note", words="buy * it it"),)


@pytest.mark.parametrize("arrives_later", [False, True])
@pytest.mark.parametrize("by_region", [False, True])
def test_a_mask_takes_its_words_and_all_digests_out_of_the_outcomes(store, by_region, arrives_later):
    sent = SAVED.model_copy(update={"requests": (SAVED.requests[0].model_copy(update={"url": "https://a.example/"}),)})
    typed, pressed = record(store, Outcome() if arrives_later else sent)
    region = MaskRegion(step=typed.id, region=(10, 60, 200, 30))
    ReviewSession(store).edit(region if by_region else MaskValue(secret="quillon@example.org"))
    if arrives_later:
        store.apply(SetOutcome(**data.stamp(), step=pressed.id, outcome=sent))
    assert outcomes(store)[1].requests[0].fields == (
        SentField(name="to", words="*"),
        SentField(name="note", words="buy * it"),
    )
    stored = b"".join(stored_bytes(store)).lower()
    assert [canary in stored for canary in (b"quillon", DIGEST.encode(), b"receipt.pdf")] == [False, False, True]


def test_a_text_that_stands_only_in_an_outcome_can_be_masked(store):
    record(store)
    review = ReviewSession(store)
    for secret in "receipt", "people/Quillon":
        review.edit(MaskValue(secret=secret))
    outcome = outcomes(store)[1]
    assert (outcome.downloads, outcome.requests[0].url) == (("[masked].pdf",), "https://shop.example/[masked]")


def test_a_region_masks_the_announcements_that_repeat_it_and_the_state_of_its_control(store):
    typed, _ = record(store, Outcome(announcements=[{"role": "alert", "text": "Buy now"}], state={"class": "key-7"}))
    ReviewSession(store).edit(MaskRegion(step=typed.id, region=(0, 0, 400, 50), in_every_step=True))
    assert outcomes(store)[1] == Outcome(announcements=[{"role": "alert", "text": "[masked] now"}])


def test_a_step_that_is_pointed_elsewhere_loses_the_state_of_its_old_element(store):
    _, pressed = record(store)
    ReviewSession(store).edit(Aim(kind="point", step=pressed.id, element="3"))
    assert outcomes(store)[1] == SAVED.model_copy(update={"state": {}})


def test_the_password_of_an_imported_task_leaves_its_requests(store, tmp_path):
    record(store)
    with Store(tmp_path / "other.db") as other:
        other.import_episodes([replace(store.episode("s"), task="Buy it with password Quillon@example.org")])
        written = json.dumps(outcomes(other)[1].model_dump()["requests"][0]["fields"])
    assert ["quillon" in written, DIGEST in written, "buy * it" in written] == [False, False, True]


def test_review_shows_how_a_step_was_pressed_and_what_followed(store):
    record(store)
    client = create_app(db=store.name, model="lexical", token="token").test_client()
    client.post("/review/sign-in", data={"token": "token"}, headers={"Origin": "http://localhost"})
    typed, pressed = (client.get(f"/review/sessions/1/{position}").text for position in (1, 2))
    facts = "Double click", "With Shift held", "people/Quillon (mutation addUser) → 201", "receipt.pdf", "Sent to quill"
    assert [(fact in typed, fact in pressed) for fact in facts] == [(False, True)] * len(facts)
