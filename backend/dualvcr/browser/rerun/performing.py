"""Performing a job in a browser, step by step, until it ends or something is in doubt."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

from playwright.sync_api import Error, Page

from dualvcr.browser.acting import Actor, CoveredError, PageChangedError
from dualvcr.browser.guard.interception import Guard
from dualvcr.browser.navigation import visit
from dualvcr.browser.observing import Observation
from dualvcr.browser.rerun import pictures
from dualvcr.browser.rerun.dialogs import DialogAnswers
from dualvcr.browser.rerun.evidence import Evidence, HeldWriteError
from dualvcr.browser.rerun.finding import NOT_NEEDED, Finder
from dualvcr.browser.rerun.job import Job
from dualvcr.browser.rerun.locating import LiveAction
from dualvcr.browser.rerun.results import EpisodeResult, Picture, Status, StepResult
from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.browser.rerun.waiting import Finding
from dualvcr.browser.tabs import Tabs
from dualvcr.locations import data_folder
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.episode import Step
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, DONE
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.locate.strict import NoMatchError
from dualvcr_replay.redaction.live import LiveRedactor
from dualvcr_replay.redaction.rules import Rule
from dualvcr_replay.sample.model import Action
from dualvcr_replay.workflow.describing import evidence_of, output_text
from dualvcr_replay.workflow.ledger import Ledger
from dualvcr_replay.workflow.model import OutputValue
from dualvcr_replay.workflow.named_outputs import map_output
from dualvcr_replay.workflow.outputs import ANSWER
from dualvcr_replay.workflow.plan import Move, Plan
from dualvcr_replay.workflow.verification import Verifier

SECONDS_FOR_A_STEP = 10

_ATTEMPTS = 3
_SECONDS_FOR_A_MESSAGE = 1.5
"""After writes that have succeeded, the demonstration's message is not waited for longer."""
_SKIPPED: tuple[Status, str] = ("skipped", "")


@dataclass(frozen=True)
class Conditions:
    secrets: Secrets = field(default_factory=Secrets)
    seconds: float = SECONDS_FOR_A_STEP
    """How long a step waits for its element."""
    files: Path | None = None
    downloads: Path | None = None
    """Where downloads are saved. The default is in the data folder."""
    takes_pictures: bool = False
    interrupted: threading.Event = field(default_factory=threading.Event)
    allowed_sites: frozenset[str] = frozenset()
    """Beyond those of the job's site limit."""
    on_progress: Callable[[EpisodeResult], None] = lambda _: None
    """Is given the unfinished result before each step."""
    on_step: Callable[[Step], None] | None = None
    """Is given each step that was taken, as a recording would hold it."""
    on_page: Callable[[Observation], None] = lambda _: None
    """Is given each look at the page. A UserError from it, or from `before_move`, fails the step."""
    before_move: Callable[[int, Observation], None] = lambda *_: None
    """Is given the index of a move whose element has been found, just before it is performed."""
    before_write: Callable[[], None] = lambda: None
    """Is called just before the guard lets one of the workflow's writes through."""


def rerun(job: Job, page: Page, conditions: Conditions) -> EpisodeResult:
    """Perform a job in a page, and return how it went."""
    use_recorded_viewport(page, job.plan)
    dialogs = DialogAnswers(job.plan.substitution)
    with Tabs(page, dialogs.answer) as tabs:
        return _Rerun(job, conditions, tabs, dialogs).result()


def use_recorded_viewport(page: Page, plan: Plan) -> None:
    """Give a page the size that it had in the demonstration, since a narrower layout may hide elements."""
    if plan.pages:
        _, _, width, height = plan.pages[0].snapshot.viewport
        page.set_viewport_size({"width": round(width), "height": round(height)})


class _Rerun:
    def __init__(self, job: Job, conditions: Conditions, tabs: Tabs, dialogs: DialogAnswers) -> None:
        self._job, self._plan, self._conditions, self._tabs, self._dialogs = job, job.plan, conditions, tabs, dialogs
        workflow = job.plan.workflow
        self._ledger = Ledger(job.plan, conditions.before_write) if workflow.knows_writes else None
        self._guard = Guard(tabs.front, job.sites.allowing(conditions.allowed_sites), ledger=self._ledger)
        self._verifier = Verifier(job.plan, self._ledger)
        self._evidence = Evidence(self._verifier, tabs, conditions.seconds, self._check_may_go_on)
        self._finder = Finder(job.plan, tabs, conditions.seconds, self._check_page)
        recorded = (page.snapshot for page in job.plan.pages)
        self._redactor = LiveRedactor(job.plan.task, map(Rule.model_validate, workflow.episode.masks), recorded)
        for secret in conditions.secrets.values:
            self._redactor.add_secret(secret)
        self._outputs: dict[str, OutputValue | None] = {output.name: None for output in workflow.outputs}
        self._seen: Observation | None = None
        self._picture: Picture | None = None
        self._has_acted = self._was_needed = self._was_held = False
        self._downloads_due = 0

    def result(self) -> EpisodeResult:
        plan, started, masked = self._plan, time.monotonic(), self._masked
        steps = [
            StepResult(move.op, masked(move.line), "pending", "", pictures.recorded_picture(move))
            for move in plan.moves
        ]
        result = EpisodeResult(
            plan.workflow.episode.id,
            self._redactor.task(plan.task),
            steps,
            address=masked(self._job.start),
            inputs=plan.inputs,
        )
        reason = ""
        for index in range(len(steps)):
            self._picture = None
            if not reason:
                steps[index] = replace(steps[index], status="started")
                unfinished = f"step {index + 1} was under way, and may have taken effect"
                self._conditions.on_progress(replace(result, steps=list(steps), reason=unfinished))
            status, note = _SKIPPED if reason else self._outcome(index)
            steps[index] = replace(steps[index], status=status, note=masked(note), before=self._picture)
            if status == "failed":
                reason = f"step {index + 1}: {masked(note)}"
        downloads, problem = self._saved_downloads()
        return replace(
            result,
            reason=reason or problem,
            notes=list(map(masked, self._notes())),
            seconds=round(time.monotonic() - started, 2),
            last_picture=None if reason or plan.ending else self._photograph(),
            outputs={name: None if reason else value for name, value in self._outputs.items()},
            downloads=downloads,
            stopped_by_guard="left_site" if self._refusal else "held_write" if self._was_held else "",
        )

    def _masked(self, text: str) -> str:
        """Redact a text. It may quote the last page, so the redactor must know what stands in its masked places."""
        if self._seen and text:
            self._redactor.masks_for(self._seen.snapshot)
        return self._redactor.text(text)

    def _notes(self) -> Iterator[str]:
        workflow = self._plan.workflow
        if not self._plan.ending:
            yield "No final page was recorded, so the ending is not checked."
        elif not workflow.has_writes:
            yield evidence_of(workflow)
        if workflow.steps[-1].op == DONE and workflow.steps[-1].recorded.action.value and not workflow.outputs:
            yield "The recorded answer stood on no page, so none can be read."
        held = (
            (f"{request.method} {urlsplit(request.url).path}" for request, _ in self._ledger.refusals(0))
            if self._ledger
            else ()
        )
        if listed := ", ".join(dict.fromkeys(held)):
            yield f"These writes were held back: {listed}."
        if self._guard.blocked_requests:
            yield f"Requests to {', '.join(self._guard.sites.blocked)} were blocked, so pages may have lacked parts."

    def _saved_downloads(self) -> tuple[list[str], str]:
        try:
            return list(
                map(str, self._evidence.save_downloads(self._conditions.downloads or data_folder() / "downloads"))
            ), ""
        except (Error, OSError) as error:
            return [], f"a download could not be saved ({first_line(error)})"

    def _outcome(self, index: int) -> tuple[Status, str]:
        if index < self._job.first_move:
            return "skipped", "the browser is signed in already"
        try:
            if index == self._job.first_move and self._job.start:
                self._expect_dialogs(index)
                visit(self._tabs.front, self._job.start)
            outcome = self._step_outcome(index)
            if outcome[0] != "failed" and self._was_needed:
                self._await_effects(index)
            if not self._guard.sites.is_unlimited and not self._ledger:
                self._tabs.settle()  # So that a refusal counts against the step that caused it.
        except (NoMatchError, UserError, Error) as error:
            self._picture = self._picture or self._photograph(error)
            self._was_held = isinstance(error, HeldWriteError)
            outcome = "failed", first_line(error)
        return ("failed", self._refusal) if self._refusal else outcome

    def _step_outcome(self, index: int) -> tuple[Status, str]:
        move = self._plan.moves[index]
        if move.op in ANSWERS_TO_DIALOGS:
            return self._dialog_outcome(move) if self._was_needed or not index else _SKIPPED
        return self._check_ending(move) if move.op == DONE else self._perform(index)

    def _await_effects(self, index: int) -> None:
        outcome = self._plan.moves[index].step.recorded.outcome
        self._evidence.await_writes(index)
        self._downloads_due += bool(outcome and outcome.downloads)
        self._evidence.await_downloads(self._downloads_due)

    @property
    def _refusal(self) -> str:
        if not (site := self._guard.refused_site):
            return ""
        which = "which --url replaces" if site in self._guard.sites.blocked else "where the recording never was"
        return f"it was stopped on its way to {site}, {which}; --allow-site {site} permits that"

    def _check_may_go_on(self) -> None:
        if self._conditions.interrupted.is_set():
            raise UserError("it was interrupted")
        if self._refusal:
            raise UserError(self._refusal)

    def _check_page(self, seen: Observation) -> None:
        self._seen = seen
        self._conditions.on_page(seen)
        self._check_no_question_is_open()
        if self._has_acted:
            self._evidence.check(seen)
        self._check_may_go_on()

    def _perform(self, index: int) -> tuple[Status, str]:
        move, searcher = self._plan.moves[index], self._finder.searcher(index)
        for attempt in reversed(range(_ATTEMPTS)):
            seen, found = self._finder.find(index, searcher)
            self._read_outputs(move, seen)
            self._was_needed = found.action is not None
            try:
                self._act(index, seen, found)
                break
            except PageChangedError:
                if not attempt:
                    raise UserError(f"the page keeps replacing {move.target}") from None
            except CoveredError:
                if not attempt or not searcher.close_overlay(
                    seen, int(str(found.action and found.action.element)), is_covered=True
                ):
                    raise
        changes = (*searcher.notes, *found.changes)
        return "skipped" if found is NOT_NEEDED else "healed" if changes else "same", "; ".join(changes)

    def _act(self, index: int, seen: Observation, found: LiveAction) -> None:
        move, action, conditions = self._plan.moves[index], found.action, self._conditions
        self._picture = pictures.photograph_target(seen, action, self._redactor) if conditions.takes_pictures else None
        self._finder.note_taken(move, seen)
        if not action:
            return
        conditions.before_move(index, seen)
        self._expect_dialogs(index + 1)
        self._guard.begin_step(frame_url=seen.elements[int(action.element or 0)].frame.url)
        if self._ledger:
            self._ledger.begin(index, is_strict=found.has_unknown_name)
        self._verifier.begin(index, seen.index)
        self._has_acted = True
        if not self._finder.turn_to_recorded_tab(index):
            self._record(
                Actor(self._tabs, conditions.seconds, conditions.files).perform(
                    seen, action, move.step.recorded.distance
                )
            )
        if action.element:
            self._evidence.await_state(move, seen.elements[int(action.element)])

    def _read_outputs(self, move: Move, seen: Observation) -> None:
        if all(output.step != move.step.number for output in self._plan.workflow.outputs):
            return
        # A masked place may hold a value that is too short to be masked by its words.
        read = self._plan.read_outputs(move.step.number, PageIndex(self._redactor.page(seen.snapshot)))
        if missing := next((name for name, value in read.items() if value is None), None):
            raise NoMatchError(f"the place of the {missing} is not on the page")
        self._outputs |= {name: value and map_output(value, self._redactor.text) for name, value in read.items()}

    def _check_ending(self, move: Move) -> tuple[Status, str]:
        self._was_needed = False
        self._evidence.linger()
        if move.page is None:
            self._tabs.settle()
            return "skipped", "its page was not recorded"
        has_written = self._plan.workflow.has_writes

        def check(seen: Observation) -> Finding[None]:
            if problem := self._verifier.ending_problem(seen.index):
                raise NoMatchError(f"it ended otherwise: {problem}")
            is_waiting = not has_written or self._tabs.seconds_since_action < _SECONDS_FOR_A_MESSAGE
            if is_waiting and (message := self._verifier.awaited_message(seen.index)):
                raise NoMatchError(f'it ended otherwise: the page did not say "{message[:120]}"')
            self._read_outputs(move, seen)
            return Finding(None, is_as_recorded=not self._tabs.is_requesting and not self._outputs)

        seen, _ = self._finder.wait_for(move, check)
        self._picture = self._photograph()
        self._record(Step(str(uuid4()), seen.capture, Action(None, DONE, output_text(self._outputs.get(ANSWER) or ""))))
        return "same", ""

    def _expect_dialogs(self, index: int) -> None:
        self._dialogs.expect(takewhile(lambda move: move.op in ANSWERS_TO_DIALOGS, self._plan.moves[index:]))

    def _dialog_outcome(self, move: Move) -> tuple[Status, str]:
        deadline = time.monotonic() + self._conditions.seconds
        while not self._dialogs.outcomes and time.monotonic() < deadline:
            self._check_may_go_on()
            self._tabs.await_change()
        if not self._dialogs.outcomes:
            return "healed" if move.op == "ACCEPT" else "failed", "the dialog did not open"
        status, note = self._dialogs.outcomes.popleft()
        if self._seen and status != "failed":
            message = self._plan.substitution(move.step.recorded.message)
            self._record(Step(str(uuid4()), self._seen.capture, Action(None, move.op, move.value), message=message))
        return status, note

    def _check_no_question_is_open(self) -> None:
        if self._dialogs.unexpected:
            raise UserError(
                f'the page asked "{self._dialogs.unexpected[0][:200]}", which the recording does not answer'
            )

    def _record(self, step: Step) -> None:
        """Pass a step that was taken to `on_step`, redacted and with its picture."""
        if self._conditions.on_step:
            step = replace(step, at=time.time_ns() // 1_000_000)
            self._conditions.on_step(
                replace(self._redactor.step(step), screenshot=self._picture and self._picture.screenshot)
            )

    def _photograph(self, error: Exception | None = None) -> Picture | None:
        """Take a picture if the conditions ask for pictures, with the elements that an error names."""
        contenders = error.contenders if isinstance(error, NoMatchError) else ()
        return (
            pictures.photograph(self._tabs.front, self._redactor, contenders)
            if self._conditions.takes_pictures
            else None
        )
