"""Screenshots from Mind2Web's raw dump: `task/{annotation_id}/processed/screenshot.json`."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.json_stream import read_records
from dualvcr_replay.sample.screenshot import Screenshot


def with_screenshots(episodes: Iterable[Episode], dump: Path) -> Iterator[Episode]:
    """Give steps the dump's pictures. They are joined by `action_uid`, since the dump also has discarded steps."""
    folder = dump / "task" if (dump / "task").is_dir() else dump
    if not any(folder.glob("*/processed/screenshot.json")):
        raise UserError(f"{dump}: not Mind2Web's raw dump, as it has no task/*/processed/screenshot.json")
    for episode in episodes:
        pictures = _pictures(folder / Path(episode.id).name / "processed" / "screenshot.json")
        steps = [replace(step, screenshot=pictures.get(step.id, step.screenshot)) for step in episode.steps]
        yield replace(episode, steps=steps)


def _pictures(path: Path) -> dict[str, Screenshot]:
    """Read a task's screenshots by `action_uid`.

    Only `before` is read, as an entry's other fields give away the answer.
    """
    if not path.is_file():
        return {}
    try:
        with path.open("rb") as file:
            return {
                entry["action_uid"]: Screenshot(partial(bytes, base64.b64decode(encoded)))
                for entry in cast("Iterator[Any]", read_records(file))
                if (encoded := (entry["before"] or {}).get("screenshot"))
            }
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise UserError(f"{path}: each entry needs action_uid, and before.screenshot in base64") from error
