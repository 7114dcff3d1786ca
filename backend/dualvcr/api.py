"""The public functions that give and take Mind2Web's tasks. The rest of the product works on episodes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.formats.mind2web.conversion import as_episode, as_task
from dualvcr_replay.formats.mind2web.records import Task
from dualvcr_replay.formats.table import Watch
from dualvcr_replay.sample.model import Actions, Model
from dualvcr_replay.scoring import runner
from dualvcr_replay.scoring.metrics import Report


def read_tasks(
    sources: Sequence[str | Path], *, screenshots: Path | None = None, watch: Watch = lambda file, *_: file
) -> Iterator[Task]:
    """Stream the tasks of files, folders, globs, zip archives and Hub splits, as Mind2Web writes them.

    `screenshots` is the folder of Mind2Web's raw dump. `watch` lets a progress bar follow the reading.
    """
    return map(as_task, read_episodes(sources, screenshots=screenshots, watch=watch))


def replay(model: Model, tasks: Iterable[Task | Episode], *, top_k: int = 50, actions: Actions = "mind2web") -> Report:
    """Score the model on every step, giving it the true earlier actions each time.

    With `actions="all"`, that includes the steps which Mind2Web has no operation for.
    """
    if actions not in get_args(Actions):
        raise UserError(f"actions is {actions!r}; give {' or '.join(get_args(Actions))}")
    episodes = (_episode_of(task, actions) if isinstance(task, Task) else task for task in tasks)
    return runner.replay(model, episodes, top_k=top_k, actions=actions)


def _episode_of(task: Task, actions: Actions) -> Episode:
    """Convert a task back to an episode.

    A caller may have changed the task's steps, so its source episode is used only where Mind2Web's view has too little.
    """
    return task.source if task.source and actions == "all" else as_episode(task)
