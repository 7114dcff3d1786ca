"""The public functions for reading Mind2Web's tasks, scoring a model on them, and performing a stored workflow."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, get_args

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


def rerun(
    episode_id: str,
    inputs: Mapping[str, object] | None = None,
    *,
    db: str | Path | None = None,
    url: str | None = None,
    profile: str | Path | None = None,
    files: str | Path | None = None,
    downloads: str | Path | None = None,
    timeout: float = 10,
) -> dict[str, Any]:
    """Perform a stored episode's workflow in a headless browser, and return it as an episode of `rerun --json`.

    An input that is left out keeps the demonstration's value. A wrong name or type, or a missing secret or file, raises
    UserError before anything starts. A run that fails is returned, with `passed` false and its `reason`.
    """
    from dualvcr.browser.navigation import address_of
    from dualvcr.browser.rerun.batch import prepared, rerun_alone
    from dualvcr.browser.rerun.performing import Conditions
    from dualvcr.locations import default_database
    from dualvcr_db.store import Store
    from dualvcr_replay.workflow.arguments import bind_arguments
    from dualvcr_replay.workflow.compiling import compile_workflow
    from dualvcr_replay.workflow.plan import make_plan

    if not isinstance(inputs, Mapping | None):
        raise UserError(f"inputs is of type {type(inputs).__name__}; give a dict of values by their inputs' names")
    uploads = _path(files or os.environ.get("DUALVCR_FILES"))
    conditions = Conditions(seconds=timeout, files=uploads, downloads=_path(downloads))
    with Store(db or os.environ.get("DUALVCR_DB") or default_database(), create=False) as store:
        binding = bind_arguments(compile_workflow(store.episode(episode_id)), inputs or {})
        job = prepared(make_plan(binding), url and address_of(url), conditions)
        # Playwright's sync API refuses a thread that runs an event loop, as a notebook's does.
        with ThreadPoolExecutor(1) as thread:
            try:
                result = thread.submit(rerun_alone, job, conditions, _path(profile)).result()
            finally:
                conditions.interrupted.set()  # After Ctrl-C, it takes no further step.
    return dict(json.loads(json.dumps(result.as_json())))  # With lists in the place of tuples.


def _path(path: str | Path | None) -> Path | None:
    return Path(path) if path else None


def _episode_of(task: Task, actions: Actions) -> Episode:
    """Convert a task back to an episode.

    A caller may have changed the task's steps, so its source episode is used only where Mind2Web's view has too little.
    """
    return task.source if task.source and actions == "all" else as_episode(task)
