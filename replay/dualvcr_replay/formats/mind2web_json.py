"""Mind2Web JSON: a list of tasks. Its schema has no place for pictures, so they lie in a folder beside the file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.json_stream import read_records
from dualvcr_replay.formats.mind2web.conversion import as_episode, exported_tasks
from dualvcr_replay.formats.mind2web.records import Task, TaskStep, parse_task
from dualvcr_replay.formats.sources import Shard
from dualvcr_replay.formats.table import FORMATS, Watch, Written
from dualvcr_replay.sample.screenshot import Screenshot


def read(shards: Sequence[Shard], watch: Watch) -> Iterator[Episode]:
    for shard in shards:
        try:
            with shard.open() as (file, size):
                yield from _episodes(watch(file, shard.name, size), _picture_folder(shard.path))
        except UserError as error:
            raise UserError(f"{shard}: {error}") from error
        except OSError as error:
            raise UserError(f"{shard}: cannot be read ({error.strerror})") from error


def write(episodes: Iterable[Episode], path: Path) -> Written:
    written = Written()
    with path.open("wb") as file:
        file.write(b"[")
        for number, task in enumerate(exported_tasks(episodes, written)):
            file.write(b",\n" if number else b"\n")
            _write_task(task, file, _picture_folder(path))
        file.write(b"\n]\n")
    return written


def _episodes(file: BinaryIO, pictures: Path) -> Iterator[Episode]:
    for number, record in enumerate(read_records(file), start=1):
        try:
            task = parse_task(record)
        except UserError as error:
            raise UserError(f"task {number}: {error}") from error
        if pictures.is_dir():
            task = replace(task, steps=[_with_picture(step, pictures / _file_name(task, step)) for step in task.steps])
        yield as_episode(task)


def _write_task(task: Task, file: BinaryIO, pictures: Path) -> None:
    """Write one step a line, so that no task has to fit in memory."""
    file.write(_encode(task.header()).removesuffix(b"}") + b', "actions": [')
    descriptions: list[str] = []
    for step in task.steps:
        file.write((b",\n" if descriptions else b"\n") + _encode(step.action))
        descriptions.append(step.description)
        if step.screenshot:
            pictures.mkdir(exist_ok=True)
            (pictures / _file_name(task, step)).write_bytes(step.screenshot.read())
    file.write(b'\n], "action_reprs": ' + _encode(descriptions) + b"}")


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


def _picture_folder(path: Path) -> Path:
    return path.with_suffix(str(FORMATS["json"].picture_folder))


def _file_name(task: Task, step: TaskStep) -> str:
    return quote(task.key_of(step), safe="") + ".jpg"


def _with_picture(step: TaskStep, path: Path) -> TaskStep:
    return replace(step, screenshot=Screenshot(path.read_bytes)) if path.is_file() else step
