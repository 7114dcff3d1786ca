"""`dualvcr run`: the agent loop, and what becomes of its runs."""

import json
import pty
import signal
import subprocess

import pytest

from dualvcr.models.memory.sources import StoredDemonstrations
from dualvcr_db.review.edits import Judge
from dualvcr_db.sessions.authors import OWNER
from dualvcr_db.sessions.listing import Selection
from tests.support import command

MODEL = '''
from dualvcr import Action, Prediction

class Obedient:
    """Its task is its plan: `OP|words|value` for each step. The last is repeated, and "?" makes it unsure."""

    def predict(self, sample):
        plan = sample.task.split(";")
        op, words, value = (plan[min(len(sample.full_history), len(plan) - 1)] + "||").split("|")[:3]
        found = [each.id for each in sample.page.candidates if words and sample.page.words(each.id) == words]
        action = Action(found[-1] if found else None, op.rstrip("?"), value)
        return Prediction(None, action, is_sure=not op.endswith("?"))
'''
PAGE = """<form action=/sent method=post><input type=password placeholder=Password name=p><button>Send</button></form>
<button onclick='this.nextSibling.textContent++'>Count</button><b>0</b><button>Idle</button>
<button onclick='document.title = confirm(`Sure?`)'>Ask</button>
<a href={other}>Away</a> <a href={other} target=_blank>Popup</a> <a href=/redirect?to={other}>Detour</a>"""


@pytest.fixture
def arguments(site, store, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    framed = f"<iframe src={site.add('framed', '<p>Advert', other_site=True)}></iframe>"
    url = site.add("page", PAGE.format(other=site.add("elsewhere", "<h1>Elsewhere</h1>", other_site=True)) + framed)
    site.requested.clear()
    return ["run", url, "--db", store.name, "--model", f"{tmp_path / 'model.py'}:Obedient", "--headless", "--task"]


@pytest.mark.parametrize(
    ("task", "flags", "stopped", "operations"),
    [
        ("CLICK|Count", ["--max-steps", "3"], "max_steps", "CLICK CLICK CLICK"),
        ("CLICK|Idle", [], "loop", "CLICK CLICK"),
        ("CLICK|Count;CLICK?|Send", [], "not_sure", "CLICK"),
        ("CLICK?|Send;DONE", ["--guess"], "held_write", "CLICK"),
        ("CLICK?|Send;DONE", ["--guess", "--allow-writes"], "done", "CLICK DONE"),
        ("CLICK|Ask;ACCEPT;DONE", [], "done", "CLICK ACCEPT DONE"),
        ("CLICK|Ask;CLICK|Idle", [], "not_sure", "CLICK"),
        ("TYPE|Idle|text", [], "failed", ""),
        ("CLICK|Away;DONE", ["--allow-site", "*"], "done", "CLICK DONE"),
    ],
)
def test_it_stops_and_says_why(arguments, task, flags, stopped, operations):
    result = command.json_of(*arguments, task, *flags)
    assert (result["stopped"], [step["op"] for step in result["steps"]]) == (stopped, operations.split())


@pytest.mark.parametrize("link", ["Away", "Popup", "Detour"])
def test_no_tab_leaves_the_site(arguments, site, link):
    assert command.json_of(*arguments, f"CLICK|{link};DONE")["stopped"] == "left_site"
    assert "framed" in site.requested
    assert "elsewhere" not in site.requested


def test_a_person_is_asked_when_the_model_is_not_sure(arguments):
    result = command.run_in_terminal(*arguments, "CLICK?|Count", "--json", typed=b"1\n\n")
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("CLICK Count") == 2
    assert (json.loads(result.stdout)["stopped"], len(json.loads(result.stdout)["steps"])) == ("not_sure", 1)


def test_with_no_terminal_it_says_what_it_would_have_sent_but_no_secret(arguments, site):
    result = command.json_of(*arguments, "TYPE|Password|4711;CLICK|Send;DONE")
    assert (result["stopped"], result["detail"]) == ("held_write", f"POST {site.address}/sent with p=…")
    assert "sent" not in site.requested


@pytest.mark.parametrize(("answer", "stopped", "sent"), [(b"y\n", "done", 1), (b"\n", "held_write", 0)])
def test_a_person_is_asked_before_a_write(arguments, site, answer, stopped, sent):
    result = command.run_in_terminal(*arguments, "CLICK|Send;DONE", "--json", typed=answer)
    assert result.returncode == 0, result.stderr
    assert f"about to send POST {site.address}/sent" in result.stderr
    assert (json.loads(result.stdout)["stopped"], site.requested.count("sent")) == (stopped, sent)


def test_ctrl_c_at_the_question_sends_nothing_and_keeps_the_run(arguments, site, store):
    _, terminal = pty.openpty()
    called = [*command.COMMAND, *arguments, "CLICK|Count;CLICK|Send;DONE", "--json"]
    with subprocess.Popen(called, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Send it?" in line)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (result["stopped"], "sent" in site.requested) == ("interrupted", False)
    assert store.episode(result["id"]).steps


def test_a_run_is_stored_apart_until_it_is_approved(arguments, store):
    result = command.json_of(*arguments, "TYPE|Password|hunter2000;CLICK|Send;DONE||42", "--allow-writes")
    assert [(step["op"], step["value"]) for step in result["steps"]] == [
        ("TYPE", "[masked]"),
        ("CLICK", ""),
        ("DONE", "42"),
    ]
    (session,) = store.sessions(Selection(source="run"))
    episode, memory = store.episode(result["id"]), StoredDemonstrations(store)
    assert (episode.labelled_by, "hunter2000" in episode.task) == ("model", False)
    assert all(step.screenshot and "hunter2000" not in step.capture.to_json() for step in episode.steps)
    assert (list(store.episodes()), memory.demonstrations(), store.progress().people) == ([], [], {})

    store.review.edit(OWNER, session.number, 0, Judge(kind="approve"))
    assert (
        [stored.id for stored in store.episodes()]
        == [shown.outline.id for shown in memory.demonstrations()]
        == [result["id"]]
    )


def test_a_run_that_stops_early_keeps_and_prints_no_password_of_its_task(arguments, store):
    result = command.json_of(*arguments, "CLICK|Count;CLICK|Count|with password C4nary-pass now", "--max-steps", "1")
    episode = store.episode(result["id"])
    assert "password [masked] now" in episode.task
    assert "C4nary" not in json.dumps(result) + "".join(step.capture.to_json() for step in episode.steps)
