"""Commands that the web app starts. Each runs in a process of its own, so that suggestions go on."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from typing import IO

from dualvcr_db.store import Store


def start_command(arguments: Sequence[str], store: Store, log: IO[bytes]) -> subprocess.Popen[bytes]:
    """Start a `dualvcr` command on this store, with its output going to `log`, and return its process."""
    url = store.url
    location = store.name if url.get_backend_name() == "sqlite" else url.render_as_string(hide_password=False)
    return subprocess.Popen(
        [sys.executable, "-m", "dualvcr", *arguments],
        # Any user of the machine can read a command line, and the database's URL may hold a password.
        env=os.environ | {"DUALVCR_DB": location},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
    )


def last_log_line(log: bytes) -> str:
    """Return the last line of a command's output, which holds its error if it failed."""
    return log.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("dualvcr: ")
