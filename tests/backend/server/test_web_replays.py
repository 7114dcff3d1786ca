"""Replays that the web app starts."""

import os
import time
from unittest.mock import Mock
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, Request, build_opener

import pytest

from dualvcr import create_app
from dualvcr.server.replays import Replays
from dualvcr_db.review.edits import Judge, MaskValue, Rewrite
from dualvcr_db.sessions.changes import Finish
from dualvcr_db.sessions.listing import EVERY_SESSION
from tests.support import command, data
from tests.support.review_session import ReviewSession
from tests.support.web import OWN, signed_in

WAITING_MODEL = """
import os, time
from pathlib import Path
from dualvcr import Action, Prediction

class Model:
    def predict(self, sample):
        Path(__file__).with_name("pid").write_text(str(os.getpid()))
        while not Path(__file__).with_name("go").exists():
            time.sleep(0.05)
        return Prediction(("1",), Action("1", "CLICK"))
"""


def record(store, session, words="Buy"):
    missed = data.click(session, words, target=3, op="TYPE", value="Oslo")
    for change in (data.start(session), missed, Finish(**data.stamp(session))):
        store.apply(change)


def eventually(look):
    deadline = time.monotonic() + 120
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def replayed(replays, *, model="lexical", is_afresh=False):
    replays.start(model, {}, EVERY_SESSION, "owner", "mind2web", is_afresh=is_afresh)
    return eventually(lambda: (newest := replays.newest_first()[0]).state != "running" and newest)


def test_replays_score_the_same_sessions_while_people_record(store):
    replays = Replays(store)
    record(store, "a")
    first = replayed(replays)
    record(store, "b")
    store.apply(data.start("unfinished"))
    store.apply(data.click("unfinished"))
    runs = first, replayed(replays), replayed(replays, is_afresh=True)
    assert [run.folder.summary().metrics["steps"] for run in runs] == [1, 1, 2]


def test_a_mask_withdraws_the_reports_that_show_its_session(store):
    replays = Replays(store)
    record(store, "a", "Greet Joan")
    replay = replayed(replays)

    def kept():
        return b"".join(file.read_bytes() for file in replay.folder.path.parent.rglob("*") if file.is_file())

    assert b"Joan" in kept()
    ReviewSession(store).edit(MaskValue(secret="Joan"))
    assert (replays.named(replay.name).state, b"Joan" in kept()) == ("withdrawn", False)
    replays.delete(replay.name)
    assert (replays.newest_first(), kept()) == ([], b"")


def test_a_replay_stops_with_its_server_and_can_be_resumed(store, tmp_path):
    record(store, "a")
    (tmp_path / "model.py").write_text(WAITING_MODEL)
    model = f"{tmp_path}/model.py:Model"
    server, link = command.start("serve", "--db", store.name, "--model", model, "--port=0", until="#token=")
    address, token = link.split("/#token=")
    with server:
        browser = build_opener(HTTPCookieProcessor)
        for path, form in (("sign-in", {"token": token}), ("runs", {"model": model})):
            browser.open(Request(f"{address}/review/{path}", urlencode(form).encode(), {"Origin": address})).close()
        pid = int(eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
        server.terminate()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)

    replays = Replays(store)
    (stopped,) = replays.newest_first()
    assert stopped.state == "stopped"
    (tmp_path / "go").touch()
    replays.resume(stopped.name)
    eventually(lambda: replays.named(stopped.name).state != "running")
    assert replays.named(stopped.name).folder.summary().metrics["steps"] == 1


def test_a_replay_gets_the_servers_device_and_settings(store, monkeypatch):
    started = []
    monkeypatch.setattr(
        "dualvcr.server.replays.start_command", lambda arguments, *_: started.append(arguments) or Mock()
    )
    record(store, "a")
    app = create_app(db=store.name, model="lexical", device="cpu", settings={"isolated": True}, token="token")
    signed_in(app, "token").post("/review/runs", data={"model": "lexical"}, headers=OWN)
    assert {"--device=cpu", "--set=isolated=True"} <= set(*started)


def test_a_verdict_or_an_edit_takes_no_newer_session_into_a_replay(store, monkeypatch):
    def ordered():
        client.post("/review/runs", data={"model": "lexical", "website": "shop.example"}, headers=OWN)
        order = Replays(store).newest_first()[0].order
        return list(order.sessions), order.changed, order.left_out

    monkeypatch.setattr("dualvcr.server.replays.start_command", lambda *_: Mock())
    record(store, "a")
    client = signed_in(create_app(db=store.name, model="lexical", token="token"), "token")
    assert ordered() == (["a"], 0, {})
    record(store, "b")
    ReviewSession(store).edit(Judge(kind="approve"))
    assert ordered() == (["a"], 0, {"newer session": 1})
    ReviewSession(store).edit(Rewrite(task="Other"))
    assert ordered() == (["a"], 1, {"newer session": 1})
    assert 'value="shop.example" selected' in client.get("/review/runs").text


def test_a_comparison_links_to_its_steps_and_a_refusal_names_no_path(store, tmp_path):
    def compared(*runs):
        return client.get("/review/runs/comparison", query_string={"run": [run.name for run in runs]}).text

    (tmp_path / "model.py").write_text(
        WAITING_MODEL.replace('("1",), Action("1", "CLICK")', 'None, Action("3", "TYPE", "Oslo")')
    )
    (tmp_path / "go").touch()
    record(store, "a")
    replays, client = Replays(store), signed_in(create_app(db=store.name, model="lexical", token="token"), "token")
    wrong, right = replayed(replays), replayed(replays, model=f"{tmp_path}/model.py:Model")
    assert all(text in compared(wrong, right) for text in ("Buy it", 'href="/review/sessions/1/1"'))
    record(store, "b")
    refusal = compared(wrong, replayed(replays, is_afresh=True))
    assert ("scored different steps: 1 and 2" in refusal, str(wrong.folder.path.parent) in refusal) == (True, False)

    command.output_of("delete", "a", "--db", store.name)
    assert not wrong.folder.path.exists(), "the report showed the deleted session"
