"""From BrowserGym's observations to its actions, by way of one of our models. It needs no import of BrowserGym."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from dualvcr.models.user_model import is_user_model
from dualvcr_replay.episode.capture import BrowserCapture
from dualvcr_replay.episode.cases import History
from dualvcr_replay.episode.history import PastAction
from dualvcr_replay.episode.operations import DONE, TYPE
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.browsergym.actions import action_source
from dualvcr_replay.formats.browsergym.observation import gym_page
from dualvcr_replay.sample.model import MASK, Action, Model, Sample
from dualvcr_replay.sample.screenshot import Screenshot

_NOTHING_TO_DO = "report_infeasible('The model suggests no action.')"


@dataclass
class GymPolicy:
    """One episode after another: an observation with no last action begins a new one."""

    model: Model
    history: list[str] = field(default_factory=list)

    def action_for(self, observation: Mapping[str, Any]) -> str:
        if not observation["last_action"]:
            self.history.clear()
        elif observation["last_action_error"] and self.history:
            self.history.pop()
        image = Image.fromarray(observation["screenshot"])
        snapshot, bids = gym_page(observation)
        capture, history = BrowserCapture(snapshot), History.of_lines(self.history)
        page = capture.page(Screenshot(lambda: _jpeg(image), snapshot.viewport_box))
        task = " ".join(part["text"] for part in observation["goal_object"] if part["type"] == "text")
        prediction = self.model.predict(
            Sample(task, history.in_mind2web, page, full_history=history.full, actions="all")
        )
        if prediction.failure:
            raise UserError(f"the call failed: {prediction.failure}")
        # If the episode goes on after DONE, the task was not done.
        has_ended = any(line.startswith(DONE) for line in self.history[-1:])
        for suggested in filter(None, (prediction.action, *prediction.suggestions)):
            action = suggested.aimed_on(page)
            source = action_source(action, bids, observation["open_pages_urls"], snapshot.viewport_box)
            if source and not (has_ended and action.op == DONE):
                self.history.append(_line(action, capture))
                return source
        return _NOTHING_TO_DO


def without_sampling(model: str, settings: Mapping[str, object]) -> dict[str, object]:
    """Return the settings with a temperature of 0. A model of the user's own has no settings to change."""
    if is_user_model(model):
        return dict(settings)
    return {**settings, "chat.temperature": 0}


def _line(action: Action, capture: BrowserCapture) -> str:
    if action.element is None or not (markup := capture.markup(action.element)):
        return PastAction("", "", action.op, action.value).line
    role, name, caption = capture.naming(action.element)
    is_secret = action.op == TYPE and markup.attributes.get("type") == "password"
    return PastAction(role, name or caption, action.op, MASK if is_secret else action.value).line


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()
