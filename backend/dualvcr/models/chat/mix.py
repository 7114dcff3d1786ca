"""The AllTogether paper's data: chunks that hold the target, among others that should get NONE."""

from __future__ import annotations

from random import Random

from dualvcr.models.chat.snippets import Chunk, page_chunks
from dualvcr.models.scene import Scene
from dualvcr.models.settings import ChatSettings
from dualvcr_replay.sample.model import Action, Label


def labelled_chunks(
    scene: Scene, label: Label, settings: ChatSettings, number: int
) -> list[tuple[Chunk, Action | None]]:
    """The chunk with the step's first target, then others at random. `number` counts the steps that have a target.

    The others come in whole numbers, so it is over many steps that the share comes right, if the pages are long enough.
    """
    target = next(element.id for element in scene.elements if element.id in label.targets)
    chunks = page_chunks(scene, settings)
    positive = next(chunk for chunk in chunks if any(line.element == target for line in chunk))
    others = [chunk for chunk in chunks if label.targets.isdisjoint(line.element for line in chunk)]
    wanted = round((number + 1) / settings.positive_share) - round(number / settings.positive_share) - 1
    drawn = Random(number).sample(others, min(wanted, len(others)))
    return [(positive, Action(target, label.op, label.value)), *((chunk, None) for chunk in drawn)]
