"""The tasks that `evaluate` is given: stored episodes, files, or those of the practice site."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from dualvcr.cli.options import open_store
from dualvcr.cli.output import warn
from dualvcr_db.sessions.listing import EVERY_SESSION, Selection
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import read_episodes

_NO_ARCHIVE = "make one with `dualvcr rerun ID --archive`, or give --live to use the real site"


@dataclass(frozen=True)
class Tasks:
    read: Callable[[], Iterator[Episode]]
    ids: Sequence[str]
    websites: Sequence[str]
    left_out: Counter[str]

    def __iter__(self) -> Iterator[Episode]:
        wanted = set(self.ids)
        for episode in self.read():
            if episode.id in wanted:
                wanted.remove(episode.id)  # Two files may hold the same episode.
                yield episode


@contextmanager
def opened_tasks(
    names: Sequence[str], db: str | None, selection: Selection, *, is_practice: bool, is_live: bool
) -> Iterator[Tasks]:
    """Yield the tasks. Offline, one without an archive is left out, and is a mistake if it was named."""
    files = (
        [_practice_set()]
        if is_practice
        else [Path(name) for name in names if Path(name).suffix and Path(name).exists()]
    )
    ids = [name for name in names if Path(name) not in files]
    if files and selection != EVERY_SESSION:
        raise UserError(
            "the filters choose among stored sessions; `dualvcr import` the files first, or drop the filters"
        )
    with ExitStack() as stack:
        left_out = Counter[str]()
        if files:
            read: Callable[[], Iterator[Episode]] = partial(read_episodes, files)
        elif ids:
            read = partial(map, stack.enter_context(open_store(db, create=False)).episode, dict.fromkeys(ids))
        else:
            census = (store := stack.enter_context(open_store(db, create=False))).census(selection)
            read, left_out = partial(store.episodes, replace(selection, ids=census.revisions)), census.left_out
        found = {one.id: (one.website, bool(one.read_archive)) for one in read() if not ids or one.id in ids}
        if unknown := next((id_ for id_ in ids if id_ not in found), None):
            raise UserError(f"the files have no episode {unknown}; check the id")
        usable = {id_: website for id_, (website, has_archive) in found.items() if has_archive or is_live}
        if lacking := next((id_ for id_ in ids if id_ not in usable), None):
            raise UserError(f"{lacking} has no archive; {_NO_ARCHIVE}")
        if not usable:
            raise UserError(
                f"no episode has an archive; {_NO_ARCHIVE}" if found else "there is no finished episode; record one"
            )
        left_out += Counter({"unarchived episode": len(found) - len(usable)})
        yield Tasks(read, list(usable), sorted(set(usable.values()) - {""}), left_out)


def _practice_set() -> Path:
    from dualvcr.practice.episodes import practice_set

    return practice_set(lambda: warn("Recording the practice tasks with their archives. This is done only once."))
