"""The installed command, run in a process of its own."""

import json
import os
import pty
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.support.forking import run_forked

COMMAND = [sys.executable, "-m", "dualvcr"]


def run(*arguments):
    """Run a command in a process that has its imports behind it. `run_afresh` is for tests of the start itself."""
    return run_forked(list(map(str, arguments)), stdin=os.devnull)


def run_afresh(*arguments):
    """Run a command in a new interpreter, which takes seconds longer if it needs torch."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, check=False)


def run_in_terminal(*arguments, typed):
    """Run a command whose standard input is a terminal, on which the user has typed these bytes."""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, typed)
        return run_forked(list(map(str, arguments)), stdin=os.ttyname(terminal))
    finally:
        os.close(keyboard)
        os.close(terminal)


def output_of(*arguments):
    result = run(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def json_of(*arguments):
    return json.loads(output_of(*arguments, "--json"))


def scores_of(*arguments):
    return {key: value for key, value in json_of("replay", *arguments).items() if key != "latency_ms"}


def start(*arguments, until):
    """Start a command, and give it with its first line that contains `until`."""
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    return process, next(line.strip() for line in process.stdout if until in line)


@contextmanager
def running(*arguments, until):
    process, _ = start(*arguments, until=until)
    with process:
        try:
            yield process
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
