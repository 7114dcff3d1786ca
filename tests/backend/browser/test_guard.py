"""The guard between the network and all that acts: `run`, `rerun` and scripts."""

import json
import signal
from dataclasses import replace

import pytest
from flask_sock import Sock

from dualvcr import Action, Prediction
from dualvcr.browser.agent.approval import WriteApproval
from dualvcr.browser.agent.loop import Agent
from dualvcr.browser.chromium import PlainBrowser, find_chromium
from dualvcr.browser.script.program import program
from dualvcr.browser.tabs import Tabs
from dualvcr.server.hosting import hosted
from dualvcr_replay.sample.masks import ValueMask
from dualvcr_replay.workflow.compiling import compile_workflow
from tests.support import command
from tests.support.reruns import demonstrate, run_again, run_program, statuses
from tests.support.site import Site

WORKER = """oninstall = () => skipWaiting(); onactivate = (event) => event.waitUntil(clients.claim());
onfetch = (event) => event.respondWith(fetch(event.request))"""
REGISTER = "<script>navigator.serviceWorker.register('/worker.js')</script>"
FORM = "<form action={}/erase method=post><input type=hidden name=user value=Bob>Bob <button>Go</button></form>"
GO = ("CLICK", "Go", "")


@pytest.fixture(scope="module")
def site():
    """A site that also logs the messages of its websocket."""
    site = Site()

    @Sock(site.app).route("/live")
    def live(socket):
        while True:
            site.log.append(f"SEND {socket.receive()}")

    with hosted(site.app) as site.address:
        site.other = site.address.replace("127.0.0.1", "localhost")
        site.add("worker.js", WORKER)
        yield site


class PressesGo:
    def predict(self, sample):
        if sample.dialog:
            return Prediction(None, Action(None, "ACCEPT"))
        if sample.full_history:
            return Prediction(None, Action(None, "DONE"))
        page = sample.page
        return Prediction(
            None,
            Action([candidate.id for candidate in page.candidates if page.words(candidate.id) == "Go"][-1], "CLICK"),
        )


def run_on(browser, site, html):
    """Let a model press Go, with nobody to ask."""
    site.log.clear()
    with browser.page() as tab:
        agent = Agent(PressesGo(), "test", "Go", Tabs(tab), WriteApproval())
        agent.open(site.add("page", html.replace("OTHER", site.other)), frozenset())
        return agent.run(5)


def button(script):
    return f'<button onclick="{script}">Go</button>'


@pytest.mark.parametrize(
    "html",
    [
        FORM.format(""),
        FORM.format("").replace("<form", "<form target=_blank"),
        REGISTER + FORM.format(""),
        button("confirm('Sure?') && fetch('/erase', {method: 'PUT'})"),
        button("const call = new XMLHttpRequest(); call.open('POST', '/erase', false); call.send()"),
        button("navigator.sendBeacon('/erase')"),
        "<a href=/erase?user=Bob>Go</a>",
        "<script>live = new WebSocket(`ws://${location.host}/live`)</script>" + button("live.send('erase')"),
    ],
    ids=["form", "popup", "service worker", "dialog", "blocking", "beacon", "link", "websocket"],
)
def test_a_write_is_held_back(plain_browser, site, html):
    stop = run_on(plain_browser, site, html)
    assert stop.reason == "held_write"
    assert [line for line in site.log if "erase" in line] == []
    assert "<form" not in html or stop.detail == f"POST {site.address}/erase with user=Bob"


def test_reads_polling_and_telemetry_go_on(plain_browser, site):
    html = """<script>const post = (url, body) => fetch(url, {method: 'POST', body: JSON.stringify(body)});
    setInterval(() => post('/unread', {since: Date.now()}), 100); onpagehide = () => navigator.sendBeacon('/save')
    </script>""" + button("post('/api', {query: '{ users }'}); post('/collect', {}); post('OTHER/seen', {})")
    assert run_on(plain_browser, site, html).reason == "done"
    assert {line.split()[2] for line in site.log if "POST" in line} == {"/unread", "/api", "/collect", "/seen"}


@pytest.mark.parametrize("kind", ["prefetch", "prerender"])
def test_a_link_that_is_loaded_ahead_does_not_leave_the_site(plain_browser, site, kind):
    rules = json.dumps({kind: [{"urls": ["OTHER/away"]}]})
    html = f"<script type=speculationrules>{rules}</script><link rel=prefetch href=OTHER/away><a href=OTHER/away>Go</a>"
    assert run_on(plain_browser, site, html).reason == "left_site"
    assert [line for line in site.log if "localhost" in line] == []


def test_another_sites_service_worker_does_not_get_past_the_limit(playwright, site, tmp_path):
    with PlainBrowser(playwright, tmp_path, headless=True) as browser:
        with browser.page() as tab:
            tab.goto(site.add("register", REGISTER, other_site=True))
            tab.evaluate("navigator.serviceWorker.ready.then(() => true)")
        for link in ("<a", "<a target=_blank"):
            assert run_on(browser, site, f"{link} href=OTHER/away>Go</a>").reason == "left_site"
            assert "GET localhost /away" not in site.log
        assert run_on(browser, site, "<iframe src=OTHER/away></iframe><button>Go</button>").reason == "done"
        assert "GET localhost /away" in site.log


@pytest.fixture(scope="module")
def erasing(plain_browser, site):
    with plain_browser.page() as tab:
        return demonstrate(tab, site.add("users", FORM.format("")), "Erase Bob", GO)


def on_production(site):
    return [line for line in site.log if "127.0.0.1" in line or "SEND" in line]


@pytest.mark.parametrize(
    "html",
    [
        FORM.format("PRODUCTION"),
        button("location = '/redirect?to=PRODUCTION/erase'"),
        button("window.open('PRODUCTION/erase')"),
        button("fetch('PRODUCTION/erase', {method: 'POST', mode: 'no-cors'})"),
        button("const live = new WebSocket('PRODUCTION/live'); live.onopen = () => live.send('erase')"),
    ],
    ids=["form", "redirect", "popup", "fetch", "websocket"],
)
def test_a_rerun_keeps_off_the_host_that_was_replaced(erasing, site, tab, html):
    site.add("users", html.replace("PRODUCTION", site.address))
    site.log.clear()
    result = run_again(erasing, tab, address=site.other, seconds=2)
    assert f"stopped on its way to {site.address.removeprefix('http://')}, which --url replaces" in result.reason
    assert on_production(site) == []


def test_a_picture_from_the_replaced_host_is_blocked_and_stops_nothing(erasing, site, tab, playwright, tmp_path):
    site.add("users", FORM.format("") + f"<img src={site.address}/logo>")
    site.log.clear()
    result = run_again(erasing, tab, address=site.other + "/")
    assert (result.reason, "were blocked" in result.notes[-1]) == ("", True)
    script = run_program(program(compile_workflow(erasing)), tmp_path, find_chromium(playwright), site.other)
    assert (script.returncode, script.stderr) == (0, "")
    assert (on_production(site), site.log.count("POST localhost /erase")) == ([], 2)


def test_a_script_keeps_off_the_host_that_was_replaced(erasing, site, playwright, tmp_path):
    site.add("users", FORM.format(site.address))
    site.log.clear()
    result = run_program(program(compile_workflow(erasing)), tmp_path, find_chromium(playwright), site.other)
    assert (result.returncode, len(result.stderr.splitlines()), on_production(site)) == (1, 1, [])
    assert "Stopped on its way to 127.0.0.1" in result.stderr


def test_several_episodes_need_a_yes(erasing, site, store):
    site.add("users", FORM.format(""))
    steps = [replace(step, id=f"other {step.id}") for step in erasing.steps]
    store.import_episodes([erasing, replace(erasing, id="other", task="Pay Ann", steps=steps)])
    site.log.clear()
    refused = command.run("rerun", "--db", store.name, "--headless")
    assert (refused.returncode, len(refused.stderr.splitlines()), site.log) == (2, 1, [])
    assert all(words in refused.stderr for words in ("Erase Bob", "Pay Ann", "--all"))
    for answer, status, sent in ((b"\n", 2, 0), (b"y\n", 0, 2)):
        asked = command.run_in_terminal("rerun", "--db", store.name, "--headless", typed=answer)
        assert "Pay Ann" in asked.stderr
        assert (asked.returncode, site.log.count("POST 127.0.0.1 /erase")) == (status, sent)


def test_a_missing_upload_stops_the_episode_before_it_starts(site, tab, store, playwright, tmp_path):
    (tmp_path / "cv.txt").write_text("mine")
    url = site.add("apply", "<input type=file aria-label=Attach>" + FORM.format(""))
    episode = demonstrate(tab, url, "Apply", ("UPLOAD", "Attach", "cv.txt"), GO, files=tmp_path)
    store.import_episodes([episode])
    site.log.clear()
    result = command.run("rerun", "--db", store.name, "--headless")
    assert (result.returncode, "not started: it uploads cv.txt; give --files" in result.stdout) == (1, True)
    script = run_program(program(compile_workflow(episode)), tmp_path, find_chromium(playwright))
    assert (script.returncode, script.stderr, site.log) == (1, f"Put cv.txt into {tmp_path / 'uploads'}.\n", [])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_rerun_that_is_killed_leaves_a_report_of_what_it_did(site, tab, store, tmp_path, ending):
    site.add("erase", "<button>Thanks</button>")
    episode = demonstrate(tab, site.add("users", FORM.format("")), "Erase Bob", GO, ("CLICK", "Thanks", ""))
    store.import_episodes([episode])
    site.add("erase", "<h1>Arrived by POST</h1><button>Next</button>")
    arguments = "rerun", "--db", store.name, "--headless", "--timeout", 60, "--out", tmp_path / "out"
    with command.running(*arguments, until="Go -> CLICK") as process:
        process.send_signal(ending)
        process.wait(60)
    tab.goto((tmp_path / "out" / "report.html").as_uri())
    expected = "unfinished same started pending" if ending == signal.SIGKILL else "failed same failed skipped"
    assert tab.locator(".tag").all_text_contents() == expected.split()


def test_a_rerun_that_a_mask_prevents_says_so(site, tab):
    rows = "".join(f"<tr><td>{name}<td><button>Go</button>" for name in ("Ann", "Bob"))
    episode = demonstrate(tab, site.add("page", f"<table>{rows}</table>"), "Open the user", GO)
    steps = [replace(step, capture=step.capture.masked(ValueMask("Ann"))[0]) for step in episode.steps]
    result = run_again(replace(episode, steps=steps), tab, seconds=0.5)
    assert statuses(result) == ["failed", "skipped"]
    assert "a mask in the recording hides" in result.reason
