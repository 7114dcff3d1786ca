"""What `evaluate` found: a record for each task, their summary, and the folder that holds both."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ValidationError

from dualvcr_replay.errors import UserError
from dualvcr_replay.scoring.intervals import Estimate, Series
from dualvcr_replay.scoring.result_folder import ResultFolder

FORMAT_VERSION = 1


class Setup(BaseModel):
    """What decides how a task goes. An unfinished evaluation is resumed only with the same."""

    agent: str
    """A model's name, or a command."""
    details: dict[str, Any] = {}
    """A model's settings, the hash of its weights, its memory and its limit of steps."""
    live: bool = False
    signed_in: bool = False


class TaskRecord(BaseModel):
    """One task's run and its verdict. No secret is in it."""

    id: str
    task: str
    success: bool | None
    """None if it was not judged."""
    progress: float
    unwanted: list[str]
    reason: str
    """Why it failed, or was not judged."""
    answer: str = ""
    actions: list[str] = []
    stopped: str = ""
    """Why the agent ended, unless by its own choice."""
    seconds: float = 0
    digest: str
    """Of the task, its evidence and its archive."""
    picture: str | None = None
    """Its last page, as a JPEG in Base64."""


class Summary(BaseModel):
    """The content of an evaluation's `run.json`."""

    format_version: int = FORMAT_VERSION
    task_success: float | None
    """Of the tasks that were judged."""
    interval: tuple[float, float] | None
    progress: float | None
    tasks: int
    passed: int
    not_judged: int
    left_out: dict[str, int]
    setup: Setup
    versions: dict[str, str]

    @property
    def estimate(self) -> Estimate | None:
        return None if self.task_success is None else Estimate(self.task_success, self.interval)


def summary_of(
    records: Sequence[TaskRecord], setup: Setup, left_out: Mapping[str, int], versions: Mapping[str, str]
) -> Summary:
    """Sum up the records of an evaluation."""
    judged = [record for record in records if record.success is not None]
    estimate = Series.of([bool(record.success)] for record in judged).estimate() if judged else None
    return Summary(
        task_success=estimate and estimate.value,
        interval=estimate.interval if estimate else None,
        progress=fmean(record.progress for record in judged) if judged else None,
        tasks=len(records),
        passed=sum(bool(record.success) for record in judged),
        not_judged=len(records) - len(judged),
        left_out={reason: number for reason, number in left_out.items() if number},
        setup=setup,
        versions=dict(versions),
    )


class EvaluationFolder(ResultFolder):
    """Reads and writes the folder of `evaluate --out`."""

    COMMAND, FORMAT_VERSION, RECORDS_FILE = "evaluate", FORMAT_VERSION, "tasks.jsonl"

    @property
    def holds_evaluation(self) -> bool:
        return self._records.exists()

    def done(self, setup: Setup) -> dict[str, TaskRecord]:
        """Return the records of earlier tries, by digest."""
        records = {}
        for lines in self._journal_lines():
            if (first := next(lines, b"")).endswith(b"\n") and first.strip() != setup.model_dump_json().encode():
                raise UserError(f"{self.path} holds an unfinished run of another agent or settings; change --out")
            with suppress(ValidationError):  # A kill may have cut the last line short.
                for record in map(TaskRecord.model_validate_json, lines):
                    records[record.digest] = record
        return records

    @contextmanager
    def journal(self, setup: Setup) -> Iterator[Callable[[TaskRecord], None]]:
        """Yield a function that appends a record to a new journal."""
        with self._journal(setup) as append:
            yield lambda record: append(record.model_dump_json().encode())

    def finish(self, summary: Summary, records: Sequence[TaskRecord], report: str) -> None:
        """Write the evaluation's files, and delete its journals."""
        self._finish(summary, (record.model_dump_json(exclude={"picture"}).encode() for record in records), report)

    def summary(self) -> Summary:
        """Read `run.json`. Raise UserError if it is missing, damaged or of a newer format."""
        with self._reading(self._summary):
            return Summary.model_validate(self._summary_json())

    def records(self) -> list[TaskRecord]:
        """Read `tasks.jsonl`. Raise UserError if it is missing, damaged or incomplete."""
        with self._reading(self._records), self._records.open(encoding="utf-8-sig") as file:
            records = [TaskRecord.model_validate_json(line) for line in file if line.strip()]
        if len(records) != (tasks := self.summary().tasks):
            raise UserError(f"{self._records} has {len(records):,} of the run's {tasks:,} tasks; copy it again")
        return records
