"""Where the extension and the user's data are."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

EXTENSION_ID = "mgipldflampbaeemkibcnofgccahdimk"
"""Follows from the `key` in the extension's manifest."""

EXTENSION_ORIGIN = f"chrome-extension://{EXTENSION_ID}"


def extension_folder() -> Path:
    """Inside the package when installed from a wheel, and at the top of the repository in a checkout."""
    package = Path(__file__).parent
    bundled = package / "_extension"
    return bundled if bundled.is_dir() else package.parents[1] / "extension"


def data_folder() -> Path:
    return _private(user_data_path("dualvcr", appauthor=False))


def default_database() -> Path:
    return data_folder() / "dualvcr.db"


def cache_folder() -> Path:
    return _private(user_cache_path("dualvcr", appauthor=False))


def _private(folder: Path) -> Path:
    """Make the folder if it is missing, and let only its owner in."""
    with suppress(OSError):  # Whatever then writes there says what is wrong.
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.chmod(0o700)
    return folder
