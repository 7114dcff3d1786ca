"""Multimodal-Mind2Web: Parquet, one row a step, with nested records encoded as JSON strings."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dualvcr_replay.episode.episode import LABELLED_BY, Episode
from dualvcr_replay.errors import UserError, first_line
from dualvcr_replay.formats.arrow import IMAGE, with_images
from dualvcr_replay.formats.mind2web.conversion import as_episode, exported_tasks
from dualvcr_replay.formats.mind2web.records import Task, TaskStep, parse_task
from dualvcr_replay.formats.sources import Shard
from dualvcr_replay.formats.table import Written
from dualvcr_replay.sample.screenshot import Screenshot

_DETAILS = ("website", "domain", "subdomain")
_STRINGS = pa.list_(pa.string())
_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("action_uid", "raw_html", "cleaned_html", "operation")),
        *((name, _STRINGS) for name in ("pos_candidates", "neg_candidates")),
        *((name, pa.string()) for name in (*_DETAILS, "annotation_id", "confirmed_task")),
        ("screenshot", IMAGE),
        ("action_reprs", _STRINGS),
        *((name, pa.string()) for name in ("target_action_index", "target_action_reprs")),
    ]
)
_REQUIRED = set(_SCHEMA.names) - {*_DETAILS, "raw_html", "screenshot", "target_action_reprs"}
_MODEL_LABELLED = b"dualvcr.model_labelled"
"""The columns are Multimodal-Mind2Web's own, so the ids of tasks that a model labelled go into the file's metadata."""


@dataclass(frozen=True, order=True)
class _RowLocation:
    """Where a step's row is. Locations sort by the step's index in its task."""

    step: int
    shard: Shard
    group: int
    row: int


def read(shards: Sequence[Shard]) -> Iterator[Episode]:
    """Read the files as one table, because a task's rows may be in any order and in several shards."""
    locations_by_task: dict[str, list[_RowLocation]] = defaultdict(list)
    model_labelled = set[str]()
    opened = lru_cache(maxsize=2)(_opened)  # Its footer lists every row group, and is slow to parse.
    for shard in shards:
        for task_id, location in _index(shard, opened):
            locations_by_task[task_id].append(location)
        model_labelled.update(json.loads((opened(shard).metadata.metadata or {}).get(_MODEL_LABELLED, "[]")))

    @lru_cache(maxsize=2)
    def row_group(shard: Shard, group: int) -> pa.Table:
        return opened(shard).read_row_group(group)

    for task_id, locations in locations_by_task.items():
        try:
            rows = [row_group(at.shard, at.group).slice(at.row, 1).to_pylist()[0] for at in sorted(locations)]
            yield as_episode(_task(rows)).relabelled_by("model" if task_id in model_labelled else "person")
        except (UserError, pa.ArrowException, OSError, ValueError, TypeError, RecursionError) as error:
            raise UserError(f"{locations[0].shard}: task {task_id}: {first_line(error)}") from error


def write(episodes: Iterable[Episode], path: Path) -> Written:
    """Write one row for each step that Mind2Web can hold, and return the counts."""
    written, model_labelled = Written(), []
    with path.open("wb") as file, pq.ParquetWriter(file, with_images(_SCHEMA), compression="zstd") as writer:
        for task in exported_tasks(episodes, written):
            steps = list(task.steps)
            rows = [_row(task, steps, index) for index in range(len(steps))]
            if rows:
                writer.write_table(pa.Table.from_pylist(rows, _SCHEMA))
            if task.details.get(LABELLED_BY) == "model":
                model_labelled.append(task.id)
        if model_labelled:
            writer.add_key_value_metadata({_MODEL_LABELLED: json.dumps(model_labelled)})
    return written


def _index(shard: Shard, opened: Callable[[Shard], pq.ParquetFile]) -> Iterator[tuple[str, _RowLocation]]:
    try:
        file = opened(shard)
        if missing := _REQUIRED - set(file.schema_arrow.names):
            raise UserError(f"{shard}: not Multimodal-Mind2Web data (no column {min(missing)})")
        for group in range(file.num_row_groups):
            keys = file.read_row_group(group, columns=["annotation_id", "target_action_index"])
            for row, key in enumerate(keys.to_pylist()):
                yield key["annotation_id"], _RowLocation(int(key["target_action_index"]), shard, group, row)
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        raise UserError(f"{shard}: not a readable Parquet file ({first_line(error)})") from error


def _opened(shard: Shard) -> pq.ParquetFile:
    """Open a shard. A zip archive's member is read into memory, since Parquet needs to seek."""
    if not shard.member:
        return pq.ParquetFile(shard.path)
    with shard.open() as (file, _):
        return pq.ParquetFile(pa.BufferReader(file.read()))


def _task(rows: list[dict[str, Any]]) -> Task:
    descriptions = rows[0]["action_reprs"]
    indices = [int(row["target_action_index"]) for row in rows]
    if len(set(indices)) < len(indices) or not 0 <= indices[0] <= indices[-1] < len(descriptions):
        raise UserError(f"its steps are numbered {indices}, but it has {len(descriptions)} action_reprs")
    header = {
        key: rows[0][key] for key in (*_DETAILS, "annotation_id", "confirmed_task") if rows[0].get(key) is not None
    }
    task = parse_task(
        header | {"action_reprs": [descriptions[index] for index in indices], "actions": list(map(_action, rows))}
    )
    gaps = zip([-1, *indices], [*indices, len(descriptions)], strict=True)
    absent = [tuple(descriptions[previous + 1 : index]) for previous, index in gaps]
    steps = [
        replace(step, screenshot=_screenshot(row), absent_before=before)
        for step, row, before in zip(task.steps, rows, absent, strict=False)
    ]
    steps[-1] = replace(steps[-1], absent_after=absent[-1])
    return replace(task, steps=steps)


def _action(row: dict[str, Any]) -> dict[str, Any]:
    return {
        "action_uid": row["action_uid"],
        "raw_html": row.get("raw_html") or "",
        "cleaned_html": row["cleaned_html"],
        "operation": json.loads(row["operation"]),
        "pos_candidates": list(map(json.loads, row["pos_candidates"])),
        "neg_candidates": list(map(json.loads, row["neg_candidates"])),
    }


def _screenshot(row: dict[str, Any]) -> Screenshot | None:
    image = row.get("screenshot")
    data = image.get("bytes") if isinstance(image, dict) else image
    return Screenshot(partial(bytes, data)) if data else None


def _row(task: Task, steps: list[TaskStep], position: int) -> dict[str, Any]:
    step, encode = steps[position], partial(json.dumps, ensure_ascii=False)
    return {
        **task.header(),
        **step.action,
        "operation": encode(step.action["operation"]),
        "pos_candidates": list(map(encode, step.action["pos_candidates"])),
        "neg_candidates": list(map(encode, step.action["neg_candidates"])),
        "screenshot": step.screenshot and {"bytes": step.screenshot.read(), "path": None},
        "action_reprs": [text for task_step in steps for text in task_step.descriptions()],
        "target_action_index": str(
            sum(len(earlier.descriptions()) for earlier in steps[:position]) + len(step.absent_before)
        ),
        "target_action_reprs": step.description,
    }
