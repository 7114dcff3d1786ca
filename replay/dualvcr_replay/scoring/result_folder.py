"""What the folders of `replay --out` and `evaluate --out` share: a lock, journals to resume from, and `run.json`."""

from __future__ import annotations

import json
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from dualvcr_replay.atomic import write_atomically
from dualvcr_replay.errors import UserError, first_problem


class ResultFolder:
    """Until its run is finished, a folder holds a journal for each process and try. Each begins with the run's plan."""

    COMMAND: ClassVar[str]
    FORMAT_VERSION: ClassVar[int]
    RECORDS_FILE: ClassVar[str]

    def __init__(self, path: Path) -> None:
        self.path, self.report = path, path / "report.html"
        self._summary, self._records = path / "run.json", path / self.RECORDS_FILE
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
                    raise UserError(f"{self.path} is in use by another run; wait for it, or choose another --out")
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

    def records_so_far(self) -> int:
        """Count the records in the journals of an unfinished run."""
        with suppress(FileNotFoundError):  # The run may finish meanwhile.
            return sum(max(sum(1 for _ in lines) - 1, 0) for lines in self._journal_lines())
        return 0

    @contextmanager
    def _journal(self, plan: BaseModel) -> Iterator[Callable[[bytes], None]]:
        """Yield a function that appends a line to a new journal, from which a killed run can resume."""

        def append(line: bytes) -> None:
            journal.write((b"" if journal.tell() else plan.model_dump_json().encode() + b"\n") + line + b"\n")

        with self._writing(), (self._journals / f"{uuid.uuid4()}.jsonl").open("wb", buffering=0) as journal:
            yield append

    def _finish(self, summary: BaseModel, lines: Iterable[bytes], report: str) -> None:
        """Write the run's files, and delete its journals. The summary comes last, so a folder with one is whole."""
        with self._writing():
            with self._records.open("wb") as file:
                file.writelines(line + b"\n" for line in lines)
            self.report.write_text(report, encoding="utf-8")
            write_atomically(self._summary, summary.model_dump_json(indent=2) + "\n")
            shutil.rmtree(self._journals, ignore_errors=True)  # Windows keeps a lock that is held.

    def _summary_json(self) -> Any:
        """Read `run.json`. Raise UserError if it is of a newer format."""
        content = json.loads(self._summary.read_bytes())
        if isinstance(content, dict) and content.get("format_version", self.FORMAT_VERSION) != self.FORMAT_VERSION:
            raise UserError(f"{self.path}: the run has format {content['format_version']}; upgrade dualvcr")
        return content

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
            raise UserError(f"{file} is damaged ({first_problem(error)}); run `{self.COMMAND}` again") from error
        except (OSError, ValueError, RecursionError) as error:
            raise UserError(
                f"{self.path} has no readable {file.name}; name a finished `{self.COMMAND} --out`"
            ) from error
