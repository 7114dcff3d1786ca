"""Turning a page and an answer into a step, cheaply enough for many tasks on one page."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr_replay.dom.snapshot import Node, Snapshot
from dualvcr_replay.episode.episode import Episode, Step
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import CLICK, SELECT, TYPE
from dualvcr_replay.formats.mind2web.conversion import as_step, as_task_step
from dualvcr_replay.formats.mind2web.from_snapshot import candidate_record
from dualvcr_replay.formats.mind2web.records import ActionRecord, CandidateRecord, TaskStep
from dualvcr_replay.sample import candidacy
from dualvcr_replay.sample.cleaning import CleanedSnapshot
from dualvcr_replay.sample.model import Action, Sample
from dualvcr_replay.sample.screenshot import Screenshot

_BARE_SHARE = 0.35
_LISTED_TEXT_SHARE = 0.1
_ROLES_IN_HISTORY = {"dropdown": "combobox", "search box": "searchbox", "image": "img", "icon": "svg"}


class PageState:
    """One state of a page."""

    def __init__(self, snapshot: Snapshot, screenshot: Screenshot | None = None) -> None:
        self.snapshot, self._screenshot = snapshot, screenshot
        self._cleaned = CleanedSnapshot(snapshot)
        self._candidates = {node: candidate_record(node) for node in self._cleaned.candidates}

    @cached_property
    def parsed(self) -> ParsedSample:
        """Return the page's elements, with no task."""
        return ParsedSample(Sample("", (), self._cleaned.page()))

    def element(self, node: int) -> Element | None:
        """Return the candidate that stands for a node, or None if there is none."""
        top_level = candidacy.top_level_target(self._cleaned.nodes[node], self._candidates)
        return self.parsed.by_id.get(str(node)) or self.parsed.by_id.get(str(top_level.id))

    def step(self, uid: str, targets: list[int], value: str) -> Step:
        """Make a step on this page. The first target, if any, gives the operation and the words for the history."""
        right = set()
        for original in (self._cleaned.nodes[target] for target in targets):
            top_level = candidacy.top_level_target(original, self._candidates)
            right |= {original, *candidacy.acceptable_targets(original, top_level)}
        element = self.element(targets[0]) if targets else None
        op = CLICK if not value else SELECT if element and element.is_dropdown else TYPE
        record: ActionRecord = {
            "action_uid": uid,
            "cleaned_html": self.parsed.sample.page.cleaned_html,
            "operation": {"op": op, "value": value},
            "pos_candidates": [record for node, record in self._candidates.items() if node in right],
            "neg_candidates": [record for node, record in self._candidates.items() if node not in right],
        }
        return as_step(TaskStep(record, PastAction(*self._called(element), op, value).line, self._screenshot))

    def after(self, target: int, value: str) -> PageState:
        """Return the page once the field holds the value, or the box is ticked."""
        nodes, element = list(self.snapshot.nodes), self.element(target)
        if element and element.is_dropdown and value:
            for option, words in zip(element.node.iter("option"), element.options, strict=True):
                index = int(option.get("backend_node_id", ""))
                nodes[index] = replace(nodes[index], checked=words == value)
        elif value or (element and element.is_toggle):
            nodes[target] = replace(nodes[target], value=value or None, checked=not value)
        else:
            return self
        return PageState(self.snapshot.model_copy(update={"nodes": nodes}), self._screenshot)

    def with_alert(self, message: str) -> PageState:
        """Return the page with a message at its end."""
        box, nodes = (600, 70, 400, 30), self.snapshot.nodes
        added = Node(0, "div", attributes={"role": "alert"}, box=box), Node(len(nodes), text=message, box=box)
        return PageState(self.snapshot.model_copy(update={"nodes": [*nodes, *added]}), self._screenshot)

    def opened(self, menus: Mapping[int, Sequence[int]]) -> PageState:
        """Return the page with these hidden links drawn in a column under each head. The picture stays as it was."""
        nodes = list(self.snapshot.nodes)
        for head, links in menus.items():
            x, y, _, height = nodes[head].box or (0, 0, 0, 0)
            for row, link in enumerate(self._cleaned.nodes[link_id] for link_id in links):
                for part in (link, *link.descendants()):
                    box = (x, y + height + 30 * row, 220, 28)
                    nodes[part.id] = replace(nodes[part.id], box=box, clickable=part is link)
        return PageState(self.snapshot.model_copy(update={"nodes": nodes}), self._screenshot)

    def _called(self, element: Element | None) -> tuple[str, str]:
        if element is None:
            return "div", ""
        has_words = any(map(str.strip, map(str, element.node.itertext()))) or len(element.node.attrib) > 1
        name = self.parsed.texts.caption(element) or (element.label if has_words else "")
        return _ROLES_IN_HISTORY.get(element.role, element.role or str(element.node.tag)), name


def partly_bare(tasks: Iterable[Episode]) -> Iterator[Episode]:
    """Yield the tasks, a share of them made bare, as some data sets list little but controls."""
    for task in tasks:
        rng = Random(task.id)
        yield (replace(task, steps=[bare(step, rng) for step in task.steps]) if rng.random() < _BARE_SHARE else task)


def bare(step: Step, rng: Random) -> Step:
    """Return a step with no boxes, attributes or screenshot, and with few of the candidates that are no controls."""

    def stripped(record: CandidateRecord) -> CandidateRecord:
        return {**record, "attributes": json.dumps({"backend_node_id": record["backend_node_id"]})}

    if not step.is_in_mind2web:
        return replace(step, capture=bare(replace(step, action=Action(None, CLICK)), rng).capture, screenshot=None)
    written = as_task_step(step)
    action = written.action.copy()
    action["pos_candidates"] = list(map(stripped, action["pos_candidates"]))
    action["neg_candidates"] = [
        stripped(negative)
        for negative in action["neg_candidates"]
        if negative == stripped(negative)
        or "is_clickable" in json.loads(negative["attributes"])
        or rng.random() < _LISTED_TEXT_SHARE
    ]
    return as_step(replace(written, action=action, screenshot=None))
