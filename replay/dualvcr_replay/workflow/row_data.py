"""Freeing a step from data of the recorded row that its inputs do not give, and that another row will not have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dualvcr_replay.episode.operations import HOVER
from dualvcr_replay.locate.target import Target, describe
from dualvcr_replay.text.words import comparable, find_phrase
from dualvcr_replay.workflow.model import Slot, WorkflowStep


def without_row_data(steps: Sequence[WorkflowStep], task: str, slots: Sequence[Slot]) -> list[WorkflowStep]:
    """Return the steps with their rows known by the inputs alone."""
    freed = []
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if (target := step.target) and step.identified_by:
            target = (step.op == HOVER and following and _cell_of_the_input(step, following, task)) or target
            step = replace(step, target=_without_parts_of_values(target, task, slots))
        freed.append(step)
    return freed


def _cell_of_the_input(hover: WorkflowStep, following: WorkflowStep, task: str) -> Target | None:
    """Move a hover that only brought up a row's controls to the words that name the row. Any cell does that."""
    target, revealed = hover.target, following.target
    if not (target and revealed and target.page.kind(target.element) == "plain"):
        return None
    page, examples = target.page, {comparable(use.example) for use in hover.identified_by}
    if any(
        revealed.page.texts_of(outer) == page.texts_of(target.element)
        for outer in revealed.page.ancestors(revealed.element)
    ):
        return None  # It brought up something of its own.
    named = (text for text in target.row.texts if page.comparable_texts[text] in examples and page.nodes[text].text)
    text = next((text for text in named if text not in page.subtree(target.element)), None)
    is_same_row = set(hover.identified_by) <= set(following.identified_by)
    return describe(page, page.nodes[text].parent, task) if text is not None and is_same_row else None


def _without_parts_of_values(target: Target, task: str, slots: Sequence[Slot]) -> Target:
    """Drop a row's text that the task has only inside a longer value, as "Sales" is in "Sales by month"."""

    def is_part(text: str) -> bool:
        spans = find_phrase(task, text)
        return bool(spans) and all(
            any(slot.start <= start and end <= slot.end and slot[1:] != (start, end) for slot in slots)
            for start, end in spans
        )

    whole = {comparable(task[slot.start : slot.end]) for slot in slots}
    kept = tuple(text for text in target.row_words.texts if not is_part(text) or comparable(text) in whole)
    return replace(target, row_words=replace(target.row_words, texts=kept)) if kept else target
