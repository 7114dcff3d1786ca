"""Where demonstrations come from: files, which are read once, and stores, which may change at any time."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from dualvcr.models.memory.demonstrations import Demonstration
from dualvcr_replay.episode.capture import BrowserCapture, MissingCapture
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.outline import Outline, outline_of
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.captures import CAPTURES

if TYPE_CHECKING:
    from dualvcr_db.sessions.outlines import Revision
    from dualvcr_db.store import Store

_STORE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


class Source(Protocol):
    name: str

    def demonstrations(self) -> Sequence[Demonstration]:
        """As they are now, oldest first. It is the same object for as long as nothing has changed."""
        ...


def open_source(location: str | Path) -> Source:
    """A store by its file or URL, or else whatever `replay` reads."""
    if "://" in str(location) or Path(location).suffix.lower() in _STORE_SUFFIXES:
        from dualvcr_db.store import Store

        try:
            return StoredDemonstrations(Store(location, create=False))
        except UserError as error:
            raise UserError(str(error).replace("--db", "--memory")) from error
    from dualvcr_replay.formats.files import read_episodes

    return GivenDemonstrations(str(location), read_episodes([location]))


class GivenDemonstrations:
    """Episodes that do not change, apart from generated ones, which repeat others. Pages are kept compressed."""

    def __init__(self, name: str, episodes: Iterable[Episode]) -> None:
        self.name = name
        self._demonstrations = [_packed(episode) for episode in episodes if not episode.is_generated]

    def demonstrations(self) -> Sequence[Demonstration]:
        return self._demonstrations


class StoredDemonstrations:
    """The sessions of a store that count. Each call asks the database, so that a change counts at once."""

    def __init__(self, store: Store) -> None:
        self.name, self._store, self._outlines = store.name, store, store.outlines
        self._known: dict[tuple[str, Revision], Demonstration] = {}
        self._current: list[Demonstration] = []
        self._checksum: object = None
        self._reading = threading.Lock()

    def demonstrations(self) -> Sequence[Demonstration]:
        with self._reading:
            if (checksum := self._outlines.checksum()) != self._checksum:
                self._read_changes()
                self._checksum = checksum
            return self._current

    def _read_changes(self) -> None:
        revisions, known = self._outlines.revisions(), self._known
        for outline in self._outlines.read(
            [id_ for id_, revision in revisions.items() if (id_, revision) not in known]
        ):
            known[outline.id, revisions[outline.id]] = Demonstration(
                outline, partial(self._step, outline), partial(self._episode, outline)
            )
        self._known = {key: known[key] for key in revisions.items() if key in known}
        self._current = list(self._known.values())

    def _step(self, outline: Outline, index: int) -> Step | None:
        return self._outlines.step(outline.id, outline.steps[index].id)

    def _episode(self, outline: Outline) -> Episode | None:
        last = self._step(outline, -1)
        return (
            self._store.episode(outline.id)
            if last and isinstance(last.capture, BrowserCapture | MissingCapture)
            else None
        )


def _packed(episode: Episode) -> Demonstration:
    steps = list(episode.steps)
    pages = [(step.capture.FORMAT, zlib.compress(step.capture.to_json().encode(), 1)) for step in steps]
    labels = [replace(step, capture=MissingCapture(), screenshot=None) for step in steps]

    def unpacked(index: int) -> Step:
        format_, content = pages[index]
        return replace(labels[index], capture=CAPTURES[format_].from_json(zlib.decompress(content)))

    bare = replace(episode, steps=(), read_archive=None)

    def whole() -> Episode | None:
        has_snapshots = any(format_ == BrowserCapture.FORMAT for format_, _ in pages)
        return replace(bare, steps=list(map(unpacked, range(len(pages))))) if has_snapshots else None

    return Demonstration(outline_of(replace(episode, steps=steps)), unpacked, whole)
