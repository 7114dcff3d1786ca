"""Find Chromium or install it, and failing that say how to."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

from dualvcr.browser.chromium import find_chromium
from dualvcr_replay.errors import UserError


def problem() -> str | None:
    with sync_playwright() as playwright:
        try:
            find_chromium(playwright)
        except UserError as error:
            return str(error)
    return None


def installers() -> list[list[list[str]]]:
    """The system's package comes first where we may install it, because it brings its own libraries."""
    from_playwright = [[sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]]
    from_apt = [["apt-get", "update", "-qq"], ["apt-get", "install", "-qq", "--no-install-recommends", "chromium"]]
    return [from_apt, from_playwright] if shutil.which("apt-get") and os.geteuid() == 0 else [from_playwright]


def main() -> None:
    for commands in [] if os.environ.get("DUALVCR_CHROMIUM") else installers():
        if not problem():
            return
        print("Installing Chromium.", flush=True)
        for command in commands:
            subprocess.run(command, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"}, check=False)
    sys.exit(problem())


if __name__ == "__main__":
    main()
