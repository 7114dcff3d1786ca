"""The AllTogether paper's data: chunks that hold the target, among others that should get NONE."""

from __future__ import annotations

from random import Random
from typing import NamedTuple

from dualvcr.models.alltogether.snippets import Chunk, page_chunks
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.settings import ChatSettings
from dualvcr_replay.sample.model import Action, Label


class LabelledChunk(NamedTuple):
    """A chunk of a page, with the right answer for it."""

    chunk: Chunk
    action: Action | None
    """The right action, or None if the chunk holds no target."""


def labelled_chunks(parsed: ParsedSample, label: Label, settings: ChatSettings, number: int) -> list[LabelledChunk]:
    """Return the chunk with the step's first target, then others at random.

    `number` counts the steps that have a target. A step gets a whole number of other chunks, so `positive_share` is met
    over many steps, and only if the pages are long enough.
    """
    target = next(element.id for element in parsed.elements if element.id in label.targets)
    chunks = page_chunks(parsed, settings)
    positive = next(chunk for chunk in chunks if any(line.element == target for line in chunk))
    negatives = [chunk for chunk in chunks if label.targets.isdisjoint(line.element for line in chunk)]
    wanted = round((number + 1) / settings.positive_share) - round(number / settings.positive_share) - 1
    drawn = Random(number).sample(negatives, min(wanted, len(negatives)))
    return [
        LabelledChunk(positive, Action(target, label.op, label.value)),
        *(LabelledChunk(negative, None) for negative in drawn),
    ]
