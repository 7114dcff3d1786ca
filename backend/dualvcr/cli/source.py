"""The episodes that a command is given: files, or else stored sessions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from rich.progress import Progress

from dualvcr.cli.options import open_store
from dualvcr.cli.output import with_read_progress
from dualvcr_db.sessions.listing import EVERY_SESSION, Selection
from dualvcr_db.store import Store
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.sample.model import Actions
from dualvcr_replay.text.formatting import listed_counts


@dataclass(frozen=True)
class Source:
    """Files or stored sessions, whose episodes can be read more than once."""

    files: Sequence[Path]
    screenshots: Path | None
    store: Store | None
    selection: Selection
    left_out: Counter[str] = field(default_factory=Counter)
    """The stored sessions that meet the filters and do not count, by the reason."""

    @classmethod
    def of_store(cls, store: Store, selection: Selection) -> Source:
        """Make a source of the sessions that count now, so that every pass reads the same ones."""
        census = store.census(selection)
        return cls((), None, store, replace(selection, ids=census.revisions), census.left_out)

    def __str__(self) -> str:
        return self.selection.words() if self.store else ", ".join(map(str, self.files))

    def episodes(self, bar: Progress | None = None) -> Iterator[Episode]:
        """Stream the episodes. With a `bar`, show how much of each file has been read."""
        if self.store:
            return self.store.episodes(self.selection)
        read = partial(read_episodes, self.files, screenshots=self.screenshots)
        return read(watch=partial(with_read_progress, bar)) if bar else read()

    def count_steps(self, actions: Actions = "mind2web") -> int | None:
        """Count the steps that a replay would score. Return None for files, which would have to be read for it."""
        return self.store.count_steps(self.selection, actions) if self.store else None


@contextmanager
def opened_source(
    files: Sequence[Path] | None, screenshots: Path | None, db: str | None, selection: Selection
) -> Iterator[Source]:
    """Yield the files as a source, or else the selected sessions.

    Input with no step is refused here, before any wait for a model.
    """
    if files and selection != EVERY_SESSION:
        raise UserError(
            "the filters choose among stored sessions; `dualvcr import` the files first, or drop the filters"
        )
    if files:
        yield _with_steps(Source(files, screenshots, None, selection))
        return
    with open_store(db, create=False) as store:
        yield _with_steps(Source.of_store(store, selection))


def _with_steps(source: Source) -> Source:
    if not any(True for episode in source.episodes() for _ in episode.steps):
        where = f"{source.store.name} ({source})" if source.store else source
        apart = f" apart from {listed_counts(source.left_out)}" if source.left_out else ""
        raise UserError(f"{where}: there are no steps{apart}; finish or import a recording, or check the filters")
    return source
