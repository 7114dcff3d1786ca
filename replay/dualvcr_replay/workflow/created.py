"""Following the record that a run has created, and never the one that its demonstration did."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import CLICK, ENTER, PRESS, SCROLL, TYPE
from dualvcr_replay.locate.rows import Rows, stable_texts
from dualvcr_replay.locate.target import link_address
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.effects import shown_on
from dualvcr_replay.workflow.messages import messages_on
from dualvcr_replay.workflow.model import CreatedRecord, WorkflowStep
from dualvcr_replay.workflow.substitution import Substitution, Swap

_ID = re.compile(r"[^\W_]*\d[^\W_]*")


def link_created_records(steps: Sequence[WorkflowStep], task: str) -> list[WorkflowStep]:
    """Mark each step whose target, value or address is of a record that an earlier step created."""
    linked = list(steps)
    seen, typed = set[str](), list[str]()
    for index, step in enumerate(steps):
        seen |= _texts(step.page)
        value = step.recorded.action.value
        if step.op == TYPE and value.strip():
            typed = [] if MASK in value else [*typed, value]  # Signing in creates no record.
        may_create = any(write.is_required for write in step.writes) or (
            step.recorded.outcome is None and step.op in (CLICK, ENTER, PRESS)
        )
        if may_create and typed:
            for later in range(index + 1, len(steps)):
                if (
                    not linked[later].created
                    and (ids := _created_ids(steps[later], steps[index + 1 : later + 1], seen, typed, task)) is not None
                ):
                    linked[later] = replace(linked[later], created=CreatedRecord(step.number, ids))
    return linked


@dataclass
class RunHistory:
    """What a run has seen before each step. It tells the records that the run has created from older ones."""

    _pages: dict[int, PageIndex] = field(default_factory=dict)
    """By the number of the step."""

    def note(self, number: int, page: PageIndex) -> None:
        self._pages[number] = page

    def new_ids(
        self, created: CreatedRecord, steps: Sequence[WorkflowStep], page: PageIndex, substitute: Substitution
    ) -> list[Swap]:
        """Return the ids of this run's record for those of the demonstration's, as far as the pages tell them."""
        recorded_pages = {step.number: step.page for step in steps if step.page}
        recorded = _new_texts_by_shape(recorded_pages, created.step, substitute)
        live = _new_texts_by_shape(self._pages | {steps[-1].number: page}, created.step, Substitution())
        swaps = defaultdict[str, set[str]](set)
        for shape in recorded.keys() & live.keys():
            if len(recorded[shape]) == len(live[shape]) == 1:
                for old, new in zip(_ID.findall(min(recorded[shape])), _ID.findall(min(live[shape])), strict=True):
                    swaps[old].add(new)
        return [Swap(old, min(swaps[old])) for old in created.ids if len(swaps[old]) == 1]

    def is_new(self, created: CreatedRecord, page: PageIndex, element: int) -> bool:
        """Tell whether an element's address or row has something that was not there before the record was created."""
        seen = set[str]().union(*(_texts(earlier) for number, earlier in self._pages.items() if number <= created.step))
        row = stable_texts(page, Rows(page, element)[element]) | {
            text for text in page.texts_of(element) if _ID.search(text)
        }
        own = {link_address(page, element), comparable(page.name(element)), *map(comparable, row)} - {""}
        return not own <= seen


def _created_ids(
    step: WorkflowStep, since: Sequence[WorkflowStep], seen: set[str], typed: Sequence[str], task: str
) -> tuple[str, ...] | None:
    """Return the ids that a step uses, if it acts on a new record that shows a typed value or that a message names."""
    used = [step.recorded.action.value] if step.op in (TYPE, "GOTO") else []
    row: list[str] = []
    if (
        (target := step.target)
        and step.op != SCROLL
        and (target.row.is_marked or target.has_duplicates or len(target.group) > 1)
    ):
        used += [target.name, *target.row_words.texts, *target.inner_words.texts]
        row = [
            target.page.texts[text]
            for text in target.row.texts
            if target.page.nodes[text].value is None and (target.row.is_marked or target.has_duplicates)
        ]
        row += [target.name, link_address(target.page, target.element)]
    ids = [
        id_
        for text in used
        if comparable(text) not in seen
        for id_ in _ID.findall(comparable(text))
        if not has_phrase(" ".join((task, *typed)), id_)
    ]
    messages = [
        message.text
        for later in since
        if later.page
        for message in messages_on(later.page)
        if comparable(message.text) not in seen
    ]
    is_announced = any(has_phrase(message, id_) for message in messages for id_ in ids)
    shows_typed = any(comparable(text) == comparable(value) for text in row for value in typed)
    is_new = any(text and comparable(text) not in seen for text in row)
    return tuple(dict.fromkeys(ids)) if is_announced or (shows_typed and is_new) else None


def _texts(page: PageIndex | None) -> set[str]:
    """Return a page's texts and addresses, without what its fields hold."""
    if page is None:
        return set()
    texts = {text for node, text in page.comparable_texts.items() if page.nodes[node].value is None}
    return texts | {page.snapshot.url, *(node.attributes["href"] for node in page.nodes if "href" in node.attributes)}


def _new_texts_by_shape(
    pages: dict[int, PageIndex], creating_step: int, substitute: Substitution
) -> dict[str, set[str]]:
    """Group the texts and paths with an id that first showed after a step, by their words around the ids."""

    def shown(page: PageIndex) -> Iterable[str]:
        return (*shown_on(page), re.sub(r"^\w+://[^/]*", "", page.snapshot.url).casefold())

    old, new = (
        {text for number, page in pages.items() if (number > creating_step) == is_after for text in shown(page)}
        for is_after in (False, True)
    )
    by_shape = defaultdict(set)
    for text in (comparable(substitute(text)) for text in new - old if _ID.search(text)):
        by_shape[_ID.sub("0", text)].add(text)
    return by_shape
