"""The command that lets a model do a task by itself."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated
from uuid import uuid4

from typer import Argument, Option

from dualvcr.cli import options
from dualvcr.cli.options import Db, Json, TaskText, open_store
from dualvcr.models.loading import DEFAULT_MODEL, check_model, load_model

if TYPE_CHECKING:
    from dualvcr.browser.agent.approval import Answer
    from dualvcr.browser.agent.loop import Agent, Stop
    from dualvcr_replay.episode.assistance import Offered
    from dualvcr_replay.episode.episode import Episode, Step

_EXPLANATIONS = {
    "done": "The model says that the task is done.",
    "max_steps": "It reached --max-steps.",
    "loop": "It was about to repeat an action that had led nowhere.",
    "not_sure": "The model is not sure. With --guess, it goes on regardless.",
    "no_action": "The model suggests nothing.",
    "left_site": "It was about to leave the site for {detail}, which --allow-site can permit.",
    "held_write": "It stopped before sending {detail}. With --allow-writes, it sends such requests unasked.",
    "failed": "It failed: {detail}.",
    "interrupted": "It was interrupted.",
}


def run(
    url: Annotated[str, Argument(metavar="URL")],
    task: TaskText,
    db: Db = None,
    model: options.ModelName = DEFAULT_MODEL,
    changes: options.Changes = None,
    memory: options.Memory = None,
    device: options.Device = None,
    base_url: options.BaseUrl = None,
    api_key: options.ApiKey = None,
    chat_model: options.ChatModel = None,
    max_steps: Annotated[int, Option(min=1, max=1000)] = 20,
    guess: Annotated[bool, Option("--guess", help="Act even when the model is not sure.")] = False,
    allow_writes: Annotated[
        bool, Option("--allow-writes", help="Send forms, payments and deletions without asking.")
    ] = False,
    sites: options.AllowedSites = None,
    headless: options.Headless = False,
    profile: options.Profile = None,
    files: options.UploadFolder = None,
    as_json: Json = False,
) -> None:
    """Let a model do a task in a browser, and store its run for review."""
    from playwright.sync_api import sync_playwright

    from dualvcr.browser.agent.approval import WriteApproval
    from dualvcr.browser.agent.loop import Agent
    from dualvcr.browser.chromium import PlainBrowser
    from dualvcr.browser.guard.sites import parse_sites
    from dualvcr.browser.interruption import interruption
    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.tabs import Tabs
    from dualvcr.cli.questions import can_ask
    from dualvcr.models.presets import parse_changes

    address, other_sites = address_of(url), parse_sites(sites or ())
    check_model(model, settings := parse_changes(changes))
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db, create=True))
        loaded = load_model(model, device=device, settings=settings, memory=memory or ())
        browser = stack.enter_context(PlainBrowser(stack.enter_context(sync_playwright()), profile, headless=headless))
        page = stack.enter_context(browser.page())
        agent = Agent(
            loaded,
            model,
            task,
            Tabs(page),
            approval=None if allow_writes else WriteApproval(_ask_about_write if can_ask() else None),
            adviser=(lambda _: 0) if guess else _ask if can_ask() else None,
            files=files,
            on_step=(lambda _: None) if as_json else _print_step,
            interrupted=stack.enter_context(interruption()),
        )
        agent.open(address, other_sites)
        try:
            stop = agent.run(max_steps)
        finally:  # What was done is kept even if the model crashes.
            episode = _episode_of(agent, address)
            if agent.steps:
                store.add_run(episode)
    _report(agent, stop, episode.id if agent.steps else None, as_json=as_json)


def _episode_of(agent: Agent, address: str) -> Episode:
    from dualvcr_replay.episode.episode import Episode, website_of

    details = {"website": website_of(address), "domain": "", "subdomain": ""}
    return Episode(str(uuid4()), agent.redactor.task(agent.task), details, agent.steps).relabelled_by("model")


def _ask(offered: Sequence[Offered]) -> int | None:
    from dualvcr.cli.output import action_words, warn
    from dualvcr.cli.questions import ask

    warn("The model is not sure.")
    for number, each in enumerate(offered, start=1):
        warn(f"  {number}  {each.score:4.0%}  {action_words(each.op, each.text, each.value)}")
    answer = ask("Type the number of the one to take. Anything else stops the run.")
    return {str(place + 1): place for place in range(len(offered))}.get(answer)


def _ask_about_write(description: str) -> Answer:
    from dualvcr.cli.output import warn
    from dualvcr.cli.questions import ask

    warn(f"The page is about to send {description}")
    answer = ask("Send it? Type y for yes, or a for all such requests. Anything else stops the run.")
    return "yes" if answer in ("y", "yes") else "always" if answer in ("a", "all") else "no"


def _print_step(step: Step) -> None:
    from dualvcr.cli.output import action_words, say

    say(f"{step.action.score:4.0%}  {action_words(step.action.op, step.name or step.caption, step.action.value)}")


def _report(agent: Agent, stop: Stop, episode_id: str | None, *, as_json: bool) -> None:
    from dualvcr.cli.output import print_json, say

    detail = agent.redactor.text(stop.detail)
    if as_json:
        steps = [{"op": each.action.op, "value": each.action.value, "action": each.description} for each in agent.steps]
        print_json({"id": episode_id, "steps": steps, "stopped": stop.reason, "detail": detail})
        return
    say(_EXPLANATIONS[stop.reason].format(detail=detail))
    if episode_id:
        say(f"Stored as {episode_id}. It is no memory or training data until it is approved in review.")
