"""Steps outlive a stopped worker, a dropped socket, a killed server and a full disk."""

import json
import random
import resource
import signal
import sys
import time
from collections import Counter

import pytest
from playwright.sync_api import expect

from dualvcr_db.store import Store
from tests.support import command
from tests.support.recorder import Recorder, stop_worker

CHAIN = """<input placeholder=Word><a>Link</a><button>Button</button><script>
  const number = Number(location.search.slice(1));
  document.querySelector('a').href = `?${number + 1}`;
  for (const each of document.querySelectorAll('a,button')) each.append(` ${number}`);
</script>"""


class Server:
    def __init__(self, db):
        self.db, self.port = db, command.free_port()
        self.start()

    def start(self):
        arguments = "serve", "--model", "lexical", "--db", self.db, "--port", self.port
        self.process, self.link = command.start(*arguments, until="#token=")

    def kill(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path / "store.db")
    yield server
    server.kill()


@pytest.fixture
def recorder(new_browser, server, site):
    with Store(server.db) as store, new_browser(server.link) as extension:
        yield Recorder(extension, store, site)


def drop_socket(recorder):
    """The next change goes out, and the socket closes before its acknowledgement can come back."""
    recorder.extension._worker().evaluate(
        """() => {
             const send = WebSocket.prototype.send;
             WebSocket.prototype.send = function (data) {
               send.call(this, data);
               if (!data.includes('"at":')) return;
               WebSocket.prototype.send = send;
               this.close();
             };
           }"""
    )


def follow_link(page, number):
    page.click("a")
    page.get_by_text(f"Link {number + 1}").wait_for()
    return f"[link]  Link {number} -> CLICK"


def test_navigating_clicks_survive_a_stopped_worker(recorder):
    page = recorder.start(CHAIN)
    recorder.extension._worker().evaluate("globalThis.isFirstWorker = true")
    expected = []
    for number in range(8):
        stop_worker(page)
        expected.append(follow_link(page, number))
    assert recorder.finish() == expected
    assert not recorder.extension._worker().evaluate("globalThis.isFirstWorker")


def test_a_step_whose_acknowledgement_is_lost_is_not_doubled(recorder):
    page = recorder.start(CHAIN)
    recorder.settle()
    drop_socket(recorder)
    expected = [follow_link(page, number) for number in range(2)]
    assert recorder.finish() == expected


def test_steps_wait_for_a_killed_server_and_the_panel_says_so(recorder, server):
    page = recorder.start(CHAIN)
    panel = recorder.open_panel()
    expected = [follow_link(page, 0)]
    server.kill()
    expected += [follow_link(page, number) for number in (1, 2)]
    panel.get_by_text("Your steps are kept here").wait_for()
    panel.get_by_text("not saved yet").first.wait_for()
    stop_worker(page)
    server.start()
    panel.get_by_text("All saved").wait_for()
    assert recorder.finish() == expected


def test_steps_survive_a_restart_of_the_browser(new_browser, server, site, tmp_path):
    with Store(server.db) as store:
        with new_browser(server.link, profile=tmp_path / "profile") as extension:
            recorder = Recorder(extension, store, site)
            page = recorder.start(CHAIN)
            server.kill()
            expected = [follow_link(page, number) for number in range(3)]
        server.start()
        with new_browser(None, profile=tmp_path / "profile") as recorder.extension:
            assert recorder.state()["recording"]["status"] == "paused"
            assert recorder.finish() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_shows_in_the_panel_and_loses_nothing(recorder, server):
    page = recorder.start(CHAIN)
    panel = recorder.open_panel()
    recorder.offer()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    expected = [follow_link(page, number) for number in range(2)]
    panel.get_by_text("The server cannot save").wait_for()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert recorder.finish() == expected
    assert recorder.state()["holdUp"] == ""


def test_an_oversized_step_shows_in_the_panel_and_does_not_jam_the_queue(recorder):
    # Within the capture's budget of characters, but each takes six bytes in JSON.
    page = recorder.start(
        r"""<button onclick=bulk.remove()>Clear</button><div id=bulk hidden></div><script>
              for (let i = 0; i < 1150; i++) bulk.appendChild(document.createElement('p')).title = '\x01'.repeat(5000);
            </script>"""
    )
    page.click("button")
    page.click("button")
    assert recorder.finish() == ["[button]  Clear -> CLICK"]
    panel = recorder.open_panel()
    expect(panel.locator("#refusal")).to_contain_text("larger than 30 MB")
    panel.once("dialog", lambda dialog: dialog.accept())
    panel.get_by_role("button", name="Discard").click()
    expect(panel.locator("#saved")).to_have_text("All saved")
    assert [step["op"] for step in recorder.state()["recording"]["steps"]] == ["CLICK", "DONE"]


def test_steps_that_another_store_refuses_are_kept_until_their_own_is_back(recorder, server, tmp_path):
    page, panel = recorder.start(CHAIN), recorder.open_panel()
    expected = [follow_link(page, 0)]
    expect(panel.locator("#saved")).to_have_text("All saved")
    server.kill()
    expected += [follow_link(page, number) for number in (1, 2)]
    own, server.db = server.db, tmp_path / "another.db"
    server.start()
    expect(panel.locator("#refusal")).to_contain_text("2 changes are kept here, not saved")
    expect(panel.locator("#refusal")).to_contain_text("another store")
    expect(panel.locator("#saved")).to_have_text("Not all saved")
    with panel.expect_download() as download:
        panel.get_by_role("button", name="Download").click()
    assert [json.loads(line)["name"] for line in download.value.path().read_text().splitlines()] == ["Link 1", "Link 2"]

    server.kill()
    server.db = own
    server.start()
    expect(panel.locator("#saved")).to_have_text("All saved")
    assert recorder.finish() == expected


def test_the_panel_says_when_the_server_hangs(recorder, server):
    recorder.start(CHAIN)
    panel = recorder.open_panel()
    expect(panel.locator("#connection")).to_have_text("Connected")
    for sent, words in ((signal.SIGSTOP, "Not answering"), (signal.SIGCONT, "Connected")):
        server.process.send_signal(sent)
        expect(panel.locator("#connection")).to_have_text(words)


@pytest.mark.soak
@pytest.mark.parametrize("seed", [1, 2])
def test_500_steps_under_random_faults(recorder, server, seed):
    rng, faults = random.Random(seed), Counter()
    page = recorder.start(CHAIN)
    expected, number, restart_at = [], 0, None
    while len(expected) < 500:
        fault = rng.choices(["none", "worker", "socket", "server"], [70, 18, 8, 4])[0]
        if fault == "worker":
            stop_worker(page)
        elif fault == "socket":
            drop_socket(recorder)
        elif fault == "server" and restart_at is None:
            server.kill()
            restart_at = len(expected) + rng.randrange(8)
        else:
            fault = "none"
        faults[fault] += 1

        action = rng.choice(["link", "button", "type"])
        if action == "type":
            page.fill("input", f"word {len(expected)}")
            page.keyboard.type("!?")
            expected.append(f"[textbox]  Word -> TYPE: word {len(expected)}!?")
        if action == "link":
            expected.append(follow_link(page, number))
            number += 1
        else:
            page.click("button")
            expected.append(f"[button]  Button {number} -> CLICK")

        time.sleep(rng.random() * 0.15)
        if restart_at is not None and len(expected) >= restart_at:
            server.start()
            restart_at = None
    if restart_at is not None:
        server.start()
    print(f"{len(expected)} steps, faults: {dict(faults)}")
    assert recorder.finish() == expected
