"""One redaction step stands before the store, the exports and every service."""

import json
import sqlite3
import stat
from contextlib import closing
from dataclasses import replace

import pytest

from dualvcr import load_model
from dualvcr.locations import data_folder, default_database
from dualvcr.server.suggestions import live_question
from dualvcr_db.review.edits import MaskRegion, MaskValue, Rewrite, SetOperation
from dualvcr_db.sessions.changes import Finish, RetractStep, ReviseStep
from dualvcr_db.sessions.listing import Selection
from dualvcr_db.store import Store
from dualvcr_replay.episode.assistance import Assistance, Offered
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.formats.files import write_episodes
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.redaction.task_secrets import redact_task, secret_for, secrets_in
from dualvcr_replay.sample.masks import ValueMask
from dualvcr_replay.sample.model import Action
from dualvcr_replay.sample.phrase import Phrase
from tests.db.test_masks import recorded, served_bytes, stored_bytes
from tests.support import data, secrets
from tests.support.data import element

PASSWORD, CARD, TOKEN = "C4nary&pass", "4539578763621486", "c4narytoken77"
TASK = f"Sign in as ann with password {PASSWORD}"
ALL_SECRETS = f"{PASSWORD} {CARD} {secrets.GITHUB_TOKEN} https://a.example/reset-password/{TOKEN}"


def leaks(*contents):
    texts = [content if isinstance(content, str) else content.decode(errors="replace") for content in contents]
    return [canary for canary in ("c4nary", CARD) for text in texts if canary in text.lower()]


def sign_in_page(echo="Welcome"):
    """Build a page whose node 1 is a password field."""
    field = element("input", (10, 10, 200, 30), type="password", placeholder="Password")
    return data.snapshot(field, element("a", (10, 60, 400, 30), echo, href=echo, title=echo))


def step_with_secrets_in_every_field(**fields):
    page = sign_in_page(ALL_SECRETS).model_copy(update={"url": f"https://a.example/?q={PASSWORD}", "title": CARD})
    suggestions = [
        {"node": 1, "text": ALL_SECRETS, "op": "TYPE", "value": value, "score": 0.5}
        for value in (ALL_SECRETS, PASSWORD[:6])
    ]
    words = dict.fromkeys(("name", "caption", "value", "message"), ALL_SECRETS)
    rest = {"suggestions": suggestions, "warnings": [ALL_SECRETS], "picture": data.picture("white")}
    return data.click(**{"snapshot": page, "op": "TYPE", **words, **rest, **fields})


def unredacted_episode():
    offered = Offered(node=1, text="Password", op="TYPE", value=PASSWORD, score=0.9)
    typed = Step("1", BrowserCapture(sign_in_page()), Action("1", "TYPE", PASSWORD), "textbox", "Password")
    done = Step("2", BrowserCapture(sign_in_page(ALL_SECRETS)), Action(None, "DONE", ALL_SECRETS))
    return Episode("e", TASK, {}, [replace(typed, assistance=Assistance("accepted", "lite", (offered,))), done])


@pytest.mark.parametrize(("text", "expected"), secrets.TEXTS)
def test_what_any_text_loses(text, expected):
    assert [Redactor().text(text), Redactor().text(expected)] == [expected] * 2


@pytest.mark.parametrize(("task", "expected"), secrets.TASKS)
def test_what_a_task_loses(task, expected):
    assert [Redactor.for_task(task).task(task), redact_task(expected)] == [expected] * 2


@pytest.mark.parametrize(("task", "field", "expected"), secrets.FIELDS)
def test_a_field_gets_the_secret_that_it_asks_for(task, field, expected):
    assert secret_for(secrets_in(task), field) == expected


def test_no_secret_that_a_client_sends_is_stored_or_served(store):
    typed = step_with_secrets_in_every_field()
    revision = ReviseStep(**data.stamp(), step=typed.id, value=f"{ALL_SECRETS} again")
    others = [step_with_secrets_in_every_field(op=op, target=None) for op in ("GOTO", "ACCEPT", "PRESS", "DONE")]
    review = recorded(store, typed, revision, *others, Finish(**data.stamp()), task=TASK)
    assert review.task.task == "Sign in as ann with password [masked]"
    assert review.brightness(0, (50, 75)) < 20
    review.edit(Rewrite(task=f"Log in with password {PASSWORD}2"))
    review.edit(SetOperation(step=typed.id, value=CARD))
    assert leaks(*stored_bytes(store), *served_bytes(store)) == []


@pytest.mark.parametrize("way_in", [Store.add_run, lambda store, episode: store.import_episodes([episode, episode])])
def test_a_run_or_an_import_is_redacted_before_it_is_stored(store, way_in):
    way_in(store, unredacted_episode())
    assert next(iter(store.episode("e").steps)).action.value == "[masked]"
    assert leaks(*stored_bytes(store)) == []


def test_what_an_earlier_release_stored_in_clear_is_redacted_on_its_way_out(store, tmp_path):
    recorded(store, data.click(op="TYPE", value="x"), Finish(**data.stamp()))
    with closing(sqlite3.connect(store.name)) as raw, raw:
        raw.execute("UPDATE sessions SET task = ?", [TASK])
        offered = [{"node": 1, "text": "", "op": "TYPE", "value": PASSWORD, "score": 1}]
        raw.execute("UPDATE steps SET value = ?, suggestions = ?", [ALL_SECRETS, json.dumps(offered)])
    write_episodes(store.episodes(), tmp_path / "out.jsonl")
    assert leaks((tmp_path / "out.jsonl").read_bytes(), store.sessions()[0].task) == []


def test_a_chat_service_gets_no_secret_and_the_password_is_still_typed(service, tmp_path):
    write_episodes([unredacted_episode()], tmp_path / "memory.jsonl")
    model = load_model("alltogether", settings={"ranker.kind": "lexical"}, memory=[tmp_path / "memory.jsonl"])
    service.answer = lambda _: "[TYPE, 1, [masked]]"
    task = f"Sign in as bob with password {PASSWORD}2"
    sample = replace(data.sample(task), page=BrowserCapture(sign_in_page(f"Not {PASSWORD}2")).page(None))
    action = model.predict(replace(sample, history=(f"[textbox]  Name -> TYPE: {PASSWORD}2",))).action
    assert (action.op, action.value) == ("TYPE", f"{PASSWORD}2")
    assert "Sign in as ann with password [masked]" in service.prompts[0]
    assert leaks(json.dumps(service.requests)) == []


@pytest.mark.parametrize(("sent", "suggested"), [(TASK, PASSWORD), (redact_task(TASK), "[masked]")])
def test_a_suggestion_has_the_password_only_for_a_client_that_sent_it(store, sent, suggested):
    store.apply(data.start(task=sent))
    known = store.redactor("s").secrets
    question = live_question(*store.context("s"), sign_in_page(sent), None, secrets=known)
    assert leaks(question.sample.task, question.sample.page.cleaned_html) == []
    suggestions = question.suggestions(load_model("lexical").predict(question.sample))
    assert [suggestion.value for suggestion in suggestions if suggestion.op == "TYPE"] == [suggested]


@pytest.mark.parametrize("arrives_late", [False, True])
def test_a_region_over_a_field_of_a_get_form_takes_its_value_from_the_next_page(any_store, arrives_late):
    def form(value):
        fields = (
            element("input", (10, 10, 200, 30), value=value, name="who"),
            element("input", (220, 10, 40, 30), name="n"),
        )
        return data.snapshot(*fields, element("button", (10, 60, 80, 30), "Find"))

    results = data.snapshot(
        element("button", (10, 10, 80, 30), "Top 2"), element("p", (10, 60, 300, 30), "For Joan Roe")
    )
    results = results.model_copy(update={"url": "https://shop.example/?who=Joan+Roe&n=2&page=2"})
    first = data.click(snapshot=form(""), name="", op="TYPE", value="Joan Roe")
    later = data.click(snapshot=form("Joan Roe"), target=3), data.click(snapshot=results, picture=data.picture("white"))
    review = recorded(any_store, first.model_copy(update={"value": "J"}) if arrives_late else first)
    for change in () if arrives_late else later:
        any_store.apply(change)
    review.edit(MaskRegion(step=first.id, region=(5, 5, 260, 40)))
    for change in later if arrives_late else ():
        any_store.apply(change)
    page = list(review.task.steps)[-1].capture.snapshot
    assert page.url == "https://shop.example/?who=[masked]&n=[masked]&page=2"
    assert [node.text for node in page.nodes if node.text] == ["Top 2", "For [masked]"]
    assert [review.brightness(2, point) > 128 for point in ((50, 25), (50, 75))] == [True, False]


@pytest.mark.parametrize("typed", ["Joan O'Hara-Lee", "Joan O\u2019Hara\u2013Lee"])
def test_typographic_variants_are_the_same_text(any_store, typed):
    shown = "Joan O\u2019Hara\u2011Lee, joan o\u02bchara-lee, Joan O'Hara\u2014Lee, ?q=Joan+O%E2%80%99Hara-Lee"
    review = recorded(any_store, data.click(words=shown), task="Call Joan O\u2019Hara-Lee")
    assert [len(any_store.sessions(Selection(search=words))) for words in (typed, "O'Hare")] == [1, 0]
    review.edit(MaskValue(secret=typed))
    assert next(iter(review.task.steps)).name == "[masked], [masked], [masked], ?q=[masked]"


def test_a_stored_mask_of_a_typographic_mark_still_applies():
    stored = {
        "lengths": [6],
        "salt": "00",
        "digest": "f5ae930de6fb31732ccdac52fead586eb04fa9896f4278a465c8e54e6dcc30f8",
    }
    assert ValueMask(Phrase.model_validate(stored)).applied("Ms O\u2019Hara") == "Ms [masked]"


def test_an_erased_step_leaves_no_copy_in_the_log(store):
    step = data.click(words="C4nary")
    recorded(store, step, RetractStep(**data.stamp(), step=step.id, erase=True))
    assert leaks(*stored_bytes(store)) == []


@pytest.mark.parametrize("exists", [False, True])
def test_only_its_owner_can_read_the_data_folder_and_the_store(monkeypatch, tmp_path, exists):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    if exists:
        with Store(default_database()):
            default_database().chmod(0o644)
            data_folder().chmod(0o755)
    with Store(default_database()) as store:
        store.apply(data.start())
        paths = [tmp_path / "dualvcr", *(tmp_path / "dualvcr").iterdir()]
        assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600, 0o600]
