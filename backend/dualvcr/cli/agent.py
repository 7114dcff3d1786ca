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
    from dualvcr.browser.agent.loop import Stop
    from dualvcr_db.store import Store
    from dualvcr_replay.episode.assistance import Offered
    from dualvcr_replay.episode.episode import Step
    from dualvcr_replay.sample.model import Model
    from dualvcr_replay.workflow.readings import Binding

_EXPLANATIONS = {
    "done": "The task is done, as far as the model or its workflow can tell.",
    "max_steps": "It reached --max-steps.",
    "loop": "It was about to repeat an action that had led nowhere.",
    "not_sure": "The model is not sure: {detail}. With --guess, it goes on regardless.",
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
    from dualvcr.browser.agent.following import follow_workflow
    from dualvcr.browser.agent.loop import Agent
    from dualvcr.browser.chromium import PlainBrowser
    from dualvcr.browser.guard.sites import parse_sites
    from dualvcr.browser.interruption import interruption
    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.rerun.performing import Conditions
    from dualvcr.browser.tabs import Tabs
    from dualvcr.cli.questions import can_ask, task_secrets
    from dualvcr.models.presets import parse_changes

    address, other_sites = address_of(url), parse_sites(sites or ())
    check_model(model, settings := parse_changes(changes))
    log = _Log(task, as_json)
    with ExitStack() as stack:
        store = stack.enter_context(open_store(db, create=True))
        loaded = load_model(model, device=device, settings=settings, memory=memory or ())
        binding, unbound = _binding(loaded, task)
        browser = stack.enter_context(PlainBrowser(stack.enter_context(sync_playwright()), profile, headless=headless))
        interrupted = stack.enter_context(interruption())
        stack.callback(log.store_in, store, address)  # What was done is kept even if the model crashes.
        stop = None
        if binding:
            conditions = Conditions(
                task_secrets(task),
                files=files,
                takes_pictures=True,
                interrupted=interrupted,
                allowed_sites=other_sites,
                on_step=log.add,
            )
            with browser.page() as page:
                stop = follow_workflow(binding, page, address, conditions)
        # The address may be of a later page than the demonstration's first, and then the model finds the way.
        if stop is None or (stop.is_at_first_step and not log.steps):
            agent = Agent(
                loaded,
                model,
                task,
                Tabs(stack.enter_context(browser.page())),
                approval=None if allow_writes else WriteApproval(_ask_about_write if can_ask() else None),
                choose=(lambda _: 0) if guess else _ask if can_ask() else None,
                files=files,
                on_step=log.add,
                interrupted=interrupted,
            )
            log.redactor = agent.redactor
            agent.open(address, other_sites)
            stop = agent.run(max_steps)
            stop = stop._replace(detail=f"{stop.detail}; {unbound}") if unbound and stop.reason == "not_sure" else stop
    log.report(stop)


def _binding(model: Model, task: str) -> tuple[Binding | None, str]:
    """Bind the task to a workflow of the model's memory, or else say why that cannot be done."""
    from dualvcr.cli.binding import confirmed_binding
    from dualvcr.models.memory.model import ModelWithMemory
    from dualvcr_replay.workflow.binding import UnboundTaskError

    try:
        return (confirmed_binding(model.workflows_near(task), task) if isinstance(model, ModelWithMemory) else None), ""
    except UnboundTaskError as error:
        return None, str(error)


class _Log:
    """The steps of a run: printed as they come, and stored at the end."""

    def __init__(self, task: str, as_json: bool) -> None:
        from dualvcr_replay.redaction.live import LiveRedactor

        self._task, self._as_json, self.redactor = task, as_json, LiveRedactor(task)
        self.steps: list[Step] = []
        self._id: str | None = None

    def add(self, step: Step) -> None:
        from dualvcr.cli.output import action_words, say

        self.steps.append(step)
        if not self._as_json:
            action = step.action
            say(f"{action.score:4.0%}  {action_words(action.op, step.name or step.caption, action.value)}")

    def store_in(self, store: Store, address: str) -> None:
        from dualvcr_replay.episode.episode import Episode, website_of

        if self.steps:
            self._id, details = str(uuid4()), {"website": website_of(address), "domain": "", "subdomain": ""}
            store.add_run(Episode(self._id, self.redactor.task(self._task), details, self.steps).relabelled_by("model"))

    def report(self, stop: Stop) -> None:
        from dualvcr.cli.output import print_json, say

        detail = self.redactor.text(stop.detail)
        if self._as_json:
            steps = [
                {"op": step.action.op, "value": step.action.value, "action": step.description} for step in self.steps
            ]
            print_json({"id": self._id, "steps": steps, "stopped": stop.reason, "detail": detail})
            return
        # A workflow's reason says by itself where and why it stopped.
        say(
            f"It stopped at {detail}."
            if detail.startswith("step ")
            else _EXPLANATIONS[stop.reason].format(detail=detail)
        )
        if self._id:
            say(f"Stored as {self._id}. It is no memory or training data until it is approved in review.")


def _ask(offered: Sequence[Offered]) -> int | None:
    from dualvcr.cli.output import action_words, warn
    from dualvcr.cli.questions import ask

    warn("The model is not sure.")
    for number, option in enumerate(offered, start=1):
        warn(f"  {number}  {option.score:4.0%}  {action_words(option.op, option.text, option.value)}")
    answer = ask("Type the number of the one to take. Anything else stops the run.")
    return {str(index + 1): index for index in range(len(offered))}.get(answer)


def _ask_about_write(description: str) -> Answer:
    from dualvcr.cli.output import warn
    from dualvcr.cli.questions import ask

    warn(f"The page is about to send {description}")
    answer = ask("Send it? Type y for yes, or a for all such requests. Anything else stops the run.")
    return "yes" if answer in ("y", "yes") else "always" if answer in ("a", "all") else "no"
