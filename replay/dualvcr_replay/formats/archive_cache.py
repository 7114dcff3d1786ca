"""Keeping the records of encrypted archives. Python decrypts about a megabyte a second."""

from __future__ import annotations

import gzip
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.formats.json_stream import encoded


def cached_records(fingerprint: str, read: Callable[[], Iterable[object]]) -> Iterator[object]:
    """Yield the records that `read` gives, from a cache on disk.

    Only the first process that asks for a fingerprint calls `read`.
    """
    folder = user_cache_path("dualvcr", appauthor=False) / "archives"
    file = folder / f"{hashlib.sha256(fingerprint.encode()).hexdigest()[:32]}.jsonl.gz"
    with suppress(OSError):  # A cache that cannot be written only costs time.
        _keep(file, read)
    if not file.exists():
        yield from read()
        return
    with gzip.open(file) as lines:
        yield from map(json.loads, lines)


def _keep(file: Path, read: Callable[[], Iterable[object]]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            with atomic_write(file) as draft, gzip.open(draft, "wb", compresslevel=1) as lines:
                lines.writelines(encoded(record) + b"\n" for record in read())
