"""Reading and writing tasks in the format that a file's name asks for."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web import json_format, raw_dump
from dualvcr_replay.mind2web.schema import Step, Task
from dualvcr_replay.mind2web.sources import Shard, locate
from dualvcr_replay.sample.screenshot import Screenshot

Watch = Callable[[BinaryIO, str, int], BinaryIO]
"""Takes a file, its name and its size, and gives the file to read."""


@dataclass
class Written:
    tasks: int = 0
    steps: int = 0
    without_target: int = 0
    without_picture: int = 0


def read_tasks(
    sources: Sequence[str | Path], *, screenshots: Path | None = None, watch: Watch = lambda file, *_: file
) -> Iterator[Task]:
    """Stream the tasks of files, folders, globs, zip archives and Hub splits.

    `screenshots` is the folder of Mind2Web's raw dump. `watch` lets a progress bar follow the reading.
    """
    tasks = _read(locate(sources), watch)
    return raw_dump.with_screenshots(tasks, screenshots) if screenshots else tasks


def _read(shards: list[Shard], watch: Watch) -> Iterator[Task]:
    for shard in (shard for shard in shards if not _is_parquet(shard.path)):
        try:
            with shard.open() as (file, size):
                yield from json_format.read(watch(file, shard.name, size), json_format.screenshot_folder(shard.path))
        except UserError as error:
            raise UserError(f"{shard}: {error}") from error
        except OSError as error:
            raise UserError(f"{shard}: cannot be read ({error.strerror})") from error
    if tables := [shard.path for shard in shards if _is_parquet(shard.path)]:
        from dualvcr_replay.mind2web import parquet_format  # pyarrow is slow to import.

        yield from parquet_format.read(tables)


def write_tasks(tasks: Iterable[Task], path: Path) -> Written:
    """Write the tasks to `path`, which changes only once all of them are written."""
    written = Written()
    prepared = (_prepared(task, written) for task in tasks)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".dualvcr-") as scratch:
            draft, pictures = Path(scratch, "tasks"), Path(scratch, "pictures")
            with draft.open("wb") as file:
                if _is_parquet(path):
                    from dualvcr_replay.mind2web import parquet_format

                    parquet_format.write(prepared, file)
                else:
                    json_format.write(prepared, file, pictures)
            draft.replace(path)
            if not _is_parquet(path):
                json_format.replace_pictures(json_format.screenshot_folder(path), pictures)
    except OSError as error:
        raise UserError(f"{path}: cannot be written ({error.strerror})") from error
    return written


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _prepared(task: Task, written: Written) -> Task:
    """The task with page-aligned pictures, counted as it is written."""

    def prepare(step: Step) -> Step:
        picture = step.screenshot and step.screenshot.page_aligned()
        written.steps += 1
        written.without_target += not step.action["pos_candidates"]
        written.without_picture += not picture
        return replace(step, screenshot=Screenshot(partial(bytes, picture)) if picture else None)

    written.tasks += 1
    return replace(task, steps=map(prepare, task.steps))
