"""One conversation for each step, for supervised fine-tuning. The assistant's message is the action."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dualvcr_replay.episode import prompting
from dualvcr_replay.episode.cases import Case, cases
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.formats.json_stream import encoded
from dualvcr_replay.formats.observations import action_by_id, action_by_point, page_in_words, save_picture
from dualvcr_replay.formats.table import Columns, Observation, Written

_ORIGIN: Columns = dict.fromkeys(("episode", "step", "website", "labelled_by"), str)


def write(episodes: Iterable[Episode], path: Path, observation: Observation) -> Written:
    """Write one conversation for each step, and return the counts.

    A step is left out if its action cannot be told from what the model is shown.
    """
    written = Written()
    with path.open("wb") as file:
        for episode in episodes:
            steps_before = written.steps
            for case in cases(episode, "all"):
                shows_picture = observation == "screenshot"
                conversation = _with_picture(case, path) if shows_picture else _in_words(case, observation)
                if conversation is None:
                    written.left_out[case.label.op] += 1
                    continue
                origin = {"episode": episode.id, "step": case.step.id, "website": episode.website}
                file.write(encoded(origin | {"labelled_by": episode.labelled_by} | conversation) + b"\n")
                written.steps += 1
            written.episodes += written.steps > steps_before
    return written


def columns(observation: Observation | None) -> Columns:
    """Return the columns of a data set's Parquet table for this format."""
    if observation == "screenshot":
        return _ORIGIN | {"messages": [{"role": str, "content": [{"type": str, "text": str}]}], "images": [bytes]}
    return _ORIGIN | {"messages": [{"role": str, "content": str}]}


def row_of(record: dict[str, Any], path: Path) -> dict[str, Any]:
    """Convert a written conversation to a row of that table, with its images read from their files."""
    return record | {"images": [(path.parent / image).read_bytes() for image in record.get("images", ())]}


def _in_words(case: Case, observation: Observation) -> dict[str, Any] | None:
    if not (action := action_by_id(case)):
        return None
    turns = {
        "system": prompting.instructions(prompting.BY_ID),
        "user": prompting.question(case.sample, page_in_words(case, observation)),
        "assistant": prompting.format_action(action),
    }
    return {"messages": [{"role": role, "content": text} for role, text in turns.items()]}


def _with_picture(case: Case, path: Path) -> dict[str, Any] | None:
    """Build a conversation about the step's screenshot, or return None if that does not show the target.

    Not every vision model's template has a system turn, so the instructions stand in the user's.
    """
    if not (picture := save_picture(case, path)):
        return None
    if not (action := action_by_point(case, picture.area)):
        (path.parent / picture.path).unlink()
        return None
    asked = f"{prompting.instructions(prompting.by_point())}\n\n{prompting.question(case.sample)}"
    messages = [
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": asked}]},
        {"role": "assistant", "content": [{"type": "text", "text": prompting.format_action(action)}]},
    ]
    return {"messages": messages, "images": [picture.path]}
