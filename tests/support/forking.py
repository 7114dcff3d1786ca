"""Commands that are forked from a server which has imported their modules, since imports take most of their time."""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

PRELOADED = [
    "dualvcr.browser.agent.loop",
    "dualvcr.cli.replaying",
    "dualvcr.cli.rerun_command",
    "dualvcr.models.assembly",
    "dualvcr.server.app",
    "dualvcr.training.reproduction",
    "dualvcr_db.store",
]
SECONDS = 600

_FIRST_ENVIRONMENT = dict(os.environ)


def run_forked(arguments, stdin):
    """Do what `subprocess.run` would with `python -m dualvcr`, in the current folder and environment."""
    _start_server()
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        process = multiprocessing.get_context("forkserver").Process(
            target=_main, args=(arguments, dict(os.environ), stdin, stdout, stderr)
        )
        process.start()
        try:
            process.join(SECONDS)
            if process.is_alive():
                raise subprocess.TimeoutExpired(arguments, SECONDS, stdout.read_bytes(), stderr.read_bytes())
        finally:
            process.kill()
            process.join()
        return subprocess.CompletedProcess(
            arguments, process.exitcode, stdout.read_text("utf-8"), stderr.read_text("utf-8")
        )


@cache
def _start_server():
    forkserver.set_forkserver_preload(PRELOADED)
    # Libraries read variables as they are imported, and those of the first test must not reach the later ones.
    with mock.patch.dict(os.environ, _FIRST_ENVIRONMENT):
        forkserver.ensure_running()


def _main(arguments, environment, stdin, stdout, stderr):
    gc.freeze()  # A collection would copy all the server's memory.
    multiprocessing.set_start_method(None, force=True)  # The command's own workers start in the platform's way.
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(stdin, os.O_RDONLY | os.O_NOCTTY), 0)
    os.dup2(os.open(stdout, os.O_WRONLY | os.O_CREAT), 1)
    os.dup2(os.open(stderr, os.O_WRONLY | os.O_CREAT), 2)
    sys.stdin, sys.argv = os.fdopen(0), ["dualvcr", *arguments]
    runpy.run_module("dualvcr", run_name="__main__")
