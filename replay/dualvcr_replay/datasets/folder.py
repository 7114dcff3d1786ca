"""Writing a data set: a file for each split, and its card."""

from __future__ import annotations

import hashlib
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from dualvcr_replay.datasets.card import Card, Contents, Recipe
from dualvcr_replay.datasets.splits import Traits, leaks, split
from dualvcr_replay.errors import UserError
from dualvcr_replay.mind2web.examples import cases
from dualvcr_replay.mind2web.files import read_tasks, write_tasks
from dualvcr_replay.mind2web.schema import Step, Task
from dualvcr_replay.mind2web.sources import CARD_FILE
from dualvcr_replay.scoring.records import data_hash


def write_dataset(tasks: Callable[[], Iterable[Task]], recipe: Recipe, out: Path) -> Card:
    """`out` must be new or empty, and appears only when it is whole."""
    try:
        if out.exists() and any(out.iterdir()):
            raise UserError(f"{out} is not empty; choose another folder")
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".dualvcr-") as scratch:
            (draft := Path(scratch, "dataset")).mkdir()
            card = _write(tasks, recipe, draft)
            out.mkdir(exist_ok=True)
            for path in draft.iterdir():
                path.replace(out / path.name)
    except OSError as error:
        raise UserError(f"{out}: cannot be written ({error.strerror})") from error
    return card


def _write(tasks: Callable[[], Iterable[Task]], recipe: Recipe, folder: Path) -> Card:
    if not (traits := list(map(Traits.of, tasks()))):
        raise UserError("there is no task to write; check the filters")
    if twice := [id_ for id_, number in Counter(each.id for each in traits).items() if number > 1]:
        raise UserError(f"two tasks have the id {twice[0]}; name each file once")
    splits = {
        name: {each.id for each in members} for name, members in split(traits, recipe.test_share, recipe.seed).items()
    }
    assistance, files = Counter[bool | None](), {}

    def counted(steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            assistance[step.assisted] += 1
            yield step

    for name, ids in splits.items():
        if ids:
            path = folder / f"{name}{recipe.suffix}"
            write_tasks((replace(task, steps=counted(task.steps)) for task in tasks() if task.id in ids), path)
            files[name] = _Survey.of(path)
    for name, trait, task in leaks({name: survey.traits for name, survey in files.items()}):
        raise UserError(f"task {task.id} of {name} shares its {trait} with training: it changed meanwhile; try again")
    card = Card(
        recipe=recipe,
        content_hash=data_hash(f"{name} {digest}" for name, survey in files.items() for digest in survey.digests),
        splits={name: survey.contents for name, survey in files.items()},
        assisted_steps=assistance[True],
        left_out=sorted({each.id for each in traits}.difference(*splits.values())),
    )
    (folder / "README.md").write_text(card.markdown(), encoding="utf-8")
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return card


@dataclass
class _Survey:
    """What a written file turns out to hold."""

    contents: Contents = field(default_factory=Contents)
    traits: list[Traits] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    """Of its steps, its tasks' traits and its pictures."""

    @classmethod
    def of(cls, path: Path) -> _Survey:
        survey, steps = cls(), []
        contents = survey.contents
        for task in read_tasks([path]):
            survey.traits.append(Traits.of(task))
            contents.tasks += 1
            contents.websites[task.website or "unknown"] += 1
            contents.domains[task.domain or "unknown"] += 1
            for case in cases(task):
                steps.append(case.digest())
                contents.operations[case.label.op] += 1
                contents.without_target += not case.has_target
                if picture := case.step.screenshot:
                    contents.screenshots += 1
                    survey.digests.append(steps[-1] + hashlib.sha256(picture.read()).hexdigest())
        contents.steps, contents.content_hash = len(steps), data_hash(steps)
        survey.digests += [*steps, *map(repr, survey.traits)]
        return survey
