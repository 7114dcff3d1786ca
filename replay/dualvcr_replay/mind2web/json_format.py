"""Mind2Web JSON. The schema has no place for pictures, so they lie in a folder beside the file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.json_stream import read_records
from dualvcr_replay.mind2web.schema import Step, Task, parse_task
from dualvcr_replay.sample.screenshot import Screenshot


def screenshot_folder(path: Path) -> Path:
    return path.with_suffix(".screenshots")


def read(file: BinaryIO, pictures: Path) -> Iterator[Task]:
    for number, record in enumerate(read_records(file), start=1):
        try:
            task = parse_task(record)
        except UserError as error:
            raise UserError(f"task {number}: {error}") from error
        if pictures.is_dir():
            task = replace(task, steps=[_with_picture(step, pictures / _file_name(task, step)) for step in task.steps])
        yield task


def write(tasks: Iterable[Task], file: BinaryIO, pictures: Path) -> None:
    """One step a line, so that no task has to fit in memory."""
    file.write(b"[")
    for task_number, task in enumerate(tasks):
        file.write((b",\n" if task_number else b"\n") + _encode(task.header()).removesuffix(b"}") + b', "actions": [')
        descriptions: list[str] = []
        for step in task.steps:
            file.write((b",\n" if descriptions else b"\n") + _encode(step.action))
            descriptions.append(step.description)
            if step.screenshot:
                pictures.mkdir(exist_ok=True)
                (pictures / _file_name(task, step)).write_bytes(step.screenshot.read())
        file.write(b'\n], "action_reprs": ' + _encode(descriptions) + b"}")
    file.write(b"\n]\n")


def replace_pictures(folder: Path, new: Path) -> None:
    """Pictures of an earlier export must go, or they would outlive a deleted session."""
    for picture in folder.glob("*_*.jpg"):
        picture.unlink()
    for picture in new.glob("*"):
        folder.mkdir(exist_ok=True)
        picture.replace(folder / picture.name)


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


def _file_name(task: Task, step: Step) -> str:
    return quote(task.key_of(step), safe="") + ".jpg"


def _with_picture(step: Step, path: Path) -> Step:
    return replace(step, screenshot=Screenshot(path.read_bytes)) if path.is_file() else step
