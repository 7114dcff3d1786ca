"""Mind2Web's human-labelled steps, on pages put together from what people used on the same site.

The labels come without their pages. Random negatives from other sites would teach only what each site is about.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import product
from pathlib import Path
from random import Random

from dualvcr_replay.dom.geometry import Box
from dualvcr_replay.dom.snapshot import Node
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.formats.files import read_episodes
from dualvcr_replay.formats.mind2web.conversion import as_task_step
from dualvcr_replay.formats.mind2web.records import OperationRecord
from dualvcr_replay.sample.cleaning import BOX
from dualvcr_replay.text.words import is_content, terms
from recipe.layout import Draft
from recipe.step_types import done_step_on
from recipe.steps import PageState, bare
from recipe.wording import DIRECT

_NEGATIVES = 36
_SIMILAR_ELEMENTS = 30
_HARD_AND_BARE_SHARE = 0.6
_DIRECT_SHARE = 0.2
_LISTS = ("combobox", "select", "listbox")
_FIELDS = ("textbox", "searchbox", "input")


@dataclass(frozen=True, eq=False)
class Use:
    """An element, and what someone did with it."""

    tag: str
    attributes: dict[str, str]
    action: PastAction
    operation: OperationRecord

    @property
    def key(self) -> str:
        """Return what identifies the element on its site: its name, or else its tag and id."""
        return self.action.name.strip().casefold() or f"{self.tag} {self.attributes.get('id')}"

    @property
    def box(self) -> Box:
        """Return the element's box, moved onto the page and made at least visible."""
        box = Box.parse(self.attributes.get(BOX, "")) or Box(0, 0, 0, 0)
        return Box(max(box.x, 0), max(box.y, 0), max(box.width, 2), max(box.height, 2))


@dataclass(frozen=True)
class LabelledTask:
    """A Mind2Web task without its pages. A step whose target was lost has None among its `uses`."""

    id: str
    instruction: str
    history: list[str]
    uses: list[Use | None]


def labels_by_site(folder: Path) -> dict[str, list[LabelledTask]]:
    """Read Mind2Web's tasks, and return them by site.

    Only the positives are read, so the full shards serve as well as ones without pages.
    """
    sites = defaultdict(list)
    for task in read_episodes([folder]):
        steps = list(task.steps)
        labelled = LabelledTask(task.id, task.task, [step.description for step in steps], list(map(_use, steps)))
        sites[task.details["website"]].append(labelled)
    return dict(sites)


def site_tasks(site: str, labels: Sequence[LabelledTask], *, for_training: bool) -> Iterator[Episode]:
    """Yield an episode for each step of a site's tasks, on a page drawn from the site's elements.

    For training, dropdowns get options, tasks get endings, and some steps come again as direct instructions. Options
    must include the answer, so a test of values is better off with none.
    """
    pool = [use for task in labels for use in task.uses if use]
    for task in labels:
        for index, use in enumerate(task.uses):
            if use is None:
                continue
            rng = Random(f"{task.id} {index}")
            step = _step(task, index, _some(pool, _NEGATIVES, task, rng), pool if for_training else (), rng)
            is_ended = index == len(task.uses) - 1 and for_training
            steps = [step, done_step_on(step)] if is_ended else [step]
            yield Episode(f"{task.id} {index}", task.instruction, {"website": site}, steps)
            name, value = use.action.name.strip(), use.operation["value"]
            if for_training and name and rng.random() < _DIRECT_SHARE * (2 if value else 1):
                words = rng.choice(DIRECT[use.operation["op"]]).format(name=" ".join(name.split()[:6]), value=value)
                yield Episode(f"{task.id} {index} direct", words, {"website": site}, [replace(step, absent_before=())])


def sparse_tasks(site: str, labels: Sequence[LabelledTask]) -> Iterator[Episode]:
    """Yield each step again, among a few other negatives and with no boxes, as where a data set lists only some."""
    pool = [use for task in labels for use in task.uses if use]
    for task in labels:
        for index, use in enumerate(task.uses):
            if use:
                rng = Random(f"{task.id} {index} sparse")
                step = _step(task, index, _some(pool, rng.randint(2, _NEGATIVES // 2), task, rng), pool, rng)
                yield Episode(f"{task.id} {index} sparse", task.instruction, {"website": site}, [bare(step, rng)])


def hard_tasks(site: str, labels: Mapping[str, Sequence[LabelledTask]], draws: int) -> Iterator[Episode]:
    """Yield each step of a site again among a handful of hard negatives, as a first-stage ranker would leave them.

    These are the site's most used elements, and those of any site that share most words with the task.
    """
    pool = [use for task in labels[site] for use in task.uses if use]
    everywhere = {use.key: use for tasks in labels.values() for task in tasks for use in task.uses if use}
    names = {use: set(filter(is_content, terms(use.action.name))) for use in everywhere.values()}
    for task in labels[site]:
        asked = set(terms(task.instruction))
        overlaps = {use: len(words & asked) ** 2 / len(words) for use, words in names.items() if words & asked}
        similar = nlargest(_SIMILAR_ELEMENTS, overlaps, key=overlaps.__getitem__)
        for index, draw in product(range(len(task.uses)), range(draws)):
            if task.uses[index]:
                rng = Random(f"{task.id} {index} hard {draw}")
                negatives = [*_some(pool, rng.randint(1, 4), task, rng), *_some(similar, rng.randint(1, 4), task, rng)]
                step = _step(task, index, negatives, pool, rng)
                step = bare(step, rng) if rng.random() < _HARD_AND_BARE_SHARE else step
                yield Episode(f"{task.id} {index} hard {draw}", task.instruction, {"website": site}, [step])


def _some(pool: Sequence[Use], count: int, task: LabelledTask, rng: Random) -> list[Use]:
    """Draw up to so many elements that the task itself never uses."""
    own = {use.key for use in task.uses if use}
    return [use for use in rng.sample(pool, min(len(pool), 2 * count)) if use.key not in own][:count]


def _use(step: Step) -> Use | None:
    record = as_task_step(step).action
    action, positives = step.description.action, record["pos_candidates"]
    if not action or not positives:
        return None
    attributes = {name: str(value) for name, value in json.loads(positives[0]["attributes"]).items()}
    return Use(positives[0]["tag"], attributes, action, record["operation"])


def _step(task: LabelledTask, index: int, negatives: Sequence[Use], options_from: Sequence[Use], rng: Random) -> Step:
    """Draw a page with the step's target, the negatives, and some of the task's other elements.

    Earlier elements often stay on the page. Of later ones, fields and buttons are likelier to be there yet.
    """
    target = task.uses[index]
    assert target is not None
    earlier = [use for use in task.uses[max(index - 5, 0) : index] if use and rng.random() < 0.6]
    later = [
        use
        for use in task.uses[index + 1 : index + 6]
        if use and rng.random() < (0.6 if use.tag in ("input", "select", "button") else 0.15)
    ]
    shown = {use.key: use for use in (*negatives, *later, *earlier, target)}.values()

    draft, nodes = Draft(), {}
    for use in sorted(shown, key=lambda use: (use.box.y, use.box.x)):
        nodes[use] = _add(draft, use, _options(use, options_from), is_done=use in earlier)
    step = PageState(draft.snapshot()).step(str(index), [nodes[target]], "")
    action = replace(step.action, op=target.action.op, value=target.operation["value"])
    return replace(step, action=action, wording=task.history[index], absent_before=tuple(task.history[:index]))


def _options(field: Use, pool: Sequence[Use]) -> list[str]:
    if field.tag not in ("select", "label"):
        return []
    return sorted({use.operation["value"] for use in (*pool, field) if use.key == field.key} - {""}) if pool else []


def _add(draft: Draft, use: Use, options: list[str], *, is_done: bool) -> int:
    """Add an element to the page, and return its node.

    The history gives the element's accessible name, which becomes its text unless an attribute has it.
    """
    attributes = {name.replace("_", "-"): value for name, value in use.attributes.items()}
    name, value, box = use.action.name.strip(), use.operation["value"] if is_done else "", use.box
    is_named = any(name.casefold() in attributes.get(key, "").casefold() for key in ("aria-label", "alt", "title"))
    if use.tag in ("select", "input", "textarea") and not is_named and name != attributes.get("placeholder"):
        attributes.setdefault("aria-label", name)
    if use.tag == "select":
        return draft.add_list(0, box, attributes, options, value)
    if use.tag in ("input", "textarea"):
        is_ticked = is_done and attributes.get("type") in ("checkbox", "radio")
        held = value or use.attributes.get("input_value")
        return draft.add(
            Node(0, use.tag, attributes=attributes, box=box, value=held, checked=is_ticked, clickable=True)
        )
    index = draft.add(Node(0, use.tag, attributes=attributes, box=box, clickable=True), "" if is_named else name)
    # The role in the history is that of the field inside the label.
    if use.tag == "label" and use.action.role in _LISTS:
        draft.add_list(index, box, {}, options, value)
    elif use.tag == "label" and use.action.role in _FIELDS:
        draft.add(Node(index, "input", attributes={"type": "text"}, box=box, value=value, clickable=True))
    return index
