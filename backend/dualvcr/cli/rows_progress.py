"""`rerun --rows`: performing the rows that are left, and telling how all of them stand."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from dualvcr.cli.output import count, print_json, progress_bar, say, warn
from dualvcr.rows.journal import Journal
from dualvcr.rows.performing import RowResult, StoppedError
from dualvcr.rows.reading import InputRow
from dualvcr.rows.result_files import CSV_FILE, WORKBOOK_FILE, write_results
from dualvcr_replay.errors import UserError
from dualvcr_replay.workflow.describing import output_text

INTERRUPTED = 130

_WORK_PER_SAVE = 20
"""The CSV file is written after each row, unless it is so long that this would take a twentieth of the time."""


@dataclass
class RowsProgress:
    rows: Sequence[InputRow]
    journal: Journal
    out: Path
    as_json: bool
    _next_save: float = 0

    def follow(self, perform: Callable[[Sequence[InputRow]], Generator[RowResult, None, None]]) -> int:
        """Have the rows performed that are due, print how all of them stand, and return the exit status."""
        due, was_interrupted = list(filter(self.journal.is_due, self.rows)), False
        if len(due) < len(self.rows):
            warn(f"Resuming the run in {self.out}. Left to do: {len(due):,} of {count(len(self.rows), 'row')}.")
        self._save()
        try:
            if due:
                with closing(perform(due)) as results, progress_bar() as bar:
                    for number, ended in enumerate(bar.track(results, len(due), description="Rows"), start=1):
                        self._add(ended, f"{number}/{len(due)}")
        except KeyboardInterrupt:
            was_interrupted = True
        except StoppedError as error:
            warn(f"Stopped: {error}. The same command goes on with the rows that are left.")
        finally:
            write_results(self.out, self.rows, self.journal, with_workbook=True)
        has_passed = self._summarize()
        return INTERRUPTED if was_interrupted else int(not has_passed)

    def _add(self, ended: RowResult, position: str) -> None:
        row, status, result = ended
        said = result.reason or ", ".join(f"{name}: {output_text(value)}" for name, value in result.outputs.items())
        warn(f"{position} {status:<7} {row.location}: {result.task[:200]}" + (f"  ({said[:300]})" if said else ""))
        if time.monotonic() >= self._next_save:
            self._save()

    def _save(self) -> None:
        started = time.monotonic()
        with suppress(UserError):  # It may be open in Excel. The last attempt says so.
            write_results(self.out, self.rows, self.journal, with_workbook=False)
        self._next_save = time.monotonic() + _WORK_PER_SAVE * (time.monotonic() - started)

    def _summarize(self) -> bool:
        """Print the JSON value, or the counts and the rows to check. Return whether every row has passed."""
        counts, episodes = Counter[str](), []
        for row in self.rows:
            status, result = self.journal.entry(row)
            counts[status] += 1
            if self.as_json:
                episodes.append({**result, "row": row.location, "status": status})
            elif status == "unknown":
                say(f"Unknown, and not repeated; check it on the site: {row.location}, {result['task']}")
                say(f"  {result['reason']}")
        if self.as_json:
            print_json({"episodes": episodes, "counts": counts, "results": str(self.out / CSV_FILE)})
        else:
            others = "".join(f", {number:,} {status}" for status, number in counts.items() if status != "passed")
            say(f"{counts['passed']:,} of {count(len(self.rows), 'row')} passed{others}.")
            say(f"The results are {self.out / CSV_FILE} and {WORKBOOK_FILE} beside it.")
        return counts["passed"] == len(self.rows)
