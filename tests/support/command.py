"""The installed command, run as a user runs it."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager

COMMAND = [sys.executable, "-m", "dualvcr"]


def run(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, check=False)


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
