"""From a live snapshot to the suggestions that people see."""

from __future__ import annotations

from dualvcr.models.scene import Scene
from dualvcr.server.protocol import Suggestion
from dualvcr_db.changes import Picture
from dualvcr_replay.sample.cleaning import CleanedSnapshot
from dualvcr_replay.sample.geometry import Box
from dualvcr_replay.sample.model import Prediction, Sample
from dualvcr_replay.sample.screenshot import Screenshot
from dualvcr_replay.sample.snapshot import Snapshot


def live_sample(task: str, history: tuple[str, ...], snapshot: Snapshot, picture: Picture | None) -> Sample:
    return Sample(task, history, CleanedSnapshot(snapshot).page(fresh_screenshot(picture)))


def fresh_screenshot(picture: Picture | None) -> Screenshot | None:
    """As in replay, a model sees the picture only if it is fresh."""
    return Screenshot(lambda: picture.image, Box(*picture.viewport)) if picture and picture.fresh else None


def presented(prediction: Prediction, sample: Sample) -> list[Suggestion]:
    scene = Scene(sample)
    return [
        Suggestion(
            backend_node_id=action.element,
            tag=str(element.node.tag),
            text=scene.title(element),
            box=element.box,
            op=action.op,
            value=action.value,
            score=round(action.score, 4),
        )
        for action in prediction.suggestions or filter(None, [prediction.action])
        if (element := scene.by_id.get(action.element))
    ]
