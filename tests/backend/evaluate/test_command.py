"""`dualvcr evaluate`, with programs and with models, and what is made of its results."""

import json
import re
import shlex
import subprocess
import sys
import time

import pytest

from dualvcr import create_app
from tests.support import command
from tests.support.help_desk import PASSWORD
from tests.support.paths import ROOT
from tests.support.web import OWN, signed_in

AGENT = """
import os, sys
from playwright.sync_api import sync_playwright
sys.path.insert(0, {root!r})
from tests.support.help_desk import add, remove, sign_in

open({log!r}, "a").write(os.environ["DUALVCR_TASK"][:3] + " ")
with sync_playwright() as playwright:
    page = playwright.chromium.connect_over_cdp(os.environ["DUALVCR_CDP_URL"]).contexts[0].pages[0]
    sign_in(page)
    if "How" in os.environ["DUALVCR_TASK"]:
        if os.path.exists({log!r} + ".kill"):
            os.kill(int(open({log!r} + ".kill").read()), 9)
        print("Let me see.")
        print(page.get_by_role("row", name="Lost badge").get_by_role("cell").nth(1).inner_text())
    else:
        add(page)
        remove(page, sys.argv[1])
"""


@pytest.fixture
def agent(tmp_path):
    """Gives the command of a program that removes the ticket with this title."""
    (tmp_path / "agent.py").write_text(AGENT.format(root=str(ROOT), log=str(tmp_path / "log")))
    return lambda title="Lost badge": shlex.join([sys.executable, str(tmp_path / "agent.py"), title])


def outcomes(result):
    return {episode["id"]: episode["success"] for episode in result["episodes"]}


def test_programs_are_evaluated_on_an_exported_set_and_compared(desk, desk_file, agent, tmp_path):
    right, wrong = (
        command.json_of(
            "evaluate", desk_file, "--agent", agent(title), "--jobs=2", "--headless", "--out", tmp_path / title
        )
        for title in ("Lost badge", "Slow mail")
    )
    compared = command.json_of("compare", tmp_path / "Lost badge", tmp_path / "Slow mail")

    assert (right["task_success"], right["left_out"], desk.requested) == (1, {"unarchived episode": 1}, [])
    assert (wrong["task_success"], outcomes(wrong)) == (0.5, {"swap": False, "hours": True})
    assert wrong["episodes"][0]["unwanted"] == ['POST /api/remove, where id has "73" for "72"']
    assert (compared["metrics"]["task_success"]["difference"]["value"], compared["broken"][0]["id"]) == (-0.5, "swap")
    report = (tmp_path / "Slow mail" / "report.html").read_text()
    assert ("CLICK Remove" in report, report.count("<img"), PASSWORD in report) == (True, 4, False)


def test_playwright_mcp_drives_the_browser(desk):
    moves = "textbox:User:clerk", "textbox:Password:anything", "button:Sign in", r'cell "Lost badge".*\s+- cell "(\d+)"'
    program = shlex.join([sys.executable, "-P", str(ROOT / "tests" / "support" / "mcp_agent.py"), *moves])

    (episode,) = command.json_of("evaluate", "hours", "--agent", program, "--timeout=90", "--headless")["episodes"]

    assert (episode["success"], episode["answer"], episode["actions"][-1]) == (True, "35", "CLICK Sign in"), episode


def test_a_killed_evaluation_goes_on_where_it_was(desk, agent, tmp_path):
    arguments = "evaluate", "swap", "hours", "--agent", agent(), "--headless", "--out", tmp_path / "run"
    with subprocess.Popen([*command.COMMAND, *arguments]) as process:
        (tmp_path / "log.kill").write_text(str(process.pid))
        assert process.wait(120) == -9
    (tmp_path / "log.kill").unlink()

    refused = command.run(*arguments, "--signed-in")
    assert (refused.returncode, "another agent or settings" in refused.stderr) == (2, True)
    assert outcomes(command.json_of(*arguments)) == {"swap": True, "hours": True}
    assert (tmp_path / "log").read_text().split() == ["Add", "How", "How"]


def test_the_live_site_is_used_only_when_asked_for_and_with_a_warning(desk, agent):
    refused = command.run("evaluate", "other", "--agent", agent(), "--headless")
    assert (refused.returncode, "--live" in refused.stderr, desk.requested) == (2, True, [])

    result = command.run("evaluate", "swap", "--live", "--agent", agent(), "--headless", "--json")
    assert "really be changed" in result.stderr.splitlines()[0]
    assert (outcomes(json.loads(result.stdout)), list(desk.tickets)) == ({"swap": True}, [71, 73, 74])


def test_memory_serves_another_demonstration_and_never_the_tasks_own(desk, store):
    flags = "--model=lexical", "--memory", store.name, "--headless", "--max-steps=2"
    result = command.json_of("evaluate", "swap", "hours", *flags)
    assert outcomes(result) == {"swap": True, "hours": False}, result


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", "hours", "--agent", "no-such-program"], "could not be started"),
        (["evaluate", "--agent", "true", "--model", "lexical"], "in the place of a model"),
        (["evaluate", "nothing"], "no session nothing"),
        (["rerun", "swap", "--crawl", "3"], "--archive too"),
        (["rerun", "swap", "--archive", "--input", "queue=Inbox"], "--record too"),
        (["rerun", "swap", "--offline", "--url", "http://localhost:1"], "uses no site"),
    ],
)
def test_a_mistake_is_one_line(desk, arguments, cause):
    result = command.run(*arguments, "--headless")
    assert (result.returncode, result.stderr.count("\n"), cause in result.stderr) == (2, 1, True), result.stderr


def test_a_program_that_does_not_end_is_ended(desk):
    (episode,) = command.json_of("evaluate", "hours", "--agent", "sleep 600", "--timeout=1", "--headless")["episodes"]
    assert (episode["success"], episode["stopped"]) == (False, "it had not ended after 1 s")


GIVING_UP = """
from dualvcr import Action, Prediction

class Model:
    def predict(self, sample):
        return Prediction(None, Action(None, "DONE"))
"""


def test_the_web_app_starts_evaluations_of_the_archived_sessions_and_compares_them(desk, store, tmp_path):
    store.delete(["swap"])
    (tmp_path / "model.py").write_text(GIVING_UP)
    model = f"{tmp_path}/model.py:Model"
    client = signed_in(create_app(db=store.name, model=model, token="token"), "token")
    for number in (1, 2):
        client.post("/review/runs", data={"model": model, "scope": "tasks"}, headers=OWN)
        while "<progress" in (page := client.get("/review/runs").text):
            time.sleep(0.2)
        assert page.count("Task success 0.0") == number, page

    names = re.findall(r'name="run" value="(\d+)"', page)
    assert "1 unarchived session" in page
    assert "0 of 1 judged tasks passed" in client.get(f"/review/runs/{names[0]}/report").text
    assert "1 whole tasks" in client.get("/review/runs/comparison", query_string={"run": names}).text


def test_one_command_records_the_practice_set_and_evaluates_on_it():
    result = command.json_of("evaluate", "--practice", "--agent", "echo 168", "--jobs=2", "--headless")
    assert list(outcomes(result).values()) == [False, False, False, False, True]
