"""Harbor's Agent Trajectory Interchange Format, one trajectory a line.

The user's step holds the task and the first page. Each action is an agent's step with one tool call, whose result is
the page that followed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from dualvcr_replay.episode.cases import Case, History, case
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.episode.operations import DONE, DRAG, OPERATIONS, Operation
from dualvcr_replay.episode.prompting import arguments
from dualvcr_replay.formats.episodes import described
from dualvcr_replay.formats.json_stream import write_line
from dualvcr_replay.formats.observations import action_by_id, page_in_words, save_picture
from dualvcr_replay.formats.table import Columns, Observation, Written

SCHEMA_VERSION = "ATIF-v1.6"
"""The first with images."""


_LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_POINT = {"type": "array", "items": {"type": "number"}, "description": "x and y, in CSS pixels of the whole page"}


def write(episodes: Iterable[Episode], path: Path, observation: Observation) -> Written:
    """Write one trajectory for each episode, with its screenshots in a folder beside it, and return the counts."""
    written = Written()
    agent = {
        "name": "dualvcr",
        "version": version("dualvcr"),
        "tool_definitions": list(map(_tool, OPERATIONS.values())),
    }
    with path.open("wb") as file:
        for episode in episodes:
            written.episodes += 1
            extra = {**episode.details, "task": episode.task, "labelled_by": episode.labelled_by}
            header = {"schema_version": SCHEMA_VERSION, "session_id": episode.id, "agent": agent, "extra": extra}
            write_line(file, header, "steps", _steps(episode, path, observation, written))
    return written


def columns(_observation: Observation | None) -> Columns:
    """Return the columns of a data set's Parquet table for this format."""
    return {
        **dict.fromkeys(("schema_version", "session_id", "agent", "extra", "labelled_by"), str),
        "steps": [
            {
                "step_id": int,
                **dict.fromkeys(("timestamp", "source", "message", "tool_calls", "observation", "extra"), str),
            }
        ],
        "screenshots": [bytes],
    }


def row_of(record: dict[str, Any], path: Path) -> dict[str, Any]:
    """Convert a written trajectory to a row of that table, with the screenshot from before each action."""
    first, *actions = record["steps"]
    pages = [first["message"], *(step["observation"]["results"][0]["content"] for step in actions[:-1])]
    files = (next((part["source"]["path"] for part in page if "source" in part), None) for page in pages)
    pictures = [file and (path.parent / file).read_bytes() for file in files]
    return record | {"labelled_by": record["extra"]["labelled_by"], "screenshots": pictures}


def _steps(episode: Episode, path: Path, observation: Observation, written: Written) -> Iterator[dict[str, Any]]:
    def shown(replayed: Case | None) -> list[dict[str, Any]]:
        return _page_parts(replayed, path, observation, written) if replayed else []

    steps = (case(episode, step, History(), "all") for step in episode.steps)
    first = next(steps, None)
    yield {"step_id": 1, "source": "user", "message": [_text(episode.task), *shown(first)]}
    for number, (current, following) in enumerate(pairwise(chain([first], steps, [None])), start=2):
        if current:
            written.steps += 1
            yield _agent_step(number, current, shown(following))


def _agent_step(number: int, current: Case, next_page: list[dict[str, Any]]) -> dict[str, Any]:
    step, action = current.step, current.step.action
    aimed = replace(action_by_id(current) or action, point=action.point, drop_point=action.drop_point)
    call = {"tool_call_id": step.id, "function_name": action.op.lower(), "arguments": arguments(aimed)}
    record: dict[str, Any] = {
        "step_id": number,
        "source": "agent",
        "message": action.value if action.op == DONE else "",
        "tool_calls": [call],
        "extra": described(step),
    }
    if step.at is not None:
        record["timestamp"] = datetime.fromtimestamp(min(step.at / 1000, _LAST_SECOND), UTC).isoformat()
    if next_page:
        record["observation"] = {"results": [{"source_call_id": step.id, "content": next_page}]}
    return record


def _page_parts(current: Case, path: Path, observation: Observation, written: Written) -> list[dict[str, Any]]:
    sample, picture = current.sample, save_picture(current, path)
    written.without_picture += picture is None
    lines = [
        f"URL: {sample.page.url or 'unknown'}",
        page_in_words(current, observation),
        "" if sample.dialog is None else f"A dialog is open. It says: {sample.dialog}",
    ]
    image = [{"type": "image", "source": {"media_type": "image/jpeg", "path": picture.path}}] if picture else []
    return [_text("\n".join(filter(None, lines))), *image]


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _tool(operation: Operation) -> dict[str, Any]:
    """Describe an operation as a tool, in the schema of OpenAI's function calling, which ATIF uses."""
    properties: dict[str, Any] = {}
    if operation.element != "none":
        properties |= {"element": {"type": "string", "description": "The element's id"}, "point": _POINT}
    if operation.name == DRAG:
        properties |= {"destination": {"type": "string", "description": "Its id"}, "drop_point": _POINT}
    if operation.value:
        properties["value"] = {"type": "string", "description": operation.value}
    parameters = {"type": "object", "properties": properties}
    function = {"name": operation.name.lower(), "description": operation.meaning, "parameters": parameters}
    return {"type": "function", "function": function}
