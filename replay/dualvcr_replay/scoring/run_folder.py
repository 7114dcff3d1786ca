"""The folder that `replay --out` writes. Until the run is finished it holds a journal for each process and try."""

from __future__ import annotations

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError, first_problem
from dualvcr_replay.scoring.records import StepRecord
from dualvcr_replay.scoring.summary import FORMAT_VERSION, Plan, Summary

_RECORD = TypeAdapter(StepRecord)


class RunFolder:
    """Reads and writes the folder of one replay."""

    def __init__(self, path: Path) -> None:
        self.path, self.report = path, path / "report.html"
        self._summary, self._predictions = path / "run.json", path / "predictions.jsonl"
        self._journals = path / "in-progress"

    @property
    def is_finished(self) -> bool:
        """Return whether the folder holds a whole run."""
        return self._summary.exists()

    @contextmanager
    def claimed(self, *, is_first_process: bool = True) -> Iterator[None]:
        """Lock the folder for a run.

        It must be new, empty, or hold an unfinished run. Of a launcher's processes, the first holds the lock for all.
        """
        self._prepare()
        lock = FileLock(self._journals / "lock", blocking=False)
        try:
            if is_first_process:
                with self._writing(), suppress(Timeout):
                    lock.acquire()
                if not lock.is_locked:
                    raise UserError(f"{self.path} is in use by another replay; wait for it, or choose another --out")
            yield
        finally:
            lock.release()

    def _prepare(self) -> None:
        if self.is_finished:
            raise UserError(f"{self.path} holds a finished run; delete it, or choose another --out")
        with self._writing():
            self.path.mkdir(parents=True, exist_ok=True)
            if any(self.path.iterdir()) and not self._journals.is_dir():
                raise UserError(f"{self.path} is not empty; choose another --out")
            self._journals.mkdir(exist_ok=True)

    def done(self, plan: Plan) -> dict[str, StepRecord]:
        """Return the records that earlier tries have scored, by digest.

        Steps whose call failed are left out, to be tried again.
        """
        records = {}
        for lines in self._journal_lines():
            with suppress(ValidationError):  # A kill may have cut the last line short.
                if not plan.continues(Plan.model_validate_json(next(lines, b""))):
                    raise UserError(f"{self.path} holds an unfinished run of another model or settings; change --out")
                for record in map(_RECORD.validate_json, lines):
                    records[record.digest] = record
        return {digest: record for digest, record in records.items() if not record.failure}

    def journalled(self, plan: Plan, records: Iterable[StepRecord]) -> Iterator[StepRecord]:
        """Yield the records, after appending each to a new journal from which a killed run can resume."""
        with self._writing(), (self._journals / f"{uuid.uuid4()}.jsonl").open("wb", buffering=0) as journal:
            for number, record in enumerate(records):
                journal.write(b"" if number else plan.model_dump_json().encode() + b"\n")
                journal.write(_RECORD.dump_json(record) + b"\n")
                yield record

    def steps_so_far(self) -> int:
        """Count the steps in the journals of an unfinished run."""
        with suppress(FileNotFoundError):  # The run may finish meanwhile.
            return sum(max(sum(1 for _ in lines) - 1, 0) for lines in self._journal_lines())
        return 0

    def finish(self, summary: Summary, records: Sequence[StepRecord], report: str) -> None:
        """Write the run's files, and delete its journals.

        The summary comes last, so that a folder with one is a whole run.
        """
        with self._writing():
            with self._predictions.open("wb") as file:
                file.writelines(_RECORD.dump_json(record) + b"\n" for record in records)
            self.report.write_text(report, encoding="utf-8")
            write_atomically(self._summary, summary.model_dump_json(indent=2) + "\n")
            shutil.rmtree(self._journals, ignore_errors=True)  # Windows keeps a lock that is held.

    def summary(self) -> Summary:
        """Read `run.json`. Raise UserError if it is missing, damaged or of a newer format."""
        with self._reading(self._summary):
            content = json.loads(self._summary.read_bytes())
            if isinstance(content, dict) and content.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
                raise UserError(f"{self.path}: the run has format {content['format_version']}; upgrade dualvcr")
            return Summary.model_validate(content)

    def records(self) -> list[StepRecord]:
        """Read `predictions.jsonl`. Raise UserError if it is missing, damaged or incomplete."""
        with self._reading(self._predictions), self._predictions.open(encoding="utf-8-sig") as file:
            records = [_RECORD.validate_json(line) for line in file if line.strip()]
        if len(records) != (steps := self.summary().metrics["steps"]):
            raise UserError(f"{self._predictions} has {len(records):,} of the run's {steps:,} steps; copy it again")
        return records

    def _journal_lines(self) -> Iterator[Iterator[bytes]]:
        for path in self._journals.glob("*.jsonl"):
            with path.open("rb") as file:
                yield file

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UserError(f"{self.path}: cannot be written ({error.strerror})") from error

    @contextmanager
    def _reading(self, file: Path) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            raise UserError(f"{file} is damaged ({first_problem(error)}); run the replay again") from error
        except (OSError, ValueError, RecursionError) as error:
            raise UserError(f"{self.path} has no readable {file.name}; name a finished `replay --out`") from error
