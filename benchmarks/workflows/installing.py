"""Installing each app into an environment of its own, outside the repository."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


class SetupError(Exception):
    """An app could not be installed, seeded or started."""


@dataclass(frozen=True)
class Packages:
    """These are the pinned packages of an app. The first is the app itself."""

    registry: Literal["pypi", "conda-forge"]
    pins: Sequence[str]

    def install(self, environment: Path) -> None:
        """Create the environment, unless it already holds these very packages."""
        marker, wanted = environment / "installed.txt", "\n".join(self.pins)
        if marker.exists() and marker.read_text(encoding="utf-8") == wanted:
            return
        shutil.rmtree(environment, ignore_errors=True)
        if self.registry == "pypi":
            uv = (sys.executable, "-m", "uv", "--quiet", "--no-config")
            run([*uv, "venv", "--python", sys.executable, environment])
            run([*uv, "pip", "install", "--python", environment / "bin" / "python", *self.pins])
        elif shutil.which("micromamba"):
            run(["micromamba", "create", "-qy", "-p", environment, "--override-channels", "-cconda-forge", *self.pins])
        else:
            raise SetupError(f"{self.pins[0]} comes from conda-forge; install micromamba, and put it on the path")
        marker.write_text(wanted, encoding="utf-8")


def run(command: Sequence[str | Path], *, folder: Path | None = None, variables: Mapping[str, str] = os.environ) -> str:
    """Run a command, and return its output. Raise SetupError with the end of that output if it fails."""
    result = subprocess.run(
        command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise SetupError(f"{' '.join(map(str, command))} failed:\n{(result.stdout + result.stderr)[-2000:]}")
    return result.stdout
