"""Writing so that a reader, or the run after a kill, never finds half a file."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Give a place to write a file or a folder, which takes the place of `path` if the block succeeds.

    The draft has the same name as `path`, in a scratch folder beside it. That folder goes when the block ends.
    """
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".dualvcr-") as scratch:
        draft = Path(scratch, path.absolute().name)
        yield draft
        if draft.is_dir() and path.is_dir():  # The folder itself must stay, as a shell may be standing in it.
            for entry in draft.iterdir():
                entry.replace(path / entry.name)
        else:
            draft.replace(path)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a whole file in one step. Text is written as UTF-8."""
    with atomic_write(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
