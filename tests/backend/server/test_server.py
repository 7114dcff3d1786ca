import base64
import hashlib
import json
import threading
import zipfile
from contextlib import ExitStack
from queue import SimpleQueue

import pytest
from simple_websocket import Client, ConnectionClosed

from dualvcr import UserError, create_app, load_model
from dualvcr.locations import EXTENSION_ID, EXTENSION_ORIGIN, extension_folder
from dualvcr.server.access import Access
from dualvcr.server.app import assemble_app
from dualvcr.server.hosting import hosted
from dualvcr.server.inference import Inference, Job
from dualvcr.server.suggestions import Question, live_question
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.episode.cases import History, cases
from scripts.store_build import write_store_build
from tests.support import data


class Peer:
    def __init__(self, socket):
        self.socket = socket

    def send(self, message):
        if hasattr(message, "model_dump_json"):
            message = message.model_dump_json()
        self.socket.send(json.dumps(message) if isinstance(message, dict) else message)

    def receive(self):
        while (message := json.loads(self.socket.receive(timeout=120)))["type"] == "model":
            pass
        return message

    def ask(self, message):
        self.send(message)
        return self.receive()


@pytest.fixture
def connect(store):
    with ExitStack() as stack:

        def connect(load=lambda: load_model("lexical"), token="token", protocol=1):
            address = stack.enter_context(hosted(assemble_app(Access("token"), store, Inference("test", load))))
            peer = Peer(Client.connect(address.replace("http", "ws") + "/ws"))
            stack.callback(lambda: peer.socket.connected and peer.socket.close())
            peer.greeting = peer.ask({"type": "hello", "protocol": protocol, "token": token})
            return peer

        yield connect


def suggest(request_id, tab=1, snapshot=None, **fields):
    snapshot = (snapshot or data.shop()).model_dump()
    return {"type": "suggest", "id": request_id, "session": "s", "tab": tab, "snapshot": snapshot, **fields}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8765", "Origin": EXTENSION_ORIGIN}, 200),
        ({"Host": "localhost:8765"}, 200),
        ({"Host": "[::1]:8765"}, 200),
        ({"Host": "Team.example"}, 200),
        ({"Host": "rebound.example:8765"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "127.0.0.1:8765", "Origin": "http://127.0.0.1:8765"}, 403),
        ({"Host": "127.0.0.1:8765", "Origin": "null"}, 403),
        ({"Host": "127.0.0.1:8765", "Origin": "chrome-extension://" + "a" * 32}, 403),
    ],
)
def test_origin_and_host(tmp_path, headers, status):
    app = create_app(db=tmp_path / "store.db", model="lexical", allowed_hosts=["team.example"])
    assert app.test_client().get("/", headers=headers).status_code == status


def test_a_store_build_has_no_key_and_connects_once_its_id_is_allowed(tmp_path):
    write_store_build(tmp_path / "build.zip")
    with zipfile.ZipFile(tmp_path / "build.zip") as archive:
        manifest, names = json.loads(archive.read("manifest.json")), set(archive.namelist())
    assert "key" not in manifest
    assert names >= {*manifest["content_scripts"][0]["js"], "worker/main.js", "panel/panel.html", "icons/128.png"}

    client = create_app(db=tmp_path / "store.db", model="lexical", allowed_extensions=["b" * 32]).test_client()
    answers = [client.get("/", headers={"Origin": f"chrome-extension://{letter * 32}"}) for letter in "bc"]
    assert [(answer.status_code, "--allow-extension" in answer.text) for answer in answers] == [
        (200, False),
        (403, True),
    ]
    with pytest.raises(UserError, match="no extension's id"):
        Access("token", extensions=["*"])


def test_the_extension_id_follows_from_the_manifest():
    key = base64.b64decode(json.loads((extension_folder() / "manifest.json").read_text())["key"])
    assert "".join(chr(ord("a") + int(digit, 16)) for digit in hashlib.sha256(key).hexdigest()[:32]) == EXTENSION_ID


@pytest.mark.parametrize(("greeting", "code"), [({"token": "wröng"}, "unauthorized"), ({"protocol": 2}, "version")])
def test_a_wrong_greeting_ends_the_conversation(connect, greeting, code):
    peer = connect(**greeting)
    assert peer.greeting["code"] == code
    with pytest.raises(ConnectionClosed):
        peer.receive()


def test_a_step_is_committed_when_it_is_acknowledged(connect, store):
    peer = connect()
    for change in data.start(), data.click():
        assert peer.ask(change) == {"type": "ack", "id": change.id}
    assert store.sessions()[0].steps == 1


BAD_MESSAGES = {
    "not json": ("{", "invalid", "Invalid JSON"),
    "binary": (b"\xff\x00", "invalid", "Invalid JSON"),
    "nested": ("[" * 100_000, "invalid", "recursion"),
    "unknown": ('{"type": "shutdown"}', "invalid", "shutdown"),
    "incomplete": ('{"type": "step", "id": "x"}', "invalid", "session"),
    "wrong target": ({**data.click().model_dump(), "target": 2}, "invalid", "not an element"),
    "wrong session": (data.click("unknown"), "invalid", "begun in another store"),
    "oversized": ({"type": "ping", "id": "big", "padding": "x" * 30_000_000}, "too_large", "limit is 30 MB"),
}


@pytest.mark.parametrize("kind", BAD_MESSAGES)
def test_a_bad_message_is_refused_and_the_server_goes_on(connect, kind):
    message, code, cause = BAD_MESSAGES[kind]
    peer = connect()
    refusal = peer.ask(message)
    assert (refusal["type"], refusal["code"]) == ("error", code)
    assert cause in refusal["message"]
    assert peer.ask(data.start())["type"] == "ack"


def test_recording_works_while_the_model_loads_and_after_it_fails(connect):
    may_fail = threading.Event()

    def load():
        may_fail.wait()
        raise UserError("no weights")

    peer = connect(load)
    assert json.loads(peer.socket.receive())["state"] == "loading"
    assert peer.ask(data.start())["type"] == "ack"
    may_fail.set()
    assert json.loads(peer.socket.receive()) == {
        "type": "model",
        "name": "test",
        "state": "failed",
        "detail": "no weights",
        "service": "",
    }
    assert peer.ask(suggest("q"))["code"] == "model"
    assert peer.ask(data.click())["type"] == "ack"


def test_the_newest_snapshot_of_a_tab_wins_and_steps_do_not_wait(connect):
    class Slow:
        def predict(self, sample):
            is_busy.set()
            may_answer.wait()
            return load_model("lexical").predict(sample)

    is_busy, may_answer = threading.Event(), threading.Event()
    peer = connect(Slow)
    peer.ask(data.start())
    peer.send(suggest("running"))
    is_busy.wait()
    for request in suggest("waiting"), suggest("other-tab", tab=2), suggest("newest"):
        peer.send(request)
    assert peer.ask(data.click())["type"] == "ack"
    may_answer.set()
    assert [peer.receive()["id"] for _ in range(2)] == ["newest", "other-tab"]
    assert peer.ask({"type": "ping"}) == {"type": "pong"}


def test_a_tab_that_keeps_changing_gets_two_tries_and_then_waits_for_the_others():
    def submit(tab):
        def question():
            tried.append(tab)
            if tab == 1 and len(tried) < 4:
                submit(1)
            return live_question("Buy", History(), data.shop(), None)

        inference.submit(Job(answers.put, tab, str(tab), question, ["CLICK"], OWNER))

    tried, answers, may_load = [], SimpleQueue(), threading.Event()
    inference = Inference("test", lambda: may_load.wait() and load_model("lexical"))
    submit(1)
    submit(2)
    may_load.set()
    assert [answers.get(timeout=120).id for _ in range(2)] == ["2", "1"]
    assert tried == [1, 1, 2, 1]


@pytest.mark.parametrize("name", ["lexical", "lite"])
def test_live_and_replay_give_the_same_prediction(connect, store, name, lite):
    model = lite if name == "lite" else load_model(name)
    peer = connect(lambda: model)
    peer.ask(data.start(task="Buy a ticket to Tromsø"))
    live = []
    for colour, words in [("red", "Buy"), ("blue", "Tickets"), ("green", "Buy")]:
        picture = data.picture(colour, fresh=colour != "green")
        live.append(peer.ask(suggest("q", snapshot=data.shop(words), picture=picture))["suggestions"])
        assert peer.ask(data.click(words=words, picture=picture))["type"] == "ack"
    questions = [Question(case.sample, case.step.capture) for case in cases(store.episode("s"))]
    replayed = [asked.suggestions(model.predict(asked.sample)) for asked in questions]
    assert live == [[json.loads(suggestion.model_dump_json()) for suggestion in step] for step in replayed]
