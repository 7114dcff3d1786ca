"""From a live snapshot to the suggestions that people see."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dualvcr.models.page.elements import Element
from dualvcr.models.page.parsed_sample import ParsedSample
from dualvcr.models.page.passwords import with_task_secret
from dualvcr.server.protocol import Suggestion
from dualvcr_db.sessions.changes import Picture
from dualvcr_replay.dom.geometry import Box, Point
from dualvcr_replay.dom.snapshot import Snapshot
from dualvcr_replay.episode.capture import BrowserCapture, Capture
from dualvcr_replay.episode.cases import History
from dualvcr_replay.episode.operations import OPERATIONS, as_in_mind2web, is_in_mind2web, needs_element, takes_element
from dualvcr_replay.redaction.episodes import redact_page
from dualvcr_replay.redaction.redactor import Redactor
from dualvcr_replay.redaction.rules import Rule
from dualvcr_replay.redaction.samples import redact_words
from dualvcr_replay.redaction.task_secrets import TaskSecret, secrets_in
from dualvcr_replay.sample.model import Action, Actions, Prediction, Sample
from dualvcr_replay.sample.screenshot import Screenshot


@dataclass(frozen=True)
class Question:
    """What a model is asked, with the capture from which the elements of its answer get their names."""

    sample: Sample
    capture: Capture
    secrets: Sequence[TaskSecret] = ()
    """The task's secrets, if the client has sent them and so cannot fill in `[masked]` by itself."""

    def suggestions(self, prediction: Prediction, operations: Collection[str] = OPERATIONS) -> list[Suggestion]:
        """Return the prediction's actions as suggestions, for a client that can perform these operations.

        An action is dropped if its element is missing, or if the client lacks Mind2Web's stand-in for it too.
        """
        parsed = ParsedSample(self.sample)
        actions = prediction.suggestions or filter(None, [prediction.action])
        secrets = self.secrets or secrets_in(self.sample.task)
        completed = (with_task_secret(action, parsed, secrets) for action in actions)
        return list(filter(None, (self._suggestion(action, parsed, operations) for action in completed)))

    def _suggestion(self, action: Action, parsed: ParsedSample, operations: Collection[str]) -> Suggestion | None:
        op = action.op if action.op in operations else as_in_mind2web(action.op)
        element = _element_at(parsed, action.element, action.point) if takes_element(op) else None
        if op not in operations or op not in OPERATIONS or (needs_element(op) and not element):
            return None
        destination = _element_at(parsed, action.destination, action.drop_point)
        suggestion = Suggestion(
            op=op,
            value=action.value,
            score=round(action.score, 4),
            destination=destination and destination.id,
            modifiers=action.modifiers,
            button=action.button,
            click_count=action.click_count,
            origin=action.origin,
        )
        if element:
            suggestion.backend_node_id, suggestion.tag = element.id, str(element.node.tag)
            suggestion.text, suggestion.box = self._title(element, parsed), element.box
        if element and action.element and action.point and isinstance(self.capture, BrowserCapture):
            _narrow_to_part(suggestion, self.capture, action.point)
        return suggestion

    def _title(self, element: Element, parsed: ParsedSample) -> str:
        """Return an element's name (for a control, its accessible name), and what tells it from its duplicates."""
        accessible_name = self.capture.naming(element.id).name if element.is_control else ""
        name = accessible_name or parsed.texts.name(element)
        return " · ".join(filter(None, (name, parsed.texts.distinction(element))))


def live_question(
    task: str,
    history: History,
    snapshot: Snapshot,
    picture: Picture | None,
    operations: Collection[str] = OPERATIONS,
    secrets: Sequence[TaskSecret] = (),
    rules: Sequence[Rule] = (),
) -> Question:
    """Make a redacted question about a live page. `operations` are those that the client can perform."""
    actions: Actions = "mind2web" if all(map(is_in_mind2web, operations)) else "all"
    redactor = Redactor([*Redactor.for_task(task).secrets, *secrets], rules)
    capture, screenshot = redact_page(BrowserCapture(snapshot), fresh_screenshot(picture), redactor)
    page = capture.page(screenshot)
    sample = Sample(task, history.in_mind2web, page, full_history=history.full, actions=actions)
    return Question(redact_words(sample, redactor), capture, secrets)


def fresh_screenshot(picture: Picture | None) -> Screenshot | None:
    """Return the picture as a screenshot if it is fresh, and otherwise None.

    Replay shows models no stale one either.
    """
    return Screenshot(lambda: picture.image, Box(*picture.viewport)) if picture and picture.fresh else None


def _narrow_to_part(suggestion: Suggestion, capture: BrowserCapture, point: Point) -> None:
    """Aim at the innermost part of the element that lies at the point, unless that is in a control of its own."""
    inside = capture.cleaned.nodes[int(str(suggestion.backend_node_id))].descendants()
    parts = [node for node in inside if not node.is_text and node.box and node.box.holds(point)]
    if parts and not any("is_clickable" in node.attributes for node in parts):
        suggestion.backend_node_id, suggestion.tag, suggestion.box = str(parts[-1].id), parts[-1].tag, parts[-1].box
        names = (capture.naming(str(node.id)).name for node in reversed(parts))
        suggestion.text = next(filter(None, names), suggestion.text)


def _element_at(parsed: ParsedSample, element: str | None, point: Point | None) -> Element | None:
    return parsed.by_id.get(parsed.sample.page.element_at(element, point) or "")
