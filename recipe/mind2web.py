"""Mind2Web's human-labelled steps, on pages put together from what people used on the same site.

The labels come without their pages. Random rivals from other sites would teach only what each site is about.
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
from recipe.step_types import ending_on
from recipe.steps import PageState, bare
from recipe.wording import DIRECT

_RIVALS = 36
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
        return self.action.name.strip().casefold() or f"{self.tag} {self.attributes.get('id')}"

    @property
    def box(self) -> Box:
        box = Box.parse(self.attributes.get(BOX, "")) or Box(0, 0, 0, 0)
        return Box(max(box.x, 0), max(box.y, 0), max(box.width, 2), max(box.height, 2))


@dataclass(frozen=True)
class Labelled:
    id: str
    instruction: str
    history: list[str]
    uses: list[Use | None]


def labels_by_site(folder: Path) -> dict[str, list[Labelled]]:
    """Only the positives are read, so the full shards serve as well as ones without pages."""
    sites = defaultdict(list)
    for task in read_episodes([folder]):
        steps = list(task.steps)
        labelled = Labelled(task.id, task.task, [step.description for step in steps], list(map(_use, steps)))
        sites[task.details["website"]].append(labelled)
    return dict(sites)


def site_tasks(site: str, labels: Sequence[Labelled], *, for_training: bool) -> Iterator[Episode]:
    """For training, lists get options, tasks get endings, and some steps come again as direct instructions.

    Options must include the answer, so a test of values is better off with none.
    """
    pool = [use for task in labels for use in task.uses if use]
    for task in labels:
        for place, use in enumerate(task.uses):
            if use is None:
                continue
            chance = Random(f"{task.id} {place}")
            step = _step(task, place, _some(pool, _RIVALS, task, chance), pool if for_training else (), chance)
            is_ended = place == len(task.uses) - 1 and for_training
            steps = [step, ending_on(step)] if is_ended else [step]
            yield Episode(f"{task.id} {place}", task.instruction, {"website": site}, steps)
            name, value = use.action.name.strip(), use.operation["value"]
            if for_training and name and chance.random() < _DIRECT_SHARE * (2 if value else 1):
                words = chance.choice(DIRECT[use.operation["op"]]).format(name=" ".join(name.split()[:6]), value=value)
                yield Episode(f"{task.id} {place} direct", words, {"website": site}, [replace(step, absent_before=())])


def sparse_tasks(site: str, labels: Sequence[Labelled]) -> Iterator[Episode]:
    """Each step again, among a few other rivals and with no boxes, as where a data set lists only some elements."""
    pool = [use for task in labels for use in task.uses if use]
    for task in labels:
        for place, use in enumerate(task.uses):
            if use:
                chance = Random(f"{task.id} {place} sparse")
                step = _step(task, place, _some(pool, chance.randint(2, _RIVALS // 2), task, chance), pool, chance)
                yield Episode(f"{task.id} {place} sparse", task.instruction, {"website": site}, [bare(step, chance)])


def hard_tasks(site: str, labels: Mapping[str, Sequence[Labelled]], draws: int) -> Iterator[Episode]:
    """Give each step of a site again among a handful of hard negatives, as a first-stage ranker would leave them.

    These are the site's most used elements, and those of any site that share most words with the task.
    """
    pool = [use for task in labels[site] for use in task.uses if use]
    everywhere = {use.key: use for tasks in labels.values() for task in tasks for use in task.uses if use}
    names = {use: set(filter(is_content, terms(use.action.name))) for use in everywhere.values()}
    for task in labels[site]:
        asked = set(terms(task.instruction))
        overlaps = {use: len(words & asked) ** 2 / len(words) for use, words in names.items() if words & asked}
        similar = nlargest(_SIMILAR_ELEMENTS, overlaps, key=overlaps.__getitem__)
        for place, draw in product(range(len(task.uses)), range(draws)):
            if task.uses[place]:
                rng = Random(f"{task.id} {place} hard {draw}")
                rivals = [*_some(pool, rng.randint(1, 4), task, rng), *_some(similar, rng.randint(1, 4), task, rng)]
                step = _step(task, place, rivals, pool, rng)
                step = bare(step, rng) if rng.random() < _HARD_AND_BARE_SHARE else step
                yield Episode(f"{task.id} {place} hard {draw}", task.instruction, {"website": site}, [step])


def _some(pool: Sequence[Use], count: int, task: Labelled, rng: Random) -> list[Use]:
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


def _step(task: Labelled, place: int, rivals: Sequence[Use], options_from: Sequence[Use], chance: Random) -> Step:
    """Draw a page with the step's target, its rivals, and some of the task's other elements.

    Earlier elements often stay on the page. Of later ones, fields and buttons are likelier to be there yet.
    """
    target = task.uses[place]
    assert target is not None
    earlier = [use for use in task.uses[max(place - 5, 0) : place] if use and chance.random() < 0.6]
    later = [
        use
        for use in task.uses[place + 1 : place + 6]
        if use and chance.random() < (0.6 if use.tag in ("input", "select", "button") else 0.15)
    ]
    shown = {use.key: use for use in (*rivals, *later, *earlier, target)}.values()

    draft, nodes = Draft(), {}
    for use in sorted(shown, key=lambda use: (use.box.y, use.box.x)):
        nodes[use] = _add(draft, use, _options(use, options_from), is_done=use in earlier)
    step = PageState(draft.snapshot()).step(str(place), [nodes[target]], "")
    action = replace(step.action, op=target.action.op, value=target.operation["value"])
    return replace(step, action=action, wording=task.history[place], absent_before=tuple(task.history[:place]))


def _options(field: Use, pool: Sequence[Use]) -> list[str]:
    if field.tag not in ("select", "label"):
        return []
    return sorted({use.operation["value"] for use in (*pool, field) if use.key == field.key} - {""}) if pool else []


def _add(draft: Draft, use: Use, options: list[str], *, is_done: bool) -> int:
    """The history gives the element's accessible name, which becomes its text unless an attribute has it."""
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
