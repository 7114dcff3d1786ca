"""What `rerun` prints and writes as the work goes on."""

from __future__ import annotations

from collections.abc import Iterable

from dualvcr.browser.rerun.batch import planned_result
from dualvcr.browser.rerun.report import ReportFile
from dualvcr.browser.rerun.results import EpisodeResult
from dualvcr.cli.output import print_json, say
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.workflow.describing import output_text
from dualvcr_replay.workflow.readings import Binding


def print_plans(runs: Iterable[Episode | Binding], *, as_json: bool) -> None:
    """Print the steps that each run would take."""
    results = list(map(planned_result, runs))
    if as_json:
        print_json({"episodes": [result.as_json() for result in results]})
    for result in () if as_json else results:
        say(f"{result.task} ({result.id}): {result.reason}")
        for number, step in enumerate(result.steps, start=1):
            say(f"  {number:>2} {step.action[:200]}" + (f"  ({step.note})" if step.note else ""))


class RerunProgress:
    def __init__(self, report: ReportFile | None, *, as_json: bool) -> None:
        self.results: list[EpisodeResult] = []
        self._report, self._as_json = report, as_json
        self._printed_steps = 0

    def show_steps(self, unfinished: EpisodeResult) -> None:
        """Tell of the steps so far, before the next is taken."""
        if self._report:
            self._report.show_progress(unfinished)
        under_way = [step.status for step in unfinished.steps].index("started")
        if under_way == 0:
            self._say(f"{unfinished.task} ({unfinished.id})")
        self._print_steps(unfinished, under_way)

    def add(self, result: EpisodeResult) -> None:
        """Tell how an episode has ended."""
        self.results.append(result)
        if self._report:
            self._report.add(result)
        self._print_steps(result, len(result.steps) if result.was_started else 0)
        self._printed_steps = 0
        self._say(f"{'Passed' if result.passed else 'FAILED'}: {result.task} ({result.id})")
        for line in (*([] if result.was_started else [f"It was not started: {result.reason}."]), *result.notes):
            self._say(f"  {line}")
        for name, value in result.outputs.items() if result.passed else ():
            self._say(f"  The {name}: {output_text(value)}")
        for path in result.downloads:
            self._say(f"  Downloaded: {path}")
        if result.recorded:
            self._say(f"  Recorded as {result.recorded}")

    def summarize(self, episodes: int) -> None:
        """Print the JSON value, or how many of all the chosen episodes have passed."""
        if self._as_json:
            print_json({"episodes": [result.as_json() for result in self.results]})
        report = f" The report is {self._report.path}." if self._report and self.results else ""
        self._say(f"{sum(result.passed for result in self.results)} of {episodes} passed.{report}")

    def _print_steps(self, result: EpisodeResult, end: int) -> None:
        for number, step in enumerate(result.steps[self._printed_steps : end], start=self._printed_steps + 1):
            self._say(f"  {number:>2} {step.status:<7} {step.action[:100]}" + (f"  ({step.note})" if step.note else ""))
        self._printed_steps = end

    def _say(self, text: str) -> None:
        if not self._as_json:
            say(text)
