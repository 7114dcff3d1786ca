"""Writing a data set: a file for each split, and its card."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from dualvcr_replay.atomic import atomic_write
from dualvcr_replay.datasets.card import Card, Contents, Recipe
from dualvcr_replay.datasets.splits import SplitKeys, leaks, split
from dualvcr_replay.episode.cases import cases
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.arrow import write_table
from dualvcr_replay.formats.files import read_episodes, write_episodes
from dualvcr_replay.formats.json_stream import read_records
from dualvcr_replay.formats.sources import CARD_FILE
from dualvcr_replay.sample.model import Actions
from dualvcr_replay.scoring.records import data_hash
from dualvcr_replay.scoring.runner import noting_tasks


def write_dataset(
    episodes: Callable[[], Iterable[Episode]], recipe: Recipe, out: Path, left_out: Mapping[str, int] | None = None
) -> Card:
    """Split the episodes into files in `out`, which must be new or empty, and appears only when it is whole.

    `left_out` counts the sessions that are not among the episodes, for the card.
    """
    try:
        if out.exists() and any(out.iterdir()):
            raise UserError(f"{out} is not empty; choose another folder")
        out.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(out) as draft:
            draft.mkdir()
            card = _write(episodes, recipe, draft, left_out or {})
    except OSError as error:
        raise UserError(f"{out}: cannot be written ({error.strerror})") from error
    return card


def planned_splits(episodes: Iterable[Episode], recipe: Recipe) -> dict[str, set[str]]:
    """Return the episode ids of each split that gets any. A task with no step that the format can hold is in none."""
    keys = [
        SplitKeys.of(episode) for episode in episodes if recipe.file_format.has_all_actions or _fits_mind2web(episode)
    ]
    if not keys:
        raise UserError("there is no task to write; check the filters")
    if twice := [id_ for id_, number in Counter(task.id for task in keys).items() if number > 1]:
        raise UserError(f"two tasks have the id {twice[0]}; name each file once")
    splits = split(keys, recipe.test_share, recipe.seed)
    return {name: {task.id for task in members} for name, members in splits.items() if members}


def _write(
    episodes: Callable[[], Iterable[Episode]], recipe: Recipe, folder: Path, left_out: Mapping[str, int]
) -> Card:
    file_format, tasks = recipe.file_format, dict[str, str]()
    splits = planned_splits(noting_tasks(episodes(), tasks), recipe)
    assistance, operations, files = Counter[bool | None](), Counter[str](), {}

    def counted(steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            assistance[step.assisted] += file_format.has_all_actions or step.is_in_mind2web
            operations[step.action.op] += 1
            yield step

    def members(ids: set[str]) -> Iterator[Episode]:
        return (episode for episode in episodes() if episode.id in ids)

    for name, ids in splits.items():
        to_write = (replace(episode, steps=counted(episode.steps)) for episode in members(ids))
        files[name] = _write_split(name, to_write, members(ids), recipe, folder)
    for name, key, task in leaks({name: survey.keys for name, survey in files.items()}):
        raise UserError(f"task {task.id} of {name} shares its {key} with training: it changed meanwhile; try again")
    card = Card(
        recipe=recipe,
        content_hash=data_hash(f"{name} {digest}" for name, survey in files.items() for digest in survey.digests),
        splits={name: survey.contents for name, survey in files.items()},
        assisted_steps=assistance[True],
        left_out_sessions=dict(left_out),
        left_out_tasks=len(tasks) - sum(survey.contents.tasks for survey in files.values()),
        left_out_steps=operations.total() - sum(survey.contents.steps for survey in files.values()),
    )
    (folder / "README.md").write_text(card.markdown(), encoding="utf-8")
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return card


def _write_split(
    name: str, episodes: Iterable[Episode], again: Iterable[Episode], recipe: Recipe, folder: Path
) -> _Survey:
    """Write a split and survey its file. If the format cannot be read back, the same episodes are surveyed `again`."""
    file_format, path = recipe.file_format, folder / f"{name}{recipe.suffix}"
    written = write_episodes(episodes, path, recipe.format, recipe.observation)
    if not written.episodes:
        raise UserError(f"no step of {name} can be written in the format {recipe.format}; choose another")
    if path != (table := folder / recipe.table_of(name)):
        _copy_into_table(path, recipe, table)

    actions: Actions = "all" if file_format.has_all_actions else "mind2web"
    if file_format.is_read:
        return _Survey.of(read_episodes([path]), actions)
    survey = _Survey.of(again, actions)
    survey.contents.steps -= written.left_out.total()
    survey.contents.operations -= written.left_out
    return survey


def _fits_mind2web(episode: Episode) -> bool:
    """Return whether a task belongs in a data set of Mind2Web's format.

    One that has steps, but none that the format can hold, would only take up room in a split.
    """
    has_steps = False
    for step in episode.steps:
        if step.is_in_mind2web:
            return True
        has_steps = True
    return not has_steps


def _copy_into_table(path: Path, recipe: Recipe, table: Path) -> None:
    """Copy a JSON split into a Parquet table with its screenshots.

    `datasets` finds the pictures that a JSON file names only if it is run in that file's folder.
    """
    code = recipe.file_format.code
    table.parent.mkdir(exist_ok=True)
    with path.open("rb") as file:
        write_table(
            (code.row_of(record, path) for record in read_records(file)), code.columns(recipe.observation), table
        )


@dataclass
class _Survey:
    """What a written file turns out to hold."""

    contents: Contents = field(default_factory=Contents)
    keys: list[SplitKeys] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    """The hashes of its steps, its tasks' keys and its screenshots."""

    @classmethod
    def of(cls, episodes: Iterable[Episode], actions: Actions) -> _Survey:
        survey, steps = cls(), []
        contents = survey.contents
        for episode in episodes:
            survey.keys.append(SplitKeys.of(episode))
            survey.digests.append(_hashed_as(episode))
            contents.tasks += 1
            contents.websites[episode.website or "unknown"] += 1
            contents.domains[episode.domain or "unknown"] += 1
            contents.labelled_by[episode.labelled_by] += 1
            for case in cases(episode, actions):
                steps.append(case.digest())
                contents.operations[case.label.op] += 1
                contents.without_target += not case.has_target
                if picture := case.step.screenshot:
                    contents.screenshots += 1
                    survey.digests.append(steps[-1] + hashlib.sha256(picture.read()).hexdigest())
        contents.steps, contents.content_hash = len(steps), data_hash(steps)
        survey.digests += steps
        return survey


def _hashed_as(episode: Episode) -> str:
    """Return the text that stands for a task in the content hash. Published hashes depend on its exact form."""
    keys, website = SplitKeys.of(episode), episode.website.strip().casefold().removeprefix("www.")
    return f"Traits(id={keys.id!r}, wording={keys.wording!r}, website={website!r}, domain={keys.domain!r})"
