"""Driving dualvcr through its commands, and reading what it claims."""

from __future__ import annotations

import io
import json
import os
import re
import signal
import subprocess
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.workflows.flags import NoFlagError, flags_for
from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.tasks import Task
from dualvcr import cli

_SECONDS_FOR_A_STEP = 5
_SECONDS_FOR_A_SCRIPT = 90
_DETAIL_CHARACTERS = 1500


class Claim(NamedTuple):
    """This is what the product says of a run."""

    passed: bool
    reason: str = ""
    answer: str | None = None
    seconds: float | None = None
    details: object = None


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def as_json(self) -> Any:
        """Return the JSON value that was printed, or None."""
        try:
            return json.loads(self.stdout)
        except ValueError:
            return None

    def as_failure(self) -> Claim:
        return Claim(False, f"exit status {self.status}: {self.stderr.strip()[-_DETAIL_CHARACTERS:]}")


def command(*arguments: str) -> Output:
    """Run a command with no terminal. It runs in this process, which saves seconds of imports."""
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    status = 0
    with (
        patch.object(sys, "argv", ["dualvcr", *arguments]),
        patch.object(sys, "stdin", io.StringIO()),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            cli.main()
        except SystemExit as ending:
            status = ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        except Exception:
            traceback.print_exc()
            status = 1
    if status == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    return Output(status, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())


class Product:
    """The product works on one app's store of demonstrations."""

    def __init__(self, store: Path, scratch: Path, chromium: str) -> None:
        self._store, self._scratch, self._chromium = store, scratch, chromium

    def provide_password(self, episode_id: str) -> None:
        """Set the variables that an episode's masked values come from. Its script names them."""
        program = command("script", episode_id, f"--db={self._store}").stdout
        variables = {"DUALVCR_SECRET_PASSWORD", *re.findall(r"DUALVCR_SECRET_\w+", program)}
        os.environ.update(dict.fromkeys(variables, PASSWORD))

    def rerun(self, episode_id: str | None, text: str | None = None) -> Claim:
        """Rerun an episode, or whichever the product finds for the task."""
        chosen = [*([episode_id] if episode_id else []), *([f"--task={text}"] if text else [])]
        flags = (f"--db={self._store}", f"--timeout={_SECONDS_FOR_A_STEP}", "--headless", "--json")
        output = command("rerun", *chosen, *flags)
        if not (episodes := (output.as_json() or {}).get("episodes")):
            return output.as_failure()
        result = episodes[0]
        return Claim(result["passed"], result["reason"], result.get("answer"), result["seconds"], result)

    def run(self, url: str, text: str) -> Claim:
        """Let the lexical model do a task, with the demonstrations as its memory."""
        stores = (f"--memory={self._store}", f"--db={self._scratch / 'runs.db'}")
        output = command("run", url, f"--task={text}", *stores, "--model=lexical", "--headless", "--json")
        if not (result := output.as_json()):
            return output.as_failure()
        if result["stopped"] != "done":
            return Claim(False, f"{result['stopped']}: {result['detail']}", details=result)
        last_values = [step["value"] for step in result["steps"] if step["op"] == "DONE"]
        return Claim(True, answer=result.get("answer") or next(iter(last_values), None), details=result)

    def script(self, episode_id: str, task: Task) -> Claim:
        """Run an episode's script with the task's other values. Its answer is the last line that it prints."""
        workflow = command("workflow", episode_id, f"--db={self._store}", "--json")
        program = command("script", episode_id, f"--db={self._store}")
        if failed := [output for output in (workflow, program) if output.status]:
            return failed[0].as_failure()
        inputs = workflow.as_json()["inputs"]
        try:
            flags = flags_for(inputs, task.values, task.other_values)
        except NoFlagError as error:
            return Claim(False, str(error), details={"inputs": inputs})
        output = self._run_program(program.stdout, flags)
        last_line = output.stdout.strip().rpartition("\n")[2]
        claim = output.as_failure() if output.status else Claim(True, answer=last_line or None)
        return claim._replace(details={"flags": flags})

    def _run_program(self, source: str, flags: Sequence[str]) -> Output:
        path = self._scratch / "program.py"
        path.write_text(source, encoding="utf-8")
        with subprocess.Popen(
            [sys.executable, path, *flags],
            env=os.environ | {"DUALVCR_CHROMIUM": self._chromium},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=_SECONDS_FOR_A_SCRIPT)
            except subprocess.TimeoutExpired:
                process.kill()  # Playwright's driver then closes the browser.
                return Output(1, "", f"it had not ended after {_SECONDS_FOR_A_SCRIPT} s")
        return Output(process.returncode, stdout, stderr)
