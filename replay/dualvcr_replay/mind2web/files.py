"""Reading and writing tasks in the format that a file's name asks for."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web import json_format
from dualvcr_replay.mind2web.schema import Step, Task
from dualvcr_replay.sample.screenshot import Screenshot

Opener = Callable[[Path], AbstractContextManager[BinaryIO]]


@dataclass
class Written:
    tasks: int = 0
    steps: int = 0
    without_target: int = 0
    without_picture: int = 0


def read_tasks(paths: Sequence[Path], open_file: Opener = lambda path: path.open("rb")) -> Iterator[Task]:
    """Stream the tasks of these files. `open_file` lets a progress bar follow the reading."""
    for path in paths:
        if not path.exists() or path.is_dir():
            raise UserError(f"{path}: {'this is a folder; name the files in it' if path.exists() else 'no such file'}")
    for path in (path for path in paths if not _is_parquet(path)):
        try:
            with open_file(path) as file:
                yield from json_format.read(file, json_format.screenshot_folder(path))
        except UserError as error:
            raise UserError(f"{path}: {error}") from error
        except OSError as error:
            raise UserError(f"{path}: cannot be read ({error.strerror})") from error
    if shards := [path for path in paths if _is_parquet(path)]:
        from dualvcr_replay.mind2web import parquet_format  # pyarrow is slow to import.

        yield from parquet_format.read(shards)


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
