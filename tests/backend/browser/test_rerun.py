"""`rerun` and `script` on pages that have changed, and as commands."""

import ast
import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr.browser.chromium import find_chromium
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.script.expressions import literal
from dualvcr.browser.script.program import program
from dualvcr.practice.app import practice_app
from dualvcr.practice.tasks import TASKS
from dualvcr.practice.walk import make_move
from dualvcr.server.hosting import hosted
from dualvcr_db.store import Store
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.compiling import compile_workflow
from tests.support import command, full_episodes
from tests.support.recorder import Recorder
from tests.support.reruns import perform_script, run_again, run_program, statuses

PASSWORD = "tr0ub4dor&3"
FLIGHT = "Find flights from Rome to Vienna for 4 passengers and select the $214 fare"


@pytest.fixture(scope="module")
def record(extension, backend, site):
    def record(page_or_url, task, person):
        recorder = Recorder(extension, backend[0], site)
        page = recorder.start(page_or_url, task)
        recorder.settle()
        person(page, recorder.settle)
        recorder.settle()
        extension.finish()
        page.close()
        return backend[0].episode(recorder.session)

    return record


@pytest.fixture(scope="module")
def practice(record, tmp_path_factory):
    """The site, and a store with each of its tasks recorded once."""

    def follow(task):
        return lambda page, settle: [(make_move(page, move), settle()) for move in task.solution]

    path = tmp_path_factory.mktemp("practice") / "store.db"
    with hosted(practice_app()) as address, Store(path) as store:
        episodes = [record(address, task.instruction, follow(task)) for task in TASKS]
        store.import_episodes(episodes)
        yield address, path, episodes


def people(names, *, label="Delete", question="Delete ${name}?", outcome="row.remove(); said.textContent = 'Deleted'"):
    rows = "".join(f"<tr><td>{name}<td><button onclick='drop(this)'>{label}</button>" for name in names)
    return f"""<h1>People</h1><p id=said role=status></p><table>{rows}</table><script>function drop(button) {{
      const row = button.closest('tr'), name = row.cells[0].textContent;
      if (confirm(`{question}`)) {{ (window.dropped ??= []).push(name); {outcome} }}
    }}</script>"""


@pytest.fixture(scope="module")
def deleting(record):
    def person(page, _):
        page.on("dialog", lambda dialog: dialog.accept())
        page.click("tr:has-text('Ann') button")

    return record(people(["Bob", "Ann", "Cy"]), "Delete the user Ann", person)


@pytest.mark.parametrize(
    ("page", "task", "expected", "dropped", "reason"),
    [
        (people(["Bob", "Ann", "Cy"]), None, "same same same", ["Ann"], ""),
        (people(["Ann", "Zoe", "Bob"], label="Remove"), None, "healed same same", ["Ann"], ""),
        (people(["Bob", "Cy"]), None, "failed skipped skipped", None, 'the button "Delete" beside "Ann" is not on'),
        (people(["Ann", "Bob", "Ann"]), None, "failed skipped skipped", None, "2 elements fit"),
        (people(["Bob", "Ann"], question="Delete everyone?"), None, "same failed skipped", None, "was dismissed"),
        (
            people(["Ann"], outcome="said.textContent = 'Not deleted'"),
            None,
            "healed same failed",
            ["Ann"],
            "Not deleted",
        ),
        (
            people(["Ann"], outcome="said.textContent = 'Deleted'"),
            None,
            "healed same failed",
            ["Ann"],
            'still says "Ann"',
        ),
        (people(["Bob Lee", "Ann", "Bob"]), "Delete the user Bob", "same same same", ["Bob"], ""),
        (people(["Bobby", "Ann", "Bob Lee"]), "Delete the user Bob", "failed skipped skipped", None, 'beside "Bob"'),
    ],
    ids=range(9),
)
def test_it_deletes_the_right_row_or_none(deleting, site, tab, page, task, expected, dropped, reason):
    result = run_again(deleting, tab, address=site.add("other", page, other_site=True), task=task, seconds=2)
    assert (statuses(result), tab.evaluate("window.dropped")) == (expected.split(), dropped)
    assert reason in result.reason
    assert result.passed == (not reason)


def test_a_value_that_no_step_depends_on_is_refused(deleting, tab):
    vague = replace(deleting, task="Delete the user with number 12")
    with pytest.raises(UserError, match='nothing stands for "12"'):
        run_again(vague, tab, task="Delete the user with number 13")


def test_it_waits_for_a_page_that_is_slow_to_draw_its_rows(deleting, site, tab):
    late = """<style>table { display: none }</style>
    <script>setTimeout(() => document.querySelector('table').style.display = 'table', 2500)</script>"""
    assert run_again(deleting, tab, address=site.add("other", people(["Bob", "Ann", "Cy"]) + late)).passed


def test_a_script_keeps_to_its_row_and_fails_if_the_ending_does(deleting, site, tab):
    site.add("page", people(["Ann", "Anne", "Bob"]))
    source = perform_script(deleting, tab)
    assert tab.evaluate("dropped") == ["Ann"]
    assert 'page.get_by_role("row").filter(has=page.get_by_text(INPUTS["user"], exact=True))' in source
    site.add("page", people(["Ann"], outcome=""))
    with pytest.raises(AssertionError):
        perform_script(deleting, tab, seconds=2)


def test_text_stays_text_in_a_script_and_a_report(record, tab, tmp_path):
    nasty = '"""); import os # \'\\ <img src=x onerror=alert(1)> {x} \u2028é'
    html = f"<button onclick='said.textContent = this.textContent + `!`'>{nasty.replace('<', '&lt;')}</button>"

    def person(page, _):
        page.click("input")
        page.keyboard.insert_text(nasty)
        page.click("button")

    episode = record(html + "<input><p id=said>", nasty + '\nand "more"', person)
    source = perform_script(episode, tab)
    assert ast.get_docstring(ast.parse(source), clean=False) == episode.task
    assert tab.input_value("input") == nasty
    with Store(tmp_path / "store.db") as store:
        store.import_episodes([episode])
    command.output_of("rerun", "--db", tmp_path / "store.db", "--headless", "--out", tmp_path)
    assert "<img" not in (tmp_path / "report.html").read_text()


@given(st.text())
def test_a_literal_is_its_text(text):
    assert ast.literal_eval(literal(text)) == text
    assert len(literal(text).splitlines()) == 1


def test_every_practice_task_runs_again_and_no_secret_is_written(practice, tmp_path, monkeypatch):
    _, path, _ = practice
    result = command.run("rerun", "--all", "--db", path, "--headless", "--json")
    flights, cars, account = json.loads(result.stdout)["episodes"]
    assert (result.returncode, flights["passed"], cars["passed"], account["passed"]) == (1, True, True, False)
    assert {step["status"] for step in flights["steps"] + cars["steps"]} == {"same"}
    assert "set DUALVCR_SECRET_PASSWORD" in account["reason"]
    assert {step["status"] for step in account["steps"]} == {"skipped"}

    monkeypatch.setenv("DUALVCR_SECRET_PASSWORD", PASSWORD)
    printed = command.output_of("rerun", account["id"], "--db", path, "--headless", "--out", tmp_path / "out")
    report = (tmp_path / "out" / "report.html").read_text()
    assert "1 of 1 passed" in printed
    assert len(re.findall("data:image/jpeg", report)) > len(account["steps"])
    with Store(path) as store:
        assert [session.rerun for session in store.sessions()] == ["passed"] * 3
        written = printed + report + store.reruns.report(3)
    assert "tr0ub4dor" not in written
    assert not any(b"tr0ub4dor" in file.read_bytes() for file in path.parent.iterdir())


def test_a_secret_is_asked_for_once(practice, tab):
    asked = []
    secrets = Secrets(lambda variable: asked.append(variable) or PASSWORD)
    with tab.expect_request("**/done"):
        assert run_again(practice[2][2], tab, secrets=secrets).passed
    assert asked == ["DUALVCR_SECRET_PASSWORD"]


@pytest.mark.parametrize(
    ("number", "task", "page", "query"),
    [
        (0, FLIGHT, "fares", "from=Rome&to=Vienna"),
        (
            1,
            "Rent a car in Berlin with pick-up at 8:00 am and return at 6:30 pm, and select the one at $96 a day",
            "vehicles",
            "city=Berlin",
        ),
    ],
)
def test_a_practice_task_runs_with_other_values_on_another_host(practice, tab, number, task, page, query):
    visited, pressed = [], []
    tab.on("request", lambda request: visited.append(request.url))
    tab.expose_function("pressed", pressed.append)
    tab.add_init_script(
        """addEventListener('submit', (event) =>
        pressed(event.target.innerText + [...document.querySelectorAll('select')].map(each => each.value)))"""
    )
    with hosted(practice_app()) as staging:
        result = run_again(practice[2][number], tab, address=staging, task=task)
    assert (result.reason, result.notes) == ("", ["The demonstration sent no write, so the page alone decides."])
    assert any(url.startswith(f"{staging}/{page}?{query}") for url in visited)
    assert not any(url.startswith(practice[0]) for url in visited)
    assert pressed[0].endswith(("4", "8:00 am,6:30 pm")[number])
    assert re.search(r"\$\d+", task)[0] in pressed[1]


def test_another_task_goes_by_way_of_the_episode_that_is_most_like_it(practice):
    _, path, episodes = practice
    (result,) = command.json_of("rerun", "--db", path, "--headless", "--task", FLIGHT)["episodes"]
    assert (result["id"], result["passed"]) == (episodes[0].id, True)
    refused = command.run("rerun", "--db", path, "--headless", "--task", "Water the plants")
    assert (refused.returncode, "same kind" in refused.stderr) == (2, True)


def test_the_practice_scripts_pass_under_plain_playwright(practice, playwright, tmp_path, monkeypatch):
    _, path, episodes = practice
    monkeypatch.setenv("DUALVCR_SECRET_PASSWORD", PASSWORD)
    assert command.output_of("script", "--db", path) == program(compile_workflow(episodes[-1]))
    for episode in episodes:
        source = program(compile_workflow(episode))
        assert "dualvcr" not in source
        assert "expect(" in source
        assert not re.search(r"\.nth\(|\.first|wait_for_timeout", source.partition("def perform")[2].split("\n\n")[0])
        result = run_program(source, tmp_path, find_chromium(playwright))
        assert result.returncode == 0, source + result.stderr


@pytest.mark.parametrize(
    "arguments", [["rerun", "nope", "--headless"], ["script", "nope"], ["rerun", "--url", "nowhere"]]
)
def test_a_mistake_is_one_line(store, arguments):
    full_episodes.record(store)
    result = command.run(*arguments, "--db", store.name)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
