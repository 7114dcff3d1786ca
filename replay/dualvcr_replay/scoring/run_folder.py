"""The folder that `replay --out` writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from pydantic import TypeAdapter, ValidationError

from dualvcr_replay.errors import UserError
from dualvcr_replay.scoring.records import StepRecord
from dualvcr_replay.scoring.result_folder import ResultFolder
from dualvcr_replay.scoring.summary import FORMAT_VERSION, Plan, Summary

_RECORD = TypeAdapter(StepRecord)


class RunFolder(ResultFolder):
    """Reads and writes the folder of one replay."""

    COMMAND, FORMAT_VERSION, RECORDS_FILE = "replay", FORMAT_VERSION, "predictions.jsonl"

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
        """Yield the records, after appending each to a new journal."""
        with self._journal(plan) as append:
            for record in records:
                append(_RECORD.dump_json(record))
                yield record

    def finish(self, summary: Summary, records: Sequence[StepRecord], report: str) -> None:
        """Write the run's files, and delete its journals."""
        self._finish(summary, map(_RECORD.dump_json, records), report)

    def summary(self) -> Summary:
        """Read `run.json`. Raise UserError if it is missing, damaged or of a newer format."""
        with self._reading(self._summary):
            return Summary.model_validate(self._summary_json())

    def records(self) -> list[StepRecord]:
        """Read `predictions.jsonl`. Raise UserError if it is missing, damaged or incomplete."""
        with self._reading(self._records), self._records.open(encoding="utf-8-sig") as file:
            records = [_RECORD.validate_json(line) for line in file if line.strip()]
        if len(records) != (steps := self.summary().metrics["steps"]):
            raise UserError(f"{self._records} has {len(records):,} of the run's {steps:,} steps; copy it again")
        return records
