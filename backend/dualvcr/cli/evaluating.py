"""One `dualvcr evaluate`, once its flags have been read: the agent, the progress, and the results."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from dualvcr.browser.chromium import has_display
from dualvcr.browser.evaluate.agents import EvaluatedAgent, ModelAgent, ProgramAgent
from dualvcr.browser.evaluate.batch import Evaluation
from dualvcr.browser.evaluate.trial import Trial
from dualvcr.browser.interruption import interruption
from dualvcr.cli.evaluation_tasks import Tasks
from dualvcr.cli.output import count, print_json, say, say_left_out, warn
from dualvcr.cli.questions import ask, can_ask
from dualvcr.cli.rows_progress import INTERRUPTED
from dualvcr.models.loading import load_model
from dualvcr.models.memory.model import without_memory
from dualvcr.models.provenance import model_details, versions
from dualvcr_replay.errors import UserError
from dualvcr_replay.evaluation.results import EvaluationFolder, Setup, Summary, TaskRecord, summary_of
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.report.evaluation import evaluation_page
from dualvcr_replay.scoring.runner import memory_of

_WORDS = {True: "Passed", False: "FAILED", None: "Not judged"}


@dataclass(frozen=True)
class AgentChoice:
    """A command with its time limit, or else a model with what it needs."""

    command: str | None
    seconds: float
    model: str
    settings: Mapping[str, object]
    memory: Sequence[str]
    device: str | None
    most_steps: int
    files: Path | None

    def loaded(self) -> tuple[EvaluatedAgent, Setup]:
        """Return the agent, with what identifies it."""
        if self.command:
            setup = Setup(agent=Redactor().text(self.command), details={"seconds": self.seconds})
            return ProgramAgent(self.command, self.seconds), setup
        model = load_model(self.model, device=self.device, settings=self.settings, memory=self.memory)
        details = {"max_steps": self.most_steps, "memory": memory_of(model)}
        setup = Setup(agent=self.model, details=model_details(self.model, without_memory(model)) | details)
        return ModelAgent(model, self.model, self.most_steps, self.files), setup


@dataclass(frozen=True)
class EvaluateCommand:
    tasks: Tasks
    choice: AgentChoice
    is_live: bool
    is_signed_in: bool
    jobs: int
    headless: bool
    out: Path | None
    as_json: bool

    def run(self) -> int:
        """Evaluate, and return the exit status. How many tasks pass makes no difference to that."""
        folder, left_out, records = self.out and EvaluationFolder(self.out), self.tasks.left_out.copy(), []
        with ExitStack() as stack:
            if folder:
                stack.enter_context(folder.claimed())
            if self.is_live:
                self._warn_of_changes()
            with redirect_stdout(sys.stderr):  # A user's model may print.
                agent, setup = self.choice.loaded()
                setup = setup.model_copy(update={"live": self.is_live, "signed_in": self.is_signed_in})
                done = folder.done(setup) if folder else {}
                journal = stack.enter_context(folder.journal(setup)) if folder else lambda _: None
                interrupted = stack.enter_context(interruption())
                evaluation = Evaluation(agent, self.headless or not has_display(), self.jobs, interrupted)
                for record in evaluation.records(self._trials(left_out), done):
                    if record.digest not in done:
                        journal(record)
                    records.append(record)
                    warn(
                        f"{_WORDS[record.success]}: {record.task[:200]}" + f"  ({record.reason})" * bool(record.reason)
                    )
            if interrupted.is_set():
                warn(
                    f"Stopped after {count(len(records), 'task')}."
                    + " The same command goes on from there." * bool(folder)
                )
                return INTERRUPTED
            if not records:
                raise UserError("none of the episodes has a workflow; `dualvcr workflow ID` says why")
            order = {id_: number for number, id_ in enumerate(self.tasks.ids)}
            records.sort(key=lambda record: order[record.id])
            summary = summary_of(records, setup, left_out, versions())
            if folder:
                folder.finish(summary, records, evaluation_page(summary, records, self.tasks))
        self._print(summary, records)
        return 0

    def _trials(self, left_out: Counter[str]) -> Iterator[Trial]:
        for episode in self.tasks:
            try:
                yield Trial(episode, is_live=self.is_live, is_signed_in=self.is_signed_in)
            except UserError as error:
                warn(f"{episode.id} is left out: {error}")
                left_out["unperformable episode"] += 1

    def _warn_of_changes(self) -> None:
        where = ", ".join(self.tasks.websites) or "the recorded sites"
        tasks = count(len(self.tasks.ids), "task")
        warn(f"--live: the agent tries {tasks} on {where}, and the site will really be changed.")
        if can_ask() and ask("Whatever it sends is sent, right or wrong. Go on? [y/N]") not in ("y", "yes"):
            raise UserError("nothing was done; `dualvcr rerun ID --archive` lets you evaluate offline")

    def _print(self, summary: Summary, records: Sequence[TaskRecord]) -> None:
        say_left_out(summary.left_out, warn if self.as_json else say)
        if self.as_json:
            episodes = [record.model_dump(exclude={"picture", "digest"}) for record in records]
            print_json(
                summary.model_dump(mode="json", exclude={"format_version", "setup", "versions"})
                | {"episodes": episodes}
            )
            return
        judged = summary.tasks - summary.not_judged
        figure = f" Task success in percent: {summary.estimate.words()}." if summary.estimate else ""
        say(f"{summary.passed} of {count(judged, 'judged task')} passed.{figure}")
        if summary.not_judged:
            say(f"Not judged: {count(summary.not_judged, 'task')}, of {summary.tasks:,} in all.")
        if self.out:
            say(f"The report, with each path beside the demonstration's: {self.out / 'report.html'}")
