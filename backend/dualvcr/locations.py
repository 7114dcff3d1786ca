"""Where the extension and the user's data are."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

EXTENSION_ID = "mgipldflampbaeemkibcnofgccahdimk"
"""Follows from the `key` in the extension's manifest."""

EXTENSION_ORIGIN = f"chrome-extension://{EXTENSION_ID}"


def extension_folder() -> Path:
    """Return the extension's folder: inside the package if it came from a wheel, or else at the checkout's top."""
    package = Path(__file__).parent
    bundled = package / "_extension"
    return bundled if bundled.is_dir() else package.parents[1] / "extension"


def data_folder() -> Path:
    """Return the user's private data folder, and create it if it is missing."""
    return _private(user_data_path("dualvcr", appauthor=False))


def default_database() -> Path:
    """Return the path of the store that is used without `--db`."""
    return data_folder() / "dualvcr.db"


def cache_folder() -> Path:
    """Return the user's private cache folder, and create it if it is missing."""
    return _private(user_cache_path("dualvcr", appauthor=False))


def _private(folder: Path) -> Path:
    """Make the folder if it is missing, and let only its owner in."""
    with suppress(OSError):  # Whatever then writes there says what is wrong.
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.chmod(0o700)
    return folder
