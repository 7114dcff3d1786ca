"""Writing so that a reader, or the run after a kill, never finds half a file."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".dualvcr-"
_LOCK = ".lock"
_SECONDS_TO_LOCK = 60


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder, which replaces `path` if the block succeeds.

    The draft has the same name as `path`, in a scratch folder beside it. That folder goes when the block ends.
    """
    with scratch_folder(path.parent) as scratch:
        draft = scratch / path.absolute().name
        yield draft
        if draft.is_dir() and path.is_dir():  # The folder itself must stay, as a shell may be standing in it.
            for entry in draft.iterdir():
                entry.replace(path / entry.name)
        else:
            draft.replace(path)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a whole file in one step. Text is written as UTF-8."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=_PREFIX) as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder, locked while it is in use.

    Those that a killed process has left there are removed first.
    """
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is locked, or another user's.
            _remove_if_abandoned(folder)
    with tempfile.TemporaryDirectory(dir=parent, prefix=_PREFIX) as scratch, FileLock(Path(scratch, _LOCK)):
        Path(scratch, "work").mkdir()
        yield Path(scratch, "work")


def _remove_if_abandoned(folder: Path) -> None:
    """Remove a scratch folder that nobody holds.

    A new one with no work in it is spared, as its owner may be about to lock it.
    """
    if (folder / "work").exists() or time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK:
        FileLock(folder / _LOCK, blocking=False).acquire().lock.release()
        shutil.rmtree(folder)
