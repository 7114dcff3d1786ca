"""Asking the person at the terminal."""

from __future__ import annotations

import signal
import sys
from getpass import getpass

from dualvcr.browser.rerun.secrets import Secrets
from dualvcr.cli.output import warn
from dualvcr_replay.redaction.task_secrets import secrets_in
from dualvcr_replay.sample.model import MASK


def can_ask() -> bool:
    """Return whether standard input is a terminal."""
    return sys.stdin is not None and sys.stdin.isatty()


def ask(question: str) -> str:
    """Print a question on standard error, and return the answer in lower case.

    A signal ends the wait with an empty answer, and then reaches its usual handler, even one that only takes note.
    """
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    handlers = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        warn(question)
        return sys.stdin.readline().strip().lower()
    except KeyboardInterrupt:
        return ""
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)


def task_secrets(task: str) -> Secrets:
    """Return the source of masked values: the task's own secrets, then the environment, then a prompt in a terminal."""
    given = [secret for secret in secrets_in(task) if secret.value != MASK]
    return Secrets((lambda variable: getpass(f"{variable} is not set. Its value: ")) if can_ask() else None, given)
