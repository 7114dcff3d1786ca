"""Keeping a site's responses, what they must not hold, and running from them with no network."""
# ruff: noqa: E501

import json
import signal
import socket
from dataclasses import replace

import pytest
from sqlalchemy import create_engine, text

from dualvcr.browser.archive.proxy import clock_script
from dualvcr.browser.evaluate.trial import Trial
from dualvcr.server.hosting import hosted
from dualvcr_db.review.edits import MaskRegion, MaskValue
from dualvcr_db.sessions.authors import OWNER
from dualvcr_replay.episode.archive import Archive, Exchange
from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.offline_site import OfflineSite
from dualvcr_replay.formats.har import har_of
from dualvcr_replay.workflow.compiling import compile_workflow
from dualvcr_replay.workflow.plan import recorded_plan
from dualvcr_replay.workflow.requests import Request
from tests.support import command
from tests.support.help_desk import API_KEY, PASSWORD, HelpDesk, add, sign_in


def contents(archive):
    return "\n".join(f"{replace(one, body=b'')} {one.body.decode(errors='replace')}" for one in archive.exchanges)


def edit(store, id_, change):
    session = next(session for session in store.sessions() if session.id == id_)
    store.review.edit(OWNER, session.number, store.review.visit(OWNER, session.number, 1).session.version, change)


def stored_bodies(store):
    with create_engine(store.url).connect() as connection:
        return connection.scalar(text("SELECT count(*) FROM blobs WHERE digest LIKE 'body-%'"))


def test_a_recording_keeps_its_site_without_secrets_and_reruns_when_that_is_gone(store, playwright):
    desk, port = HelpDesk(), command.free_port()
    flags = "--archive", "--headless", "--model=lexical", "--cdp-port", port, "--db", store.name
    task = 'Add the ticket "Broken chair" to the queue Urgent'
    with (
        hosted(desk.app) as address,
        command.running("record", address, "--task", task, *flags, until="Recording") as process,
    ):
        context = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0]
        page = next(page for page in context.pages if page.url.startswith(address))
        for move in (sign_in, add):
            page.wait_for_timeout(700)
            move(page)
        page.get_by_role("cell", name="Broken chair").wait_for()
        with context.new_page() as other:  # Another site, in a tab that is not recorded.
            other.goto(address.replace("127.0.0.1", "localhost") + "/diary")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0

    (episode,) = store.episodes()
    kept = contents(episode.read_archive())
    assert "Broken chair" in kept
    assert not [secret for secret in (PASSWORD, *desk.credentials, "diary", "cookie'", "Bearer t1") if secret in kept]
    (result,) = command.json_of("rerun", "--offline", "--headless", "--db", store.name)["episodes"]
    assert result["passed"], result


def test_no_secret_is_in_an_exported_archive(desk, desk_episodes):
    kept = contents(desk_episodes["swap"].read_archive())
    assert "Your key is masked0" in kept
    assert not [secret for secret in (PASSWORD, API_KEY, *desk.credentials) if secret in kept]


def test_a_crawl_follows_no_link_that_may_act(desk):
    assert [line for line in desk.requested_by_crawl if line.split("/")[1] in ("help", "logout", "purge")] == [
        "GET /help"
    ]


def test_an_offline_rerun_needs_neither_the_site_nor_the_password(desk):
    results = json.loads(command.run("rerun", "--offline", "--headless", "--json").stdout)["episodes"]

    assert {result["id"]: (result["passed"], result["answer"]) for result in results} == {
        "swap": (True, None),
        "hours": (True, "35"),
        "other": (False, None),
    }
    assert not desk.requested


def test_a_masked_text_leaves_the_archive_which_still_works(desk, store):
    edit(store, "hours", MaskValue(secret="Zoë O'Hara"))

    kept = contents(store.episode("hours").read_archive())
    assert ("Hara" in kept, '"owner":"[masked]"' in kept) == (False, True)
    assert command.json_of("rerun", "hours", "--offline", "--headless")["episodes"][0]["answer"] == "35"


def test_a_mask_also_reaches_a_later_archive(desk, store, desk_episodes):
    edit(store, "other", MaskValue(secret="Zoë O'Hara"))
    store.add_archive("other", desk_episodes["swap"].read_archive())
    assert "Hara" not in contents(store.episode("other").read_archive())


def test_a_masked_region_deletes_the_archive_and_forbids_another(desk, store, desk_episodes):
    step = list(store.episode("hours").steps)[-1]
    edit(store, "hours", MaskRegion(step=step.id, region=(0, 0, 300, 200)))

    assert store.archived_ids() == {"swap"}
    with pytest.raises(UserError, match="region"):
        store.add_archive("hours", desk_episodes["hours"].read_archive())


def test_a_body_is_stored_once_and_goes_with_its_last_archive(any_store, desk_episodes):
    any_store.import_episodes([desk_episodes["swap"]])
    alone = stored_bodies(any_store)
    any_store.import_episodes([replace(desk_episodes["swap"], id="copy")])
    with_copy = stored_bodies(any_store)
    any_store.delete(["swap"])
    assert any_store.episode("copy").read_archive() == desk_episodes["swap"].read_archive()
    any_store.delete(["copy"])

    assert (alone > 0, with_copy, stored_bodies(any_store)) == (True, alone, 0)


def test_an_import_adds_the_archive_to_an_episode_that_is_stored_without(store, desk_episodes):
    store.import_episodes([replace(desk_episodes["hours"], read_archive=None)])
    assert (store.import_episodes([desk_episodes["hours"]]), store.archived_ids()) == ((0, 1), {"hours"})


def test_playwright_reads_an_archive_as_har(desk, desk_episodes, tab, tmp_path):
    (tmp_path / "site.har").write_text(json.dumps(har_of(desk_episodes["hours"].read_archive())))
    tab.route_from_har(tmp_path / "site.har")
    tab.goto(desk.address)
    assert tab.get_by_role("button").inner_text() == "Sign in"
    assert "GET /" not in desk.requested


ESCAPING = """async (port) => {
  const host = `127.0.0.1:${port}`, socket = new WebSocket(`wss://${host}/`);
  const opened = new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  new WebSocket(`ws://${host}/`); navigator.sendBeacon(`http://${host}/`); window.open(`http://localhost:${port}/`);
  const peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:${host}` }, { urls: `turn:${host}?transport=tcp`, username: "a", credential: "b" }] });
  peer.createDataChannel(""); await peer.setLocalDescription();
  await Promise.allSettled([fetch(`https://${host}/`), fetch(`http://${host}/`)]); await opened;
  await new Promise((resolve) => setTimeout(resolve, 1000));
}"""


def test_nothing_leaves_an_offline_browser_whose_clock_is_the_archives(desk_episodes, offline_browser):
    (browser, proxy), year_2020 = offline_browser, 1_590_000_000_000
    page_ = Exchange(
        "GET", "https://desk.example/", "Document", year_2020, 200, (("content-type", "text/html"),), b"Hi"
    )
    archive = Archive(page_.url, [page_])
    proxy.site = Trial(replace(desk_episodes["hours"], read_archive=lambda: archive)).site
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        browser.page() as page,
    ):
        udp.bind(tcp.getsockname())
        page.context.add_init_script(clock_script(archive))
        page.goto(archive.start)
        page.evaluate(ESCAPING, tcp.getsockname()[1])

        assert page.evaluate("[document.body.textContent, new Date().getFullYear(), new Date(0) instanceof Date]") == [
            "Hi",
            2020,
            True,
        ]
        for listener, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_a_single_page_apps_document_also_answers_for_the_addresses_that_it_has_shown(desk_episodes):
    episode = desk_episodes["swap"]
    plan, archive = recorded_plan(compile_workflow(episode)), episode.read_archive()
    first = next(one for one in archive.exchanges if one.resource_type == "Document" and one.status == 200)
    shell, shown = replace(first, url=f"{first.url}start"), plan.pages[-1].snapshot.url
    site = OfflineSite(plan, replace(archive, exchanges=[shell]))

    answers = [
        site.answer(Request("GET", address, "Document", is_navigation=True)) for address in (shown, f"{shown}other")
    ]

    assert (answers, len(site.misses)) == ([shell, None], 1)
