"""Show it once in the browser, and accept its suggestions for the next task."""

import pytest
from playwright.sync_api import expect

from dualvcr import create_app
from dualvcr.practice.app import practice_app
from dualvcr.practice.tasks import TASKS
from dualvcr.practice.walk import make_move
from dualvcr.server.hosting import hosted, pairing_link
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import write_episodes
from tests.support import command
from tests.support.admin_pages import adding
from tests.support.recorder import Recorder


def test_a_task_that_was_shown_once_is_done_again_with_other_values(new_browser, tmp_path):
    shown, db = TASKS[0], tmp_path / "store.db"
    with (
        hosted(practice_app()) as site,
        hosted(create_app(db=db, model="lexical", token="token")) as address,
        new_browser(pairing_link(address, "token")) as extension,
        Store(db) as store,
    ):
        recorder = Recorder(extension, store, None)
        page = recorder.start(site, shown.instruction)
        for move in shown.solution:
            recorder.settle()
            make_move(page, move)
        recorder.finish()

        recorder.start(site, "Find flights from Cape Town to Oslo for 3 passengers and select the $168 fare")
        panel = recorder.open_panel()
        expect(panel.locator("#suggestions li").first).to_contain_text(f"As in step 1 of “{shown.instruction}”")
        for number in range(1, len(shown.solution) + 1):
            expect(panel.locator("#suggestions li").first).to_contain_text(f"As in step {number} ")
            extension.command("accept", offer=recorder.offer()["id"], index=0, value=None)
            recorder.wait_for_steps(number)
        expect(page.locator("h1")).to_have_text("Who is travelling?")
        expect(panel.locator("#suggestions li").first).to_contain_text("DONE")
        assert recorder.finish()[1:4] == [
            "[textbox]  From -> TYPE: Cape Town",
            "[textbox]  To -> TYPE: Oslo",
            "[combobox]  Passengers -> SELECT: 3",
        ]
        assert "$168" in next(
            suggestion.text for suggestion in recorder.whole_steps()[5].assistance.suggestions if suggestion.taken
        )


def test_accepting_alone_neither_types_an_empty_password_nor_ends_on_the_form(new_browser, tmp_path):
    shown, db = TASKS[2], tmp_path / "store.db"
    with (
        hosted(practice_app()) as site,
        hosted(create_app(db=db, model="lexical", token="token")) as address,
        new_browser(pairing_link(address, "token")) as extension,
        Store(db) as store,
    ):
        recorder = Recorder(extension, store, None)
        page = recorder.start(site, shown.instruction)
        for move in shown.solution:
            recorder.settle()
            make_move(page, move)
        page.wait_for_url("**/done")
        recorder.finish()

        recorder.start(site, shown.instruction)
        for number in (1, 2):
            recorder.accept("")
            recorder.wait_for_steps(number)
        with pytest.raises(UserError, match="needs a value"):
            recorder.accept("")
        for move in shown.solution[3:]:
            make_move(page, move)
        assert "DONE" not in [suggestion["op"] for suggestion in recorder.offer()["suggestions"]]
        recorder.accept("Password", "battery staple")
        page.click("form button")
        page.wait_for_url("**/done")
        assert recorder.offer()["suggestions"][0]["op"] == "DONE"


TOOLBAR = """
<h1>A letter</h1>
<div style="cursor: pointer; display: flex; justify-content: space-between; width: 400px">
  <span>Reply</span><span>Forward</span>
</div>
<output id=result></output>
<script>
  for (const each of document.querySelectorAll("span")) each.onclick = () => (result.value = each.innerText);
</script>
"""


def test_the_part_of_a_candidate_that_was_pressed_is_pressed_again(new_browser, site, tmp_path):
    url, db = site.add("letter", TOOLBAR), tmp_path / "store.db"
    with (
        hosted(create_app(db=db, model="lexical", token="token")) as address,
        new_browser(pairing_link(address, "token")) as extension,
        Store(db) as store,
    ):
        recorder = Recorder(extension, store, None)
        page = recorder.start(url, "Pass the letter on")
        page.get_by_text("Forward").click()
        recorder.wait_for_steps(1)
        recorder.finish()

        page = recorder.start(url, "Pass the letter on")
        offer = recorder.offer()
        assert offer["suggestions"][0]["text"] == "Forward"
        extension.command("accept", offer=offer["id"], index=0, value=None)
        expect(page.locator("output")).to_have_text("Forward")


def test_a_deleted_demonstration_is_no_longer_named(new_browser, site, tmp_path):
    url, db = site.add("office", "<nav><a href=/a>Home</a> <a href=/b>People</a></nav>"), tmp_path / "store.db"
    with (
        hosted(create_app(db=db, model="lexical", token="token")) as address,
        new_browser(pairing_link(address, "token")) as extension,
        Store(db) as store,
    ):
        store.import_episodes([adding("ann")])
        recorder = Recorder(extension, store, None)
        recorder.start(url, "Add user bob with mail bob@example.org")
        first = recorder.open_panel().locator("#suggestions li").first
        expect(first).to_contain_text("As in step 1")
        store.delete(["add-ann"])
        expect(first.locator(".origin")).to_have_text("")


def test_suggest_says_which_demonstration_it_follows(site, tmp_path):
    write_episodes([adding("ann")], tmp_path / "shown.jsonl")
    url = site.add("office", "<nav><a href=/a>Home</a> <a href=/b>People</a> <a href=/c>Teams</a></nav>")
    arguments = (
        "--task",
        "Add user bob with mail bob@example.org",
        "--model=lexical",
        "--memory",
        tmp_path / "shown.jsonl",
    )
    best = command.json_of("suggest", url, *arguments)["suggestions"][0]
    assert (best["text"], best["origin"]["episode"], best["origin"]["step"]) == ("People", "add-ann", 1)
