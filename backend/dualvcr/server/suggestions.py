"""From a live snapshot to the suggestions that people see."""

from __future__ import annotations

from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.server.protocol import Suggestion
from dualvcr_db.changes import Picture
from dualvcr_replay.episode.operations import needs_element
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
    """The prediction's actions with the names and boxes of their elements. One whose element is missing is dropped."""
    parsed, suggestions = ParsedSample(sample), []
    for action in prediction.suggestions or filter(None, [prediction.action]):
        suggestion = Suggestion(op=action.op, value=action.value, score=round(action.score, 4))
        if element := parsed.by_id.get(action.element or ""):
            suggestion.backend_node_id, suggestion.tag = element.id, str(element.node.tag)
            suggestion.text, suggestion.box = parsed.texts.title(element), element.box
        if element or not needs_element(action.op):
            suggestions.append(suggestion)
    return suggestions
