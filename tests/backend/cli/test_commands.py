"""The commands that open a browser, run as processes."""

import json
import os
import signal

import pytest

from dualvcr import load_model, replay
from dualvcr.practice.app import practice_app
from dualvcr.practice.tasks import TASKS
from dualvcr.practice.walk import make_move
from dualvcr.server.hosting import hosted
from dualvcr_db.review.edits import SetOperation
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.sessions.listing import Selection
from dualvcr_db.store import Store
from tests.support import command, full_episodes
from tests.support.recorder import Recorder

FORM = """<p><label>City <input></label><p><span>Guests</span> <select><option value=1>One<option value=2>Two</select>
<p><a href=/next>Søk</a>"""


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "closing the browser"])
def test_record_export_replay(playwright, site, tmp_path, ending):
    db, out, port = tmp_path / "store.db", tmp_path / "out.json", command.free_port()
    arguments = "--task", "Søk Tromsø for two", "--db", db, "--model", "lexical", "--headless", "--cdp-port", port
    with command.running("record", site.add("form", FORM), *arguments, until="Recording") as process:
        browser = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        (page,) = browser.contexts[0].pages
        page.wait_for_selector("dualvcr-overlay", state="attached")
        page.click("input")
        page.keyboard.type("Tromsø")
        page.click("select")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        page.click("a")
        if ending.startswith("SIG"):
            os.killpg(process.pid, signal.Signals[ending])  # A terminal signals the whole group.
        else:
            browser.new_browser_cdp_session().send("Browser.close")
        assert process.wait(timeout=90) == 0
        assert "Saved 3 steps" in process.stdout.read()

    command.output_of("export", out, "--db", db)
    (task,) = json.loads(out.read_text())
    assert task["action_reprs"] == [
        "[textbox]  City -> TYPE: Tromsø",
        "[combobox]  Guests -> SELECT: Two",
        "[link]  Søk -> CLICK",
    ]
    assert [[positive["tag"] for positive in action["pos_candidates"]] for action in task["actions"]] == [
        ["input"],
        ["select"],
        ["a"],
    ]
    from_store = command.scores_of("--db", db, "--model", "lexical")
    assert from_store == command.scores_of(out, "--model", "lexical")
    assert (from_store["steps"], from_store["recall"]["5"]) == (3, 1)
    with Store(db) as store:
        last = list(next(store.episodes()).steps)[-1]
    assert (last.action.op, last.has_page) == ("DONE", True)


SHOP = """<a href=/terms>Terms</a><div style="height:1500px"></div>
<button onclick="if (confirm('Cancel order 7?')) textContent = 'Refunded: 42 €'">Cancel order</button>"""


def test_a_whole_task_goes_through_record_review_export_import_and_replay(playwright, site, tmp_path):
    db, port = tmp_path / "store.db", command.free_port()
    arguments = "--task=Cancel order 7. What is refunded?", "--answer=24 €", "--website=The shop", "--model=lexical"
    arguments += "--db", db, "--headless", "--cdp-port", port
    with (
        command.running("record", site.add("shop", SHOP), *arguments, until="Recording") as process,
        Store(db) as store,
    ):
        full_episodes.record(store, "of-another-process")
        (page,) = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].pages
        page.on("dialog", lambda dialog: dialog.accept())
        for action in (
            lambda: page.click("a"),
            lambda: page.evaluate("history.back()"),
            lambda: page.mouse.wheel(0, 1500),
            lambda: page.click("button"),
        ):
            page.wait_for_selector("dualvcr-overlay", state="attached")
            number = store.count_steps(Selection(unfinished=True), "all")
            action()
            while store.count_steps(Selection(unfinished=True), "all") == number:
                page.wait_for_timeout(50)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(timeout=90) == 0
        assert "Saved 6 steps" in process.stdout.read()
        store.delete(["of-another-process"])
        visit = store.review.visit(OWNER, 1, 6)
        store.review.edit(OWNER, 1, visit.session.version, SetOperation(step=visit.step.id, op="DONE", value="42 €"))

    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    command.output_of("export", first, "--db", db)
    command.output_of("import", first, "--db", tmp_path / "other.db")
    command.output_of("export", second, "--db", tmp_path / "other.db")
    assert first.read_bytes() == second.read_bytes()
    line = json.loads(first.read_bytes())
    steps = line["steps"]
    assert [step["op"] for step in steps] == ["CLICK", "BACK", "SCROLL", "CLICK", "ACCEPT", "DONE"]
    assert (line["details"]["website"], steps[4]["message"], steps[5]["value"]) == (
        "The shop",
        "Cancel order 7?",
        "42 €",
    )
    assert "Refunded: 42 €" in json.dumps(steps[5]["page"], ensure_ascii=False)
    scores = command.scores_of(second, "--model=lexical", "--actions=all")
    assert (scores["steps"], scores) == (6, command.scores_of("--db", db, "--model=lexical", "--actions=all"))


def test_suggest_reads_a_file(tmp_path):
    (tmp_path / "a page.html").write_text(f"<meta charset=utf-8>{FORM}")
    answer = command.json_of("suggest", tmp_path / "a page.html", "--task", 'Set city "Tromsø"', "--model", "lexical")
    best = answer["suggestions"][0]
    assert (best["tag"], best["text"], best["op"], best["value"]) == ("input", "City", "TYPE", "Tromsø")
    assert set(best) == {"backend_node_id", "tag", "text", "box", "op", "value", "score"}
    assert set(answer) == {"suggestions", "sure", "elements", "timings_ms"}


def test_an_address_that_does_not_answer_is_one_line():
    result = command.run("suggest", f"http://127.0.0.1:{command.free_port()}", "--task", "Go", "--model", "lexical")
    assert result.returncode == 2
    assert "ERR_CONNECTION_REFUSED" in result.stderr
    assert result.stderr.count("\n") == 1


def test_the_demo_walks_a_task_with_the_default_model():
    output = command.output_of("demo", "--headless")
    assert output.count("recorded") == len(TASKS[0].solution)
    assert output.count("suggested") == 3 * len(TASKS[0].solution)
    assert "Element accuracy" in output


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.instruction[:12])
def test_each_practice_task_can_be_done_and_records_one_step_a_move(recorder, task):
    with hosted(practice_app()) as address:
        page = recorder.start(address, task.instruction)
        for move in task.solution:
            make_move(page, move)
        page.wait_for_url(lambda url: "/passenger" in url or "/done" in url)
        recorder.finish()
    assert [step.row.op for step in recorder.steps] == [move.op for move in task.solution]


def test_record_train_serve(lite, playwright, new_browser, site, tmp_path):
    url = site.add(
        "office", "<p><input placeholder=Reference><p><a href=/next>Archive</a> <a href=/next>Monthly report</a>"
    )
    db, model, port = tmp_path / "store.db", tmp_path / "model", command.free_port()
    task = "Prepare the monthly report for ledger 12"
    arguments = "--task", task, "--db", db, "--model", "lexical", "--headless", "--cdp-port", port
    with command.running("record", url, *arguments, until="Recording") as process:
        (page,) = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}").contexts[0].pages
        page.wait_for_selector("dualvcr-overlay", state="attached")
        page.fill("input", "ledger 12")
        page.click("text=Archive")
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=90) == 0

    with Store(db) as store:
        assert replay(lite, store.episodes())["task_success"] == 0
    command.output_of("train", "--db", db, "--preset", "lite", "--out", model)
    with Store(db) as store:
        assert replay(load_model(str(model), device="cpu"), store.episodes())["task_success"] == 1

    server, link = command.start("serve", "--db", db, "--model", model, "--port", 0, until="#token=")
    with server, new_browser(link) as extension:
        try:
            recorder = Recorder(extension, None, site)
            recorder.start(url, task)
            extension.wait_until(lambda state: state["model"]["state"] != "loading", "the model", seconds=120)
            best = recorder.offer()["suggestions"][0]
        finally:
            server.kill()
    assert (best["op"], best["text"], best["value"]) == ("TYPE", "Reference", "ledger 12")
