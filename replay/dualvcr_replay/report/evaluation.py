"""The report of an evaluation: each agent's path beside the person's."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.evaluation.results import Summary, TaskRecord
from dualvcr_replay.text.formatting import listed_counts

_MOST_PICTURED_TASKS = 100
_ORDER = (False, None, True)


class _Demonstration(NamedTuple):
    actions: list[str]
    picture: str | None


def evaluation_page(summary: Summary, records: Sequence[TaskRecord], episodes: Iterable[Episode]) -> str:
    """Render an evaluation as one self-contained HTML page, with the failures first."""
    ordered = sorted(records, key=lambda record: _ORDER.index(record.success))
    pictured = {record.id for record in ordered[:_MOST_PICTURED_TASKS]}
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("evaluation.html").render(
        run=summary,
        records=ordered,
        pictured=pictured,
        demonstrations={episode.id: _demonstration(episode, episode.id in pictured) for episode in episodes},
        left_out=listed_counts(summary.left_out),
    )


def _demonstration(episode: Episode, with_picture: bool) -> _Demonstration:
    steps = list(episode.steps)
    screenshot = steps[-1].screenshot if steps and with_picture else None
    return _Demonstration(
        [step.description for step in steps], base64.b64encode(screenshot.read()).decode() if screenshot else None
    )
