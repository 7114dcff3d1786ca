"""The demo without a window: a script does one practice task while the model suggests."""

from __future__ import annotations

from dualvcr.browser.extension import State
from dualvcr.browser.navigation import visit
from dualvcr.browser.paired import open_paired_browser
from dualvcr.cli.output import action_words, print_report, say
from dualvcr.practice.tasks import TASKS
from dualvcr.practice.walk import make_move
from dualvcr.server.inference import Inference
from dualvcr_db.store import Store
from dualvcr_replay.sample.model import Model
from dualvcr_replay.scoring.runner import replay

_SECONDS_TO_SUGGEST = 120


def walk_through(site: str, store: Store, name: str, model: Model) -> None:
    """Record the first practice task, print the model's suggestions at each step, and replay the recording."""
    task = TASKS[0]
    with open_paired_browser(store, Inference(name, lambda: model, store), headless=True) as browser:
        extension = browser.extension
        visit(browser.page, site)
        session = extension.command("start", task=task.instruction)
        say(f"Task: {task.instruction}")
        for number, move in enumerate(task.solution, start=1):
            if browser.interrupted.is_set():
                return
            state = extension.wait_until(_has_offer, "a suggestion", _SECONDS_TO_SUGGEST)
            offer = state["tab"]["offer"]
            say(f"Step {number}" + ("" if offer["sure"] else " (not sure)"))
            for suggestion in offer["suggestions"]:
                words = action_words(suggestion["op"], suggestion["text"], suggestion["value"])
                say(f"  suggested {suggestion['score']:4.0%}  {words}")
            make_move(browser.page, move)
            step = extension.command("state")["recording"]["steps"][-1]
            say(f"  recorded        {action_words(step['op'], step['name'] or step['caption'], step['value'])}")
    say("Replaying the recording:")
    print_report(replay(model, [store.episode(session)]))


def _has_offer(state: State) -> bool:
    return state["tab"]["offer"] is not None
