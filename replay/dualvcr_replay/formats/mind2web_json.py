"""Mind2Web JSON: a list of tasks. Its schema has no place for pictures, so they lie in a folder beside the file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.formats.json_stream import encoded
from dualvcr_replay.formats.mind2web.conversion import as_episode, exported_tasks
from dualvcr_replay.formats.mind2web.records import Task, TaskStep, parse_task
from dualvcr_replay.formats.sources import Shard
from dualvcr_replay.formats.table import FORMATS, Columns, Observation, Written
from dualvcr_replay.sample.screenshot import Screenshot

_PICTURES = str(FORMATS["json"].picture_folder)
_CANDIDATE: Columns = dict.fromkeys(("tag", "attributes", "backend_node_id"), str)


def episode_of(record: object, shard: Shard) -> Episode:
    """Convert a task's record to an episode, with the screenshots that lie beside its file."""
    task, pictures = parse_task(record), shard.beside(_PICTURES)
    if pictures.is_dir():
        task = replace(task, steps=[_with_picture(step, pictures / _file_name(task, step)) for step in task.steps])
    return as_episode(task)


def columns(_observation: Observation | None) -> Columns:
    """Return the columns of a data set's Parquet table for this format."""
    return {
        **dict.fromkeys(("annotation_id", "confirmed_task", "website", "domain", "subdomain", "labelled_by"), str),
        "action_reprs": [str],
        "actions": [
            {
                **dict.fromkeys(("action_uid", "raw_html", "cleaned_html"), str),
                "operation": dict.fromkeys(("op", "original_op", "value"), str),
                "pos_candidates": [_CANDIDATE | {"is_original_target": bool, "is_top_level_target": bool}],
                "neg_candidates": [_CANDIDATE],
            }
        ],
        "screenshots": [bytes],
    }


def row_of(record: dict[str, Any], path: Path) -> dict[str, Any]:
    """Convert a written task to a row of that table, with its screenshots read from their files."""
    episode = episode_of(record, Shard(path))
    pictures = [step.screenshot and step.screenshot.read() for step in episode.steps]
    return record | {"labelled_by": episode.labelled_by, "screenshots": pictures}


def write(episodes: Iterable[Episode], path: Path) -> Written:
    """Write the episodes as a list of Mind2Web tasks, with their screenshots beside it, and return the counts."""
    written = Written()
    with path.open("wb") as file:
        file.write(b"[")
        for number, task in enumerate(exported_tasks(episodes, written)):
            file.write(b",\n" if number else b"\n")
            _write_task(task, file, path.with_suffix(_PICTURES))
        file.write(b"\n]\n")
    return written


def _write_task(task: Task, file: BinaryIO, pictures: Path) -> None:
    """Write one step a line, so that no task has to fit in memory."""
    file.write(encoded(task.header()).removesuffix(b"}") + b', "actions": [')
    descriptions: list[str] = []
    for step in task.steps:
        file.write((b",\n" if descriptions else b"\n") + encoded(step.action))
        descriptions.append(step.description)
        if step.screenshot:
            pictures.mkdir(exist_ok=True)
            (pictures / _file_name(task, step)).write_bytes(step.screenshot.read())
    file.write(b'\n], "action_reprs": ' + encoded(descriptions) + b"}")


def _file_name(task: Task, step: TaskStep) -> str:
    return quote(task.key_of(step), safe="") + ".jpg"


def _with_picture(step: TaskStep, path: Traversable) -> TaskStep:
    return replace(step, screenshot=Screenshot(path.read_bytes)) if path.is_file() else step
